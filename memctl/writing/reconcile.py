"""What merging by entry cannot see: that the changes of two machines concern the same fact."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz import fuzz, process

from memctl.store.archive import archived_entries, revived
from memctl.store.entry import Entry
from memctl.store.layout import ARCHIVE
from memctl.store.merge import in_several_places, merge_tags
from memctl.store.records import REVIEW
from memctl.store.tree_merge import entries_by_id
from memctl.writing.draft import Draft
from memctl.writing.merging import Merged

ById = dict[str, list[Entry]]
Edits = Iterator[tuple[Entry, list[Entry | None]]]
_EDIT_LIKENESS = 60
_LIFE = ("persistent", "temporal", "expires", "derivable", "stale")
_BY_A_PERSON = r"(?:forgotten|replaced|edited|finished|block \w+|.* by review)$"


def reconcile(draft: Draft, merged: Merged) -> int:
    """Correct the merged draft, and count the entries that both sides edited."""
    was, now = entries_by_id(merged.base), entries_by_id(merged.result)
    if not (gone := was.keys() - now.keys()):
        return 0
    ours, theirs = entries_by_id(merged.ours), entries_by_id(merged.theirs)
    removals = _removals(draft, gone)
    edited = _reconcile_edits(draft, _edits(was, ours, theirs, now, _successors(merged)), removals)
    for entry in (*_lost_to_each_other(draft, removals), *_wanted_after_all(was, ours, theirs, removals)):
        draft.append(revived(entry))
    return edited


def _by_a_rule(records: list[Entry]) -> bool:
    return bool(records) and not re.match(_BY_A_PERSON, records[-1].tags.reason or "")


def _removals(draft: Draft, gone: set[str]) -> ById:
    """For each entry that the merge leaves removed, the archive's records of it."""
    found: ById = {id: [] for id in gone}
    for entry in archived_entries(draft.read(ARCHIVE) or ""):
        if entry.text_id in gone:
            found[entry.text_id].append(entry)
    return found


def _successors(merged: Merged) -> dict[str, set[str]]:
    """What took each entry's place, by each side's own archive, since the merged one keeps one record of an entry."""
    named = defaultdict(set)
    for tree in (merged.ours, merged.theirs):
        for entry in archived_entries(tree.get(ARCHIVE, "")):
            named[entry.text_id].add(str(entry.tags.by)[:8])
    return named


def _edits(was: ById, ours: ById, theirs: ById, now: ById, named: dict[str, set[str]]) -> Edits:
    """Each entry that is gone, and what each side had made of it: itself, an edit of it, or nothing."""
    sides = [
        (side, {id: now[id][0] for id in side.keys() & now.keys() - was.keys() - other.keys()})
        for side, other in ((ours, theirs), (theirs, ours))
    ]
    for id in was.keys() - now.keys():
        if not in_several_places(was[id]):
            old = was[id][0]
            yield old, [side[id][0] if id in side else _edit_of(old, named[id], fresh) for side, fresh in sides]


def _reconcile_edits(draft: Draft, edits: Edits, removals: ById) -> int:
    """Ask about entries that both sides reworded, and count them.

    One side's rewording gets the other side's tags and place.
    """
    questions, revised = set(), {}
    for old, versions in edits:
        first, second = sorted(versions, key=lambda version: version is None or version.text_id == old.text_id)
        if first and second and second.text_id != old.text_id:
            questions.add(("edited", "two machines edited the same entry", *sorted((first.key, second.key))))
        elif first and second and first.text_id != old.text_id and not _by_a_rule(removals[old.text_id]):
            # What would end the old wording's life says nothing of the new one's.
            changed = second.tags._replace(**{name: getattr(old.tags, name) for name in _LIFE})
            new = first._replace(tags=merge_tags(old.tags, first.tags, changed))
            if (first.topic, first.context) == (old.topic, old.context) != (second.topic, second.context):
                new = second.moved(second.topic)._replace(text=new.text, tags=new.tags)
            revised[first] = new
    for entry, new in revised.items():
        if (new.topic, new.headings, new.lead) != (entry.topic, entry.headings, entry.lead):
            draft.replace(entry, None)
            draft.append(new)
        elif new != entry:
            draft.replace(entry, new)
    draft.add_records(REVIEW, questions)
    return len(questions)


def _wanted_after_all(was: ById, ours: ById, theirs: ById, removals: ById) -> Iterator[Entry]:
    """Entries that a rule removed on one machine, not knowing that someone had pinned or renewed them on the other."""
    for id, records in removals.items():
        if _by_a_rule(records):
            old = was[id][0].tags
            for entry in (*ours.get(id, ()), *theirs.get(id, ()))[:1]:
                if (entry.tags.pinned, entry.tags.as_of, entry.tags.expires) != (old.pinned, old.as_of, old.expires):
                    yield entry


def _edit_of(old: Entry, named: set[str], candidates: dict[str, Entry]) -> Entry | None:
    """The archive names the edit. One by hand leaves no record, so likeness has to show it. That removes nothing."""
    if recorded := named & candidates.keys():
        return candidates[min(recorded)]
    texts = {id: entry.text for id, entry in sorted(candidates.items()) if entry.topic == old.topic}
    found = process.extractOne(old.text, texts, scorer=fuzz.ratio, score_cutoff=_EDIT_LIKENESS)
    return candidates[found[2]] if found else None


def _lost_to_each_other(draft: Draft, removals: ById) -> Iterator[Entry]:
    """If each side kept a different one of a pair, both removals hold and the fact is gone. One comes back.

    If each side judged the other's untrue, both do, with the question.
    """
    by_pair = {(id, str(entry.tags.by)[:8]): entry for id, records in removals.items() for entry in records}
    for (id, other), entry in by_pair.items():
        if id < other and (rival := by_pair.get((other, id))):
            yield entry
            if "judged replaced" in f"{entry.tags.reason} {rival.tags.reason}":
                draft.add_records(REVIEW, [("contradiction", "two machines judged it differently", id, other)])
                yield rival
