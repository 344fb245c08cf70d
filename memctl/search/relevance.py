"""How relevant an entry is to a question, and whether that is more than chance."""

import math
from datetime import date
from typing import NamedTuple

from memctl.cache import passages
from memctl.cache.cache import Cache
from memctl.cache.schema import Files
from memctl.search.signals import Evidence, Signals, gather
from memctl.store.entry import Entry

DEPTH = 64
# Once one passage shows that the store knows the subject, others need come only this close to the mark.
NEARLY = 0.65
# The lowest mark for what was not itself asked for: a near miss, or an entry that a hook offers.
UNASKED = 0.45


class Ranked(NamedTuple):
    entry: Entry
    signals: Signals
    parts: dict[str, float]  # They add up to the score.
    disputed_by: str = ""

    @property
    def score(self) -> float:
        return sum(self.parts.values())


def relevance(signals: Signals) -> float:
    by_keyword = signals.keywords * (0.75 + 0.25 * 8 / (8 + signals.length))
    by_meaning = 0.4 * signals.focus + 0.6 * signals.words
    return signals.readable * by_meaning + (1 - signals.readable) * by_keyword


def above_chance(signals: Signals, size: int, least: float = 0.36) -> float:
    """From 1 up, the passage is about what was asked. The more passages there are, the closer one comes by chance."""
    chance = min(math.log(size), 10)
    keywords = signals.keywords * (signals.substance >= 0.8)
    # A question is put to the memory, where most other prompts are tasks that it has no part in.
    closeness = signals.sentence + 0.4 * signals.words + 0.03 * signals.asked
    by_meaning = closeness / max(least, 0.23 + 0.044 * min(chance, 8))
    either = max(by_meaning, keywords / max(0.22, 0.1 + 0.065 * chance))
    return signals.readable * either + (1 - signals.readable) * keywords / 0.22


def candidates(
    cache: Cache, text: str, files: Files | None, depth: int = DEPTH, spoken: bool = False
) -> tuple[list[tuple[Entry, Signals]], Evidence]:
    """Entries by the relevance of their best passage, whether or not they are relevant enough to show.

    What was `spoken` comes with the messages around it.
    """
    while True:
        version = passages.state(cache)
        evidence = gather(
            cache, cache.encoder.get() if cache.size() else None, text, date.today(), files, depth, spoken
        )
        best: dict[int, Signals] = {}
        for signals in sorted(evidence.signals, key=relevance, reverse=True):
            if spoken or len(best) < depth * 3 // 4:
                best.setdefault(signals.entry, signals)
        entries = passages.entries_of(cache, [(s.passage, s.entry, s.key) for s in best.values()], version)
        if entries is not None:
            return [(entries[no], signals) for no, signals in best.items()], evidence
