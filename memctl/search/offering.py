"""Which entries are offered for what was said, though nobody asked for them, and when there is silence."""

from collections.abc import Sequence
from typing import NamedTuple

from memctl.cache.schema import Files
from memctl.search.ranking import Ranker, with_current
from memctl.search.relevance import LEADING, Found, Ranked, beyond_doubt, relevance
from memctl.store.entry import Entry

# An entry needs this share of the best one's relevance, and so much more for each entry that comes before it.
_SHARE_OF_BEST, _MORE_FOR_EACH = 0.5, 0.1
_MOST_OFFERED = 4
_EARLIER_TURN = 0.04
_READ_CHARS = 1_000_000


class Offers(NamedTuple):
    matches: list[Ranked]  # The best first.
    closeness: dict[str, float]  # The relevance of all candidates to the newest prompt, by their text's id.


def offers(ranker: Ranker, turns: Sequence[Sequence[str]], files: Files | None) -> Offers:
    """A turn is a prompt and the replies to it, and the newest comes last.

    Each is a question of its own, since one vector for several subjects matches none of them well.
    """
    scored, candidates = [], []

    def choose(found: Found, size: int) -> list[Entry]:
        candidates.append(found)
        return _worth_offering(found, size)

    for age, (prompt, *replies) in enumerate(reversed(turns)):
        for text in (prompt, *replies[-1:]):
            matches = ranker.topics(text[:_READ_CHARS], files, choose=choose)
            scored += [(match.score - _EARLIER_TURN * age, match) for match in matches]
    closeness = {entry.text_id: relevance(signals) for found in candidates[:1] for entry, signals in found}
    return Offers([match for _, match in sorted(scored, key=lambda pair: -pair[0])], closeness)


def _worth_offering(found: Found, size: int) -> list[Entry]:
    """Nothing, unless one of the first few is beyond doubt. Then, those that come near the best."""
    if not any(beyond_doubt(signals, size) >= 1 for _, signals in found[:LEADING]):
        return []
    best = relevance(found[0][1])
    offered = []
    for place, (entry, signals) in enumerate(found[:_MOST_OFFERED]):
        if relevance(signals) >= (_SHARE_OF_BEST + _MORE_FOR_EACH * place) * best:
            offered.append(entry)
    return with_current(offered, found, size)
