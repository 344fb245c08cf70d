"""The one way to fit a budget."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memctl.text.tokens import Measure

# No text has more characters to a token than this, short of long runs of one character.
_MOST_CHARS_PER_TOKEN = 12
# Enough text to fill a budget has about this many.
_CHARS_PER_TOKEN = 5
# After so many items that do not fit, the budget is as good as full.
_MISSES = 10


class Prices:
    """What texts cost. Each call of a measure is slow, so texts are measured many at a time, and only once."""

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._known: dict[str, int] = {"": 0}

    def learn(self, texts: Iterable[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._measure(new), strict=True))

    def of(self, text: str) -> int:
        self.learn([text])
        return self._known[text]

    def within(self, text: str, room: int) -> bool:
        return len(text) <= room * _MOST_CHARS_PER_TOKEN and self.of(text) <= room


class Fit(NamedTuple):
    forms: dict[int, int]  # For each item that fits, by its number, the number of its form.
    cost: int


def fit(items: Sequence[Sequence[str]], room: int, prices: Prices, turns: Sequence[int] = ()) -> Fit:
    """Each item is given as its forms, the shortest first.

    At its turn, an item is taken in its next form. By default each has one turn, in order. What is left is then spent
    on longer forms, in the order of the items.
    """
    prices.learn(likely_to_fit(items, room))
    chosen: dict[int, int] = {}
    left = room

    def grow(at: int) -> bool:
        nonlocal left
        forms, form = items[at], chosen.get(at, -1) + 1
        free = left + prices.of(forms[form - 1]) if form else left
        if form == len(forms) or not prices.within(forms[form], free):
            return False
        chosen[at], left = form, free - prices.of(forms[form])
        return True

    misses = 0
    for at in turns or range(len(items)):
        if not grow(at):
            misses += 1
        if misses > _MISSES:
            break
    for at in sorted(chosen):
        while grow(at):
            pass
    return Fit(dict(sorted(chosen.items())), room - left)


def likely_to_fit(items: Sequence[Sequence[str]], room: int) -> list[str]:
    """The texts that `fit` will probably ask the price of."""
    texts: list[str] = []
    chars = 0
    for forms in items:
        if chars > room * _CHARS_PER_TOKEN:
            break
        texts += [form for form in forms if len(form) <= room * _MOST_CHARS_PER_TOKEN]
        chars += min(len(forms[0]), room)
    return texts
