"""The team's matches beside the owner's. Each memory is ranked by itself, so neither can hide the other's."""

import heapq
from collections.abc import Sequence

from memctl.search.relevance import Ranked, relevance
from memctl.store.entry import Entry
from memctl.text.terms import terms

_COMPARED, _COMPARED_CHARS = 5, 500


def beside(own: Sequence[Ranked], shared: Sequence[Ranked]) -> list[Ranked]:
    """By relevance alone, since a repository sets its own priorities. The owner's best is at least second."""
    rivals = disputed([match.entry for match in shared], [match.entry for match in own])
    shared = [match._replace(disputed_by=rivals.get(match.entry, match.disputed_by)) for match in shared]
    merged = list(heapq.merge(own, shared, key=lambda match: -relevance(match.signals)))
    if own and (at := merged.index(own[0])) > 1:
        merged.insert(1, merged.pop(at))
    return merged


def disputed(shared: Sequence[Entry], own: Sequence[Entry]) -> dict[Entry, str]:
    """Those of the team's first entries that one of the owner's first contradicts, each with that one's id."""
    return {entry: rival.id for entry in shared[:_COMPARED] for rival in own[:_COMPARED] if _contradict(entry, rival)}


def _contradict(shared: Entry, own: Entry) -> bool:
    a, b = (set(terms(entry.text[:_COMPARED_CHARS])) for entry in (shared, own))
    if len(a & b) * 2 < max(len(a), len(b)):
        return False
    from memctl.comparison.compare import compare  # Deferred, since few pairs come this far.
    from memctl.comparison.suspicion import Bearing

    relation = compare(shared, own._replace(topic=""))
    return relation is not None and relation.kind is Bearing.CONFLICT
