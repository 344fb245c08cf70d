"""A short entry as the words by which it is compared."""

import re
from functools import lru_cache
from typing import NamedTuple

from memctl.search import lexicon
from memctl.search.terms import STOP, fold, stem
from memctl.search.wording import PAUSE, wording


class Statement(NamedTuple):
    text: str
    words: tuple[str, ...]
    content: frozenset[str]
    negated: bool


@lru_cache(maxsize=2**15)
def statement(text: str) -> Statement:
    bare = (fold(token).strip("()\"'`?/") for token in wording(text).tokens if token != PAUSE)
    words = tuple(lexicon.NUMBERS.get(word, word) for word in bare if word)
    parts = {part for word in words for part in re.split(r"(?<=[a-z]{2})[-/](?=[a-z]{2})", word.removesuffix("'s"))}
    content = frozenset(stem(part) for part in parts - STOP - lexicon.NEGATIONS - lexicon.FILLERS)
    joined = " ".join(words)
    negated = not lexicon.NEGATIONS.isdisjoint(words) or "no longer" in joined
    return Statement(joined, words, content, negated)


def difference(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[int, tuple[str, ...], tuple[str, ...]]:
    """Where two word lists start to differ, and each one's words between their common start and end."""
    start, end, most = 0, 0, min(len(a), len(b))
    while start < most and a[start] == b[start]:
        start += 1
    while end < most - start and a[-1 - end] == b[-1 - end]:
        end += 1
    return start, a[start : len(a) - end], b[start : len(b) - end]


def is_event(side: Statement) -> bool:
    return re.search(lexicon.EVENT, side.text) is not None


def content_of(words: tuple[str, ...]) -> set[str]:
    return {stem(word) for word in words if word not in STOP}
