"""The parts of a context. Each offers whole lines for whatever room it is given."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from memctl.store.entry import Entry
from memctl.text.tokens import Measure

# No text has more characters to a token than this, short of long runs of one character.
_CHARS_PER_TOKEN = 12


class Line(NamedTuple):
    text: str
    entry: Entry | None = None


class Filled(NamedTuple):
    lines: Sequence[Line] = ()
    tokens: int = 0
    left_out: int = 0


def defused(text: str) -> str:
    """Stored text, unable to open or close the marked block."""
    return re.sub(r"(?i)[<＜](?=[\s/／\u200b-\u200f\u2060\ufeff]*memctl)", "‹", text) if "ctl" in text.lower() else text


class Section:
    def __init__(self, name: str, heading: str, lines: Iterable[Line], total: int | None = None) -> None:
        self.name, self.heading = name, defused(f"## {heading}\n")
        self._lines = [line._replace(text=defused(line.text)) for line in lines]
        self._total = len(self._lines) if total is None else total
        self._costs: dict[str, int] = {}

    def opening(self, room: int) -> list[str]:
        """The heading, and about as many lines as could fit."""
        sizes = accumulate(len(line.text) for line in self._lines)
        return [self.heading, *(line.text for line, size in zip(self._lines, sizes, strict=True) if size < room * 3)]

    def _priced(self, lines: Sequence[Line], room: int, measure: Measure) -> Iterator[tuple[Line, int]]:
        """The lines with their costs. They are counted a roomful at a time, as most are never needed."""
        lines = [line for line in lines if len(line.text) <= room * _CHARS_PER_TOKEN]
        for at, line in enumerate(lines):
            if line.text not in self._costs:
                texts, size = [self.heading], 0
                for ahead in lines[at : at + 200]:
                    if size < room * 4:
                        texts.append(ahead.text)
                        size += len(ahead.text)
                self._costs.update(zip(texts, measure(texts), strict=True))
            yield line, self._costs[line.text]

    def _take(self, lines: Sequence[Line], room: int, total: int, measure: Measure) -> Filled:
        taken: list[Line] = []
        used = misses = 0
        for line, cost in self._priced(lines, room, measure):
            cost += 0 if taken else self._costs[self.heading]
            if used + cost <= room:
                taken.append(line)
                used += cost
            elif (misses := misses + 1) > 10:
                break
        return Filled(taken, used, total - len(taken))

    def fill(self, room: int, measure: Measure) -> Filled:
        return self._take(self._lines, room, self._total, measure)
