"""Which entries are offered for what was said, though nobody asked for them, and when there is silence."""

from collections.abc import Sequence

from memctl.cache.schema import Files
from memctl.search.ranking import Ranker
from memctl.search.relevance import UNASKED, Ranked, above_chance

_MATCHES_PER_MESSAGE, _EARLIER_TURN = 8, 0.04
_READ_CHARS = 1_000_000


def offers(ranker: Ranker, turns: Sequence[Sequence[str]], files: Files | None) -> list[Ranked]:
    """The entries to offer, best first. A turn is a prompt and the replies to it, and the newest comes last.

    Each is a question of its own, since one vector for several subjects matches none of them well.
    """
    scored = []
    for age, (prompt, *replies) in enumerate(reversed(turns)):
        for text in (prompt, *replies[-1:]):
            scored += [(match.score - _EARLIER_TURN * age, match) for match in _offered(ranker, text, files)]
    return [match for _, match in sorted(scored, key=lambda pair: -pair[0])]


def _offered(ranker: Ranker, text: str, files: Files | None) -> list[Ranked]:
    matches, size = ranker.topics(text[:_READ_CHARS], files), ranker.caches.topics.size()
    # Nobody asked, so each match must clear the mark by itself, where `retrieve` also shows near misses.
    sure = [match for match in matches if match.disputed_by or above_chance(match.signals, size, UNASKED) >= 1]
    return sure[:_MATCHES_PER_MESSAGE]
