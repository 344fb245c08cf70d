"""How relevant an entry is to a question, and whether that is more than chance."""

import math
from typing import NamedTuple

from memctl.search.signals import Signals
from memctl.store.entry import Entry

Found = list[tuple[Entry, Signals]]


class Mark(NamedTuple):
    """The more passages there are, the closer one comes by chance."""

    start: float
    slope: float  # For the logarithm of the number of passages.
    least: float
    most: float

    def at(self, size: int) -> float:
        return min(max(self.start + self.slope * math.log(max(size, 1)), self.least), self.most)


# Relevance: the share of the whole sentence against single words, and what naming an entry's path or command adds.
_FOCUS, _NAMED = 0.4, 0.35
# By keyword alone, a passage loses up to this share with its length, and half of that at so many terms.
_LOST_WITH_LENGTH, _HALF_LOST_AT = 0.25, 8

# Closeness is the cosine and a share of `words`. Where the encoder cannot read, it is a multiple of `keywords`.
_WORDS_BESIDE_COSINE, _KEYWORDS_AS_CLOSENESS = 0.4, 1.8

# For `retrieve`, the marks of closeness and of `keywords`. Those count only if they amount to a whole word.
BY_MEANING, _WORDED_AS_QUESTION = Mark(0.23, 0.044, 0.36, 0.582), 0.03
_BY_KEYWORD, _BY_KEYWORD_ALONE, _WHOLE_WORD = Mark(0.1, 0.065, 0.22, 0.75), 0.26, 0.8
# Only the first few entries can show that the store knows the subject. Others then need come only `NEARLY` as far.
LEADING, NEARLY, BESIDE_A_MATCH = 5, 0.65, BY_MEANING._replace(least=0.45)

# For a prompt, the mark of closeness. `_prompt_mark` adds the others to it, but never goes beyond `_SURE`.
_UNASKED, _SURE = Mark(-0.195, 0.044, -0.07, 0.13), Mark(0.26, 0.1, 0.45, 0.65)
_LUCKY_WORDS, _PER_FURTHER_WORD, _MOST_BREADTH = 9, 0.02, 0.12
_FOR_A_QUESTION, _FOR_A_CUE, _FOR_ONE_WORD, _TWO_WORDS = 0.08, 0.04, 0.2, 2
# Among a handful of entries, a shared word is no luck. From 36 passages on, `keywords` cannot reach this mark.
_AMONG_FEW = Mark(0, 0.28, 0.3, math.inf)


class Ranked(NamedTuple):
    entry: Entry
    signals: Signals
    parts: dict[str, float]  # They add up to the score.
    disputed_by: str = ""
    about_files: str = ""  # A warning that those have gone.

    @property
    def score(self) -> float:
        return sum(self.parts.values())


def relevance(signals: Signals) -> float:
    """What matches are ordered by."""
    by_meaning = _FOCUS * signals.focus + (1 - _FOCUS) * signals.words
    by_keyword = signals.keywords * (1 - _LOST_WITH_LENGTH * signals.length / (signals.length + _HALF_LOST_AT))
    return _as_read(signals, by_meaning, by_keyword) + _NAMED * signals.named


def above_chance(signals: Signals, size: int, mark: Mark = BY_MEANING) -> float:
    """From 1 up, the passage is about what was asked."""
    keywords = _whole_keywords(signals)
    closeness = _closeness(signals)
    if signals.question.asked:
        closeness += _WORDED_AS_QUESTION
    either = max(closeness / mark.at(size), keywords / _BY_KEYWORD.at(size))
    return max(_as_read(signals, either, keywords / _BY_KEYWORD_ALONE), beyond_doubt(signals, size))


def beyond_doubt(signals: Signals, size: int) -> float:
    """From 1 up, the passage is worth offering to someone who did not ask."""
    closeness = _as_read(signals, _closeness(signals), _KEYWORDS_AS_CLOSENESS * signals.keywords)
    return max(closeness / _prompt_mark(signals, size), _whole_keywords(signals) / _AMONG_FEW.at(size)) + signals.named


def _prompt_mark(signals: Signals, size: int) -> float:
    words = max(signals.question.substance, 1)
    # One word of a short prompt meets some entry by luck. That evens out over more words, as with any mean.
    mark = _UNASKED.at(size) + 1 / math.sqrt(min(words, _LUCKY_WORDS))
    # A still longer prompt has so many subjects that it is somewhat close to anything.
    mark += min(_PER_FURTHER_WORD * max(words - _LUCKY_WORDS, 0), _MOST_BREADTH)
    if signals.question.asked:  # A question is worded much like its answer, whereas a task only touches what it needs.
        mark += _FOR_A_QUESTION
    if signals.cued:  # With a text and a cue, an entry has two chances to be close by luck.
        mark += _FOR_A_CUE
    sure = _SURE.at(size)
    if words < _TWO_WORDS:  # Any passage that has its one word matches all of "fix it". A weak word proves even less.
        sure += _FOR_ONE_WORD / max(signals.question.substance, _FOR_ONE_WORD)
    return min(mark, sure)


def _whole_keywords(signals: Signals) -> float:
    return signals.keywords if signals.substance >= _WHOLE_WORD else 0.0


def _closeness(signals: Signals) -> float:
    return max(signals.sentence, signals.cued) + _WORDS_BESIDE_COSINE * signals.words


def _as_read(signals: Signals, by_meaning: float, by_keyword: float) -> float:
    return signals.readable * by_meaning + (1 - signals.readable) * by_keyword
