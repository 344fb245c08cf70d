"""Orders the messages of transcripts, which mean more together than alone."""

import math
from collections import defaultdict
from operator import mul

from memctl.search.relevance import NEARLY, Ranked, above_chance, relevance
from memctl.search.signals import Signals
from memctl.store.entry import Entry
from memctl.text.terms import terms

# What a message gains from those at these distances from it, and from its conversation's best two.
_NEIGHBOURS, _CONVERSATION = {-2: 0.25, -1: 0.22, 1: 0.25}, (0.9, 0.12)
_SPEAKER, _LENGTH, _IN_PASSING = 0.12, 0.07, 0.45


def in_conversation(found: list[tuple[Entry, Signals]], size: int, question: str) -> list[Ranked]:
    """A message counts for more beside a relevant one, as an answer does after its question."""
    if not any(above_chance(signals, size) >= NEARLY for _, signals in found[:5]):
        return []
    # Chat is wordy, so single words say more than a message's vector does.
    own = {signals.entry: (3 * relevance(signals) + max(signals.words, signals.keywords)) / 4 for _, signals in found}
    base = sorted(own.values(), reverse=True)[:200][-1]
    above = {no: max(value - base, 0) for no, value in own.items()}
    best: dict[str, list[float]] = defaultdict(list)
    for entry, signals in found:
        best[entry.topic].append(above[signals.entry])
    talks = {topic: sum(map(mul, _CONVERSATION, sorted(values, reverse=True))) for topic, values in best.items()}
    top = max(above.values())
    asked = set(terms(question[:1000]))
    speakers = {entry.headings for entry, _ in found}
    named = {names for names in speakers if names and not asked.isdisjoint(terms(names[0]))}
    matches = []
    for entry, signals in found:
        parts = {
            "similarity": own[signals.entry],
            "neighbours": sum(share * above.get(signals.entry + step, 0) for step, share in _NEIGHBOURS.items()),
            "conversation": talks[entry.topic],
            "length": _LENGTH * math.log(1 + signals.length / 4),  # The shortest messages are mostly small talk.
            "speaker": _SPEAKER * (entry.headings in named),
        }
        if (
            above_chance(signals, size) >= _IN_PASSING
            or max(above.get(signals.entry + s, 0) for s in (-1, 1)) >= top / 2
        ):
            matches.append(Ranked(entry, signals, parts))
    return sorted(matches, key=lambda ranked: -ranked.score)
