"""The entries that a session starts with, when nothing has been asked yet."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from memctl.cache import standing
from memctl.context.source import Choice, Source, may_enter
from memctl.store.entry import Entry
from memctl.store.tags import DEFAULT_PRIORITY

_UNDER_WAY = 8
_MOST_RECALLED = 200
# An entry's merit is counted in doublings: with one more, its topic gets twice the places before another's next.
_PER_PRIORITY, _PER_CONFIDENCE, _RECALLED_IMPORT, _OWN_PROJECT = 1.25, 2.0, 1.0, 1.0
# A longer entry takes the room of several.
_ORDINARY_CHARS = 400


class Known(NamedTuple):
    stated: list[Choice]
    imported: list[Choice]
    has_recalled_imports: bool
    more_stated: int
    more_imported: int


def under_way(source: Source) -> list[Choice]:
    """The latest temporal entries and work notes, those of this branch first."""
    today, branch = date.today(), source.workspace.caller.branch
    entries = [entry for entry in standing.temporal(source.cache, source.files) if source.holds(entry)]
    entries = [entry for entry in entries if may_enter(entry) and not entry.tags.may_be_stale(today)]
    entries.sort(key=lambda entry: (entry.tags.branch in (None, branch), entry.tags.temporal, entry.line), reverse=True)
    return [Choice(entry, "it is under way") for entry in entries[:_UNDER_WAY]]


def known(source: Source, shown: Sequence[Choice]) -> Known:
    """The unpinned entries that are not shown already, best first."""
    recalls = source.workspace.caches.local.recall_counts()
    foremost = standing.foremost(source.cache, source.files)
    often = sorted(recalls, key=recalls.__getitem__, reverse=True)
    recalled = standing.unpinned_with_ids(source.cache, source.files, often, _MOST_RECALLED)
    elsewhere = {choice.entry for choice in shown}
    candidates = dict.fromkeys([*foremost.entries, *recalled])
    entries = [entry for entry in candidates if source.holds(entry) and may_enter(entry) and entry not in elsewhere]
    # They do not compete. No hook recalls what the start has given, so in time the imports would always win.
    stated, imported = [], []
    for entry in _in_turns(entries, recalls, source.here.name):
        count = recalls.get(entry.text_id)
        why = f"it was recalled before (×{count})" if count else ""
        if standing.is_imported(entry):
            imported.append(Choice(entry, why or "it was imported"))
        else:
            stated.append(Choice(entry, why or "it was stated on purpose"))
    has_recalled = any(choice.entry.text_id in recalls for choice in imported)
    seen = Counter(map(standing.is_imported, candidates))
    return Known(stated, imported, has_recalled, foremost.stated - seen[False], foremost.imported - seen[True])


def _in_turns(entries: Sequence[Entry], recalls: Mapping[str, int], project: str) -> list[Entry]:
    """By merit, of which an entry loses more the more of its topic or import comes before it."""
    merits = {entry: _merit(entry, recalls.get(entry.text_id, 0), project) for entry in entries}
    turns: Counter[str] = Counter()
    for entry in sorted(entries, key=merits.__getitem__, reverse=True):
        turns[standing.origin(entry)] += 1
        merits[entry] -= math.log2(turns[standing.origin(entry)])
    return sorted(entries, key=merits.__getitem__, reverse=True)


def _merit(entry: Entry, recalls: int, project: str) -> float:
    tags = entry.tags
    merit = _PER_PRIORITY * (tags.priority or DEFAULT_PRIORITY) + math.log2(1 + recalls)
    merit += _PER_CONFIDENCE * tags.confidence_or_default
    merit -= math.log2(max(len(entry.text) / _ORDINARY_CHARS, 1))
    if recalls and standing.is_imported(entry):
        merit += _RECALLED_IMPORT
    if entry.project == project:
        merit += _OWN_PROJECT
    return merit
