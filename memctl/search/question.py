"""Reads a question as weighted concepts. It is literal text: no character is an operator."""

import math
import re
from collections.abc import Callable
from datetime import date
from string import ascii_lowercase
from typing import NamedTuple

from memctl.cache.cache import Cache
from memctl.cache.passages import commonest_term, frequencies
from memctl.errors import MemctlError
from memctl.text.periods import named_dates, relative_dates
from memctl.text.terms import (
    FOREIGN_STOP,
    HAN,
    KANA,
    KATAKANA,
    STOP,
    WEAK,
    bigrams,
    fold,
    is_foreign,
    is_unspaced,
    split_words,
    stem,
)

MAX_QUERY_CHARS = 10_000_000
# Of a pasted log or file, the start and the end say what is asked.
_READ_CHARS = 600
_MAX_CONCEPTS = 48
# Tools are named for their job, as pytest, vitest and eslint are, and the encoder does not see it.
_TOOL_PREFIXES = ("py", "js", "ts", "es", "vi", "unit", "node")

# Korean joins particles and verb endings to its words, and they differ between a question and its answer.
_KOREAN_ENDING = (
    "(?:에서|으로|에게|까지|부터|[한했하이]다|[합입]니[다까]|인가요?|하나요?|했?어요?|해요?|[은는이가을를에의도와과로])"
)
_KOREAN_GRAMMAR = "(?:있|없|어디|언제|뭐|무엇|무슨|누구|누가|어떻|어떤).*|[한했하]다|[합입]니[다까]|하나요?|해요?"


class Concept(NamedTuple):
    word: str
    terms: frozenset[str]  # Any one of them counts.
    weight: float
    frequency: int
    share: float  # 1 for an ordinary word, whether it is common or rare in the store.


class Question(NamedTuple):
    text: str  # With its typing mistakes corrected.
    concepts: list[Concept]
    asked: bool


def read_question(cache: Cache, text: str, today: date, is_word: Callable[[str], bool] | None) -> Question:
    if len(text) > MAX_QUERY_CHARS:
        raise MemctlError(f"The query is over {MAX_QUERY_CHARS:,} characters. Ask a shorter question.")
    if len(text) > 2 * _READ_CHARS:
        text = f"{text[:_READ_CHARS]} {text[-_READ_CHARS:]}"
    text = text.encode(errors="replace").decode().replace("\0", " ")
    periods, named = relative_dates(text.lower(), today), named_dates(text.lower())
    rest = re.sub("|".join(map(re.escape, periods)), " ", text, flags=re.I) if periods else text
    shares = _words(rest)
    alternatives = {word: {word if is_unspaced(word) else stem(word)} for word in shares}
    for word in shares.keys() - named.keys():
        alternatives[word].add(word)  # `completed` gives stems, and stemming one again may shorten it.
    for word in named.keys() & shares.keys():
        alternatives[word].add(named[word])
    # "That's enough for today" does not ask what happened today.
    asked = bool(re.search(r"(?i)[?？]|^\W*(?:how|wh(?:at|ich|o|en|ere|y))\b", text))
    asks = asked or not shares or max(shares.values()) == 1
    for phrase, days in periods.items():
        alternatives[phrase], shares[phrase] = set(days), 1.0 if asks else 0.3
    tools = {prefix + stem(word): word for word in shares if len(word) > 3 for prefix in _TOOL_PREFIXES}
    counts = frequencies(cache, [*tools, *(term for terms in alternatives.values() for term in terms)])
    for tool in tools.keys() & counts.keys():
        if not (is_word and is_word(tool)):
            alternatives[tools[tool]].add(tool)
    size, concepts = cache.size(), []
    for word, terms in list(alternatives.items())[: 4 * _MAX_CONCEPTS]:
        frequency, share = sum(counts.get(term, 0) for term in terms), shares[word]
        suspect = not frequency and 5 <= len(word) <= 24 and word.isascii() and word.isalpha() and word not in WEAK
        if suspect and not (is_word and is_word(word)) and (meant := _correct(cache, word)):
            text = re.sub(rf"\b{word}\b", meant[0], text, flags=re.I) if is_word else text
            word, terms, frequency = meant[0], {stem(meant[0])}, meant[1]
        elif not frequency and is_unspaced(word):
            share *= 0.4  # Many bigrams straddle two words, so that their absence means little.
        # The constant keeps a small store from taking its every word for a common one.
        weight = share * math.log(1 + (max(size - frequency, 0) + 20) / (frequency + 1))
        concepts.append(Concept(word, frozenset(terms), weight, frequency, share))
    concepts = sorted(concepts, key=lambda concept: (not concept.frequency, -concept.weight))[:_MAX_CONCEPTS]
    return Question(text, concepts, asked)


def completed(cache: Cache, text: str) -> str:
    """A question that is still being typed, with its last word finished as the store most often has it."""
    last = re.search(r"[^\W_]{2,}$", text[-100:])
    if not last or (start := fold(last[0])) in STOP or is_unspaced(start) or frequencies(cache, [stem(start)]):
        return text
    # A stem can be shorter than what has been typed: "migrati" is past "migrat".
    shorter = frequencies(cache, (start[:-cut] for cut in (1, 2, 3) if len(start) - cut >= 4))
    found = commonest_term(cache, start) or max(shorter, default=None)
    return text[: -len(last[0])] + found if found else text


def _words(text: str) -> dict[str, float]:
    """Each word of the question, and how much a word of its kind counts."""
    shares: dict[str, float] = {}
    ignored = STOP | FOREIGN_STOP if is_foreign(text) else STOP
    for chunk in text.split():
        for word in filter(None, split_words(chunk)):
            if is_unspaced(word):
                shares |= _unspaced(word)
            elif word not in ignored:
                shares[word] = 0.3 if word in WEAK else 1.0
    return shares


def _unspaced(run: str) -> dict[str, float]:
    shares: dict[str, float] = {}
    if re.fullmatch(_KOREAN_GRAMMAR, run):
        return dict.fromkeys(bigrams(run) or [run], 0.05)
    run = re.sub(f"(?<=..){_KOREAN_ENDING}$", "", run)
    for part in re.findall(f"[{HAN}]+|[{KATAKANA}]+|[{KANA}]+|[^{HAN}{KATAKANA}{KANA}]+", fold(run)):
        grams = bigrams(part) or [part]
        if re.match(f"[{KANA}]", part) and part != run:
            share = 0.1 if len(part) > 1 else 0.0  # Between other scripts, hiragana is mostly grammar.
        elif re.match(f"[{KATAKANA}{KANA}]", part):
            share = 1 / len(grams) ** 0.7  # A long run is still one word.
        else:
            share = 0.5 if len(part) == 1 and part != run else 1 / min(len(grams), 2) ** 0.5
        shares |= dict.fromkeys(grams if share else (), share)
    return shares


def _correct(cache: Cache, word: str) -> tuple[str, int] | None:
    """The commonest stored word that is one slip of the finger away, and its frequency."""
    slips = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    spellings = {stem(slip): slip for slip in sorted(slips - STOP, key=lambda slip: (-len(slip), slip))}
    # A slip that stems to something much shorter is another word with an ending, not this one misspelt.
    found = {term: count for term, count in frequencies(cache, spellings).items() if len(term) >= max(4, len(word) - 4)}
    return (spellings[best], found[best]) if (best := max(sorted(found), key=found.__getitem__, default="")) else None
