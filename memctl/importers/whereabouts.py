"""Finds the entries that earlier imports brought, wherever a split, a join or the owner has put them since."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memctl.cache.cache import Cache
from memctl.importers.ledger import Line, State, headings_mark
from memctl.importers.origins import ByLabel, has_label
from memctl.store.entry import BY_PLACE, BY_TEXT, Entry


def labelled(cache: Cache, labels: Iterable[str]) -> dict[str, list[Entry]]:
    """The entries whose `source` tag may mean each of these files."""
    wanted: ByLabel[str] = ByLabel()
    for label in labels:
        wanted.add(label, label)
    found = defaultdict(list)
    for entry in cache.with_tags(lambda tags: any(map(wanted.matching, tags.source))):
        for label in set().union(*map(wanted.matching, entry.tags.source)):
            found[label].append(entry)
    return found


def locate(topics: Cache, lines: Sequence[Line], ledger: Sequence[Line]) -> dict[Line, Entry]:
    """The live entry of each line that still has one with the same text."""
    twins, named = defaultdict(list), defaultdict(list)
    for entry in topics.with_text_ids(line.entry[:BY_TEXT] for line in lines):
        if entry.tags.source:
            twins[entry.text_id].append(entry)
    for line in ledger:
        named[line.entry[:BY_TEXT]].append(line)
    in_place = {entry.full_id: entry for alike in twins.values() for entry in alike}
    found = {}
    for line in lines:
        text_id = line.entry[:BY_TEXT]
        live = in_place.get(line.entry) or _elsewhere(line, twins[text_id], named[text_id])
        if live and line.state != State.OWN:
            found[line] = live
    return found


def _elsewhere(line: Line, twins: Sequence[Entry], named: Sequence[Line]) -> Entry | None:
    """Only where no other line could mean it."""
    others = [other for other in named if other.entry != line.entry]
    taken = {other.entry for other in others}
    free = [twin for twin in twins if twin.full_id not in taken and has_label(twin, line.label)]
    ids = {twin.full_id for twin in twins}
    rivals = [other for other in others if other.entry not in ids and other.label == line.label]
    if not rivals and len(free) == 1:
        return free[0]
    fitting = [twin for twin in free if _fits(line, twin) and not any(_fits(rival, twin) for rival in rivals)]
    return fitting[0] if len(fitting) == 1 else None


def _fits(line: Line, entry: Entry) -> bool:
    if entry.full_id[:BY_PLACE] == line.entry[:BY_PLACE]:
        return True
    return bool(entry.context) and headings_added(line, entry) not in (None, entry.context)


def headings_added(line: Line, entry: Entry) -> tuple[str, ...] | None:
    """Those that a join has put above the file's own. None if the entry no longer has the file's."""
    for at in range(len(entry.context) + 1):
        if headings_mark(entry.context[at:]) == line.headings:
            return entry.context[:at]
    return None
