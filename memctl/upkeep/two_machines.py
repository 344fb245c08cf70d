"""What merging by entry cannot see: that the changes of two machines concern the same fact."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process

from memctl.store import history
from memctl.store.archive import archived_entries, cause_of
from memctl.store.entry import BY_TEXT, Entry
from memctl.store.layout import ARCHIVE
from memctl.store.merge.fates import UNCHANGED, follow
from memctl.store.merge.trees import Tree
from memctl.store.records import DECISIONS, REVIEW, Decisions, Kind, Record, parse_records
from memctl.store.tags import merge_tags
from memctl.writing.draft import Draft
from memctl.writing.replay import merge_commits
from memctl.writing.restoring import bring_back

_EDIT_LIKENESS = 60  # Out of 100.
_LIFE = ("persistent", "temporal", "expires", "derivable", "stale")


class Machine:
    """What one side has done since the base."""

    def __init__(self, base: Tree, tree: Tree, added: Sequence[Entry]) -> None:
        before, after = (archived_entries(side.get(ARCHIVE, "")) for side in (base, tree))
        _, records = follow(before, after, UNCHANGED)
        self._records, self._added = defaultdict(list), defaultdict(list)
        self._added_to: dict[str, list[Entry]] = defaultdict(list)
        self._preferred = {record.tags.by for record in records if not cause_of(record).by_a_person}
        for record in records:
            self._records[record.text].append(record)
        for entry in added:
            self._added[entry.text_id].append(entry)
            self._added_to[entry.topic].append(entry)
        self._decisions = Decisions(parse_records(tree.get(DECISIONS, "")) - parse_records(base.get(DECISIONS, "")))

    def record_of(self, entry: Entry, twins: Sequence[Entry]) -> Entry | None:
        """Its record of removing the entry, which it may have moved first. A removal by hand leaves none."""
        other_places = {twin.place for twin in twins} - {entry.place}
        records = [record for record in self._records[entry.text] if record.place not in other_places]
        return max(records, key=lambda r: (r.place == entry.place, r.tags.as_of == entry.tags.as_of), default=None)

    def edit_of(self, entry: Entry, record: Entry | None) -> Entry | None:
        """The archive names an edit. One by hand has to show by its likeness, which removes nothing."""
        if record:
            named = self._added[(record.tags.by or "")[:BY_TEXT]]
            return max(named, key=lambda edit: edit.place == record.place, default=None)
        beside = [edit for edit in self._added_to[entry.topic] if edit.place == entry.place and edit.text != entry.text]
        texts = [edit.text for edit in beside]
        found = process.extractOne(entry.text, texts, scorer=fuzz.ratio, score_cutoff=_EDIT_LIKENESS)
        return beside[found[2]] if found else None

    def wants(self, was: Entry, now: Entry) -> bool:
        """Whether it has pinned or renewed the entry, or given a verdict that keeps it."""
        if (was.tags.pinned, was.tags.as_of, was.tags.expires) != (now.tags.pinned, now.tags.as_of, now.tags.expires):
            return True
        return bool(self._decisions.about(now)) or not self._preferred.isdisjoint((*was.names, *now.names))


class Version(NamedTuple):
    """An entry of the base on one machine: still there, or removed and perhaps reworded."""

    machine: Machine
    kept: Entry | None
    record: Entry | None = None
    edit: Entry | None = None


def merge_machines(draft: Draft, base: str, theirs: str) -> int:
    """Merge the other machine's commits into the draft, and count the questions that this raises."""
    # What this machine has removed may be what the other has judged worth keeping.
    we_changed = [path for tree in history.changed_trees(draft.store, base, "HEAD") for path in tree]
    merged = merge_commits(draft, base, theirs, also=we_changed)
    survey = merged.survey
    removed = [fate for fate in survey.fates if fate.result is None]
    if not removed:
        return 0
    we = Machine(merged.base, merged.ours, survey.our_new)
    they = Machine(merged.base, merged.theirs, survey.their_new)
    twins = defaultdict(list)
    for fate in survey.fates:
        twins[fate.base.text].append(fate.base)
    questions: set[Record] = set()
    returning: dict[Entry, Entry] = {}  # By a record in the archive, the entry as the other machine has it.
    followed: set[Entry] = set()
    for fate in removed:
        old = fate.base
        remover = _version(we, old, fate.ours, twins[old.text])
        other = _version(they, old, fate.theirs, twins[old.text])
        if remover.kept:
            remover, other = other, remover
        overruled = remover.record is not None and not cause_of(remover.record).by_a_person
        if remover.edit and other.edit and remover.edit.text != other.edit.text:
            questions.add(
                (Kind.EDITED, "two machines edited the same entry", *sorted((remover.edit.key, other.edit.key)))
            )
        elif remover.record and overruled and other.kept and other.machine.wants(old, other.kept):
            returning[remover.record] = other.kept
        elif remover.edit and other.kept and not overruled and remover.edit not in followed:
            followed.add(remover.edit)
            _carry_over(draft, old, other.kept, remover.edit)
    for first, second in _preferred_to_each_other(returning):
        if cause_of(first).merges and cause_of(second).merges:
            del returning[second]  # Both say that it is one fact, so one copy is enough.
        else:
            keys = returning[first].key, returning[second].key
            questions.add((Kind.CONTRADICTION, "two machines judged it differently", *keys))
    bring_back(draft, returning)
    draft.add_records(REVIEW, questions)
    return len(questions)


def _version(machine: Machine, old: Entry, now: Entry | None, twins: Sequence[Entry]) -> Version:
    if now:
        return Version(machine, now)
    record = machine.record_of(old, twins)
    return Version(machine, None, record, machine.edit_of(old, record))


def _carry_over(draft: Draft, old: Entry, changed: Entry, edit: Entry) -> None:
    """Give one machine's rewording the tags and place that the other gave the old wording."""
    if not any((entry.place, entry.text) == (edit.place, edit.text) for entry in draft.topic(edit.topic).entries):
        return
    # What would end the old wording's life says nothing of the new one's.
    lasting = changed.tags._replace(**{name: getattr(old.tags, name) for name in _LIFE})
    new = edit._replace(tags=merge_tags(old.tags, edit.tags, lasting))
    if edit.place == old.place != changed.place:
        draft.move(edit, changed.moved(changed.topic)._replace(text=new.text, tags=new.tags))
    elif new != edit:
        draft.replace(edit, new)


def _preferred_to_each_other(returning: dict[Entry, Entry]) -> list[tuple[Entry, Entry]]:
    """The pairs of records of which each removes an entry in favour of the other's."""
    by_key = {record.tags.id or record.text_id: record for record in returning}
    pairs = []
    for key, record in by_key.items():
        rival = by_key.get(record.tags.by or "")
        if rival and rival.tags.by == key and key < str(record.tags.by):
            pairs.append((record, rival))
    return pairs
