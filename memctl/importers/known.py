"""Which of an import's entries the store has already."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from posixpath import basename

from memctl.cache.cache import Cache
from memctl.importers.origins import has_label
from memctl.store.archive import cause_of
from memctl.store.entry import BY_TEXT, Entry, Place
from memctl.store.merge.fates import follow
from memctl.text.repeats import on_two_dates, plain_words

# Dates change, in a file and in the store.
_BY_DATE_OR_ORDER = (lambda entry: entry.tags.as_of, lambda entry: None)


def not_restored(exported: Sequence[Entry], stored: Sequence[Entry]) -> list[Entry]:
    """An export is restored exactly, so each stored entry accounts for only one identical entry in it."""
    unmatched = Counter((entry.text, entry.place) for entry in stored)
    fresh = []
    for entry in exported:
        if unmatched[entry.text, entry.place] > 0:
            unmatched[entry.text, entry.place] -= 1
        else:
            fresh.append(entry)
    return fresh


def settled_in(archive: Cache, texts: Sequence[str]) -> list[Entry]:
    """What an import must not bring back. What only left with its source may return, as may what was merged into it."""
    records = [record for record in archive.with_words(*texts) if not cause_of(record).by_an_import]
    merged_into = {record: (record.tags.by or "")[:BY_TEXT] for record in records if cause_of(record).merges}
    left = {kept.text_id for kept in archive.with_text_ids(merged_into.values()) if cause_of(kept).by_an_import}
    return [record for record in records if merged_into.get(record) not in left]


def known_as(
    incoming: Sequence[Entry], stored: Sequence[Entry], accounted_for: Collection[str], topic_chosen: bool
) -> dict[Entry, Entry]:
    """For each entry that is not new, the stored one that says it, or the earlier one of this import.

    The full ids in `accounted_for` are known to stand for other lines.
    """
    by_file_name = defaultdict(list)
    in_place: dict[tuple[str, Place], list[Entry]] = defaultdict(list)
    for entry in stored:
        words = plain_words(entry.text)
        for name in set(map(basename, entry.tags.source)):
            by_file_name[words, name].append(entry)
        if not entry.tags.archived:
            in_place[words, entry.place].append(entry)
    # One file may hold the same words in one place on several dates.
    events: dict[tuple[str, Place, str], list[Entry]] = defaultdict(list)
    for entry in incoming:
        events[plain_words(entry.text), entry.place, entry.tags.source[-1]].append(entry)
    known: dict[Entry, Entry] = {}
    taken: dict[tuple[str, Place], list[Entry]] = defaultdict(list)
    for (words, place, label), copies in events.items():
        candidates = [old for old in by_file_name[words, basename(label)] if old.full_id not in accounted_for]
        from_before = [old for old in candidates if _came_from(old, copies[0], label, topic_chosen)]
        from_before.sort(key=lambda old: old.place != place)
        known |= follow(copies, from_before, _BY_DATE_OR_ORDER)[0]
        for entry in copies:
            if entry in known:
                continue
            alike = in_place[words, place] + [new for new in taken[words, place] if new.tags.keys == entry.tags.keys]
            if same := next((old for old in alike if not on_two_dates(old, entry)), None):
                known[entry] = same
            else:
                taken[words, place].append(entry)
    return known


def _came_from(old: Entry, new: Entry, label: str, topic_chosen: bool) -> bool:
    """Whether an earlier import of this file brought it, though a split or a join may have moved it since."""
    if not has_label(old, label) or not is_within_reach(old, new.project, new.topic if topic_chosen else ""):
        return False
    headings = old.place[1]
    return headings[len(headings) - len(new.headings) :] == new.headings


def is_within_reach(old: Entry, project: str, chosen_topic: str) -> bool:
    """A split names its parts after the topic."""
    in_topic = not chosen_topic or f"{old.topic}-".startswith(f"{chosen_topic}-")
    return old.project in ("", project) and in_topic
