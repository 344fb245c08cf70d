"""The passes that act on single entries and certain pairs. They propose, and touch no disk or clock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from memctl.comparison.suspicion import Relation
from memctl.store.archive import Cause
from memctl.store.entry import Entry, is_lead, short_hash
from memctl.store.tags import stronger
from memctl.text.repeats import plain_words

_TEMPORAL_DAYS, _DERIVABLE_DAYS = 180, 30


class Change(NamedTuple):
    """Something a run did. Its key names it in the log, so that once undone it is not done again."""

    kind: str
    description: str
    key: str

    def __str__(self) -> str:
        return f"- {self.kind}: {self.description} [{self.key}]"


class Revision(NamedTuple):
    """A change to one entry: it is archived, or else becomes `new`."""

    kind: str
    entry: Entry
    reason: str
    new: Entry | None = None
    by: Entry | None = None  # The entry that now carries its meaning.
    cause: Cause = Cause.EXPIRED  # For the archive.

    @property
    def change(self) -> Change:
        if self.by:
            # A pair is one change whichever of the two is kept, so that a veto cannot be met the other way round.
            key = short_hash("pair", *sorted((self.entry.text_id, self.by.text_id)))
        else:
            action = "mark" if self.kind == "marked stale" else "remove"
            key = short_hash(action, f"{self.entry.text_id} {self.entry.tags.as_of}")
        reason = f"{self.reason} ({self.by.id})" if self.by else self.reason
        return Change(self.kind, f"{self.entry.id} in {self.entry.topic}: {reason}", key)

    @property
    def entries(self) -> tuple[Entry, ...]:
        return (self.entry, self.by) if self.by else (self.entry,)


def by_calendar(entries: Iterable[Entry], today: date) -> Iterator[Revision]:
    for entry in entries:
        tags = entry.tags
        age = (today - tags.as_of).days if tags.as_of else 0
        if "[pinned]" in entry.text.lower() or is_lead(entry.text):
            continue  # A pinned line of it would go along, or the list after it lose its meaning.
        if tags.expired(today) and not tags.pinned:
            yield Revision("expired", entry, f"expired on {tags.expires}")
        elif tags.temporal and age > _TEMPORAL_DAYS and not (tags.pinned or tags.persistent or tags.expires):
            yield Revision("expired", entry, f"not confirmed in {_TEMPORAL_DAYS} days")
        elif tags.derivable and age > _DERIVABLE_DAYS and not tags.pinned:
            yield Revision("expired", entry, f"derivable, and over {_DERIVABLE_DAYS} days old")
        elif tags.may_be_stale(today) and not tags.stale:
            yield Revision("marked stale", entry, f"last true on {tags.temporal}", new=entry.retagged(stale=True))


def repeats(entries: Iterable[Entry]) -> Iterator[Revision]:
    """Keep one copy of each statement in each place and on each date, with the stronger tags of all."""
    groups = defaultdict(list)
    for entry in entries:
        if not introduces_a_list(entry):
            groups[entry.place, plain_words(entry.text)].append(entry)
    for group in groups.values():
        # Every machine must choose the same copy, so the order depends on the entries alone.
        first, *others = sorted(group, key=_keeping_order)
        kept = {first.tags.as_of: first, None: first}
        for entry in others:
            if (earlier := kept.setdefault(entry.tags.as_of, entry)) is not entry:
                yield Revision("merged", entry, "the same statement", by=earlier, cause=Cause.REPEAT)


def introduces_a_list(entry: Entry) -> bool:
    """Each "Steps:" belongs to its own list, and repeats no other."""
    return is_lead(entry.text) or entry.text.endswith(":")


def _keeping_order(entry: Entry) -> tuple[object, ...]:
    return entry.tags.as_of or date.max, not entry.tags.pinned, entry.text, entry.line


def merged_tags(merges: Iterable[Revision]) -> dict[Entry, Entry]:
    """Each entry that others were merged into, and what it becomes."""
    result: dict[Entry, Entry] = {}
    for merge in merges:
        if merge.by:
            so_far = result.get(merge.by, merge.by)
            result[merge.by] = so_far._replace(tags=stronger(so_far.tags, merge.entry.tags))
    return result


def overturned(pairs: Iterable[tuple[Entry, Entry, Relation]]) -> Iterator[Revision]:
    for old, new, relation in pairs:
        if relation.kind == "replaces":
            reason = f"a newer entry overturns it: {relation.reason}"
            yield Revision("superseded", old, reason, by=new, cause=Cause.OVERTURNED)
