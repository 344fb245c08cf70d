"""The team's matches beside the owner's. They are chosen together, but a repository cannot hide the owner's best."""

import heapq
from collections.abc import Sequence
from itertools import islice, product

from memctl.cache.schema import Files
from memctl.search.ranking import Choose, Ranker, matching
from memctl.search.relevance import Ranked, relevance
from memctl.store.entry import Entry

_COMPARED, _COMPARED_CHARS = 20, 500


class JointRanker(Ranker):
    """Ranks the topics of both. `files` narrows only the owner's."""

    def __init__(self, own: Ranker, team: Ranker) -> None:
        self.caches, self._own, self._team = own.caches, own, team

    def topics(self, text: str, files: Files | None = None, limit: int = 5, choose: Choose = matching) -> list[Ranked]:
        own, own_size = self._own.search(text, files, limit)
        shared, shared_size = self._team.search(text, None, limit)
        if not (found := sorted(own + shared, key=lambda pair: -relevance(pair[1]))):
            return []
        close = choose(found, own_size + shared_size)
        own_close = [entry for entry in close if not entry.is_team]
        if close and own and not own_close:
            own_close = choose(own, own_size)[:1]
        shared_close = [entry for entry in close if entry.is_team]
        return beside(self._own.ranked(own, own_close), self._team.ranked(shared, shared_close))


def beside(own: Sequence[Ranked], shared: Sequence[Ranked]) -> list[Ranked]:
    """By relevance, obsolete ones last, since a repository sets its priorities. The owner's best is at least second."""
    rivals = disputed([match.entry for match in shared], [match.entry for match in own])
    shared = [match._replace(disputed_by=rivals.get(match.entry, match.disputed_by)) for match in shared]
    merged = list(heapq.merge(own, shared, key=lambda match: -relevance(match.signals) - match.parts["obsolete"]))
    if own and (at := merged.index(own[0])) > 1:
        merged.insert(1, merged.pop(at))
    return merged


def disputed(shared: Sequence[Entry], own: Sequence[Entry]) -> dict[Entry, str]:
    """Those of the team's entries that one of the owner's contradicts, each with that one's id."""
    words = {entry: set(entry.text[:_COMPARED_CHARS].lower().split()) for entry in (*shared, *own)}
    pairs = product([(entry, words[entry]) for entry in shared], [(entry, words[entry]) for entry in own])
    alike = ((entry, rival) for (entry, a), (rival, b) in pairs if len(a & b) * 2 >= max(len(a), len(b)))
    return {entry: rival.id for entry, rival in islice(alike, _COMPARED) if _contradict(entry, rival)}


def _contradict(shared: Entry, own: Entry) -> bool:
    from memctl.comparison.compare import compare  # Deferred, since few pairs come this far.
    from memctl.comparison.suspicion import Bearing

    relation = compare(shared, own._replace(topic=""))
    return relation is not None and relation.kind is Bearing.CONFLICT
