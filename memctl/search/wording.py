"""Whether two texts are certainly the same statement. No similarity score has a say in this."""

import re
import unicodedata
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from memctl.search import lexicon
from memctl.search.terms import STOP, UNSPACED
from memctl.store.entry import Entry, bare_name
from memctl.store.names import slug

PAUSE = ","
_ARTICLES = ("a", "an", "the")
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not", "it's": "it is"}
_ENDINGS = {"n't": " not", "'re": " are", "'ve": " have", "'ll": " will", "'m": " am"}
_RELATIVE_DAY = (
    r"\b(?:today|tonight|yesterday|tomorrow|ago|(?:last|next|this) (?:\w+day|week\w*|month|year|night|morning))\b"
)


class Wording(NamedTuple):
    tokens: tuple[str, ...]  # Without articles. Every kind of pause is a comma.
    articles: tuple[str, ...]  # The article before each token, or "".


@lru_cache(maxsize=2**15)
def wording(text: str) -> Wording:
    if "```" in text or "~~~" in text or re.search(r"\n[ \t]|[{};:]\n", text):
        return Wording((text,), ("",))  # In code and nested lists, even the spaces mean something.
    text = re.sub(r"`([a-z][a-z0-9 _/-]*)`", r"\1", text) if "`" in text else text
    text = unicodedata.normalize("NFC", text.lower() if text.isupper() and " " in text else text)
    if not text.isascii():
        text = re.sub("[！-～]", lambda found: chr(ord(found[0]) - 0xFEE0), text)
        text = re.sub(r"[。、—]|(?<=[^\x00-\x7f]),", " , ", text.translate(str.maketrans("‘’“”", "''\"\"")))
        text = re.sub(f"([{UNSPACED}])", r" \1 ", text)
    tokens: list[str] = []
    articles, article = [], ""
    for token in _tokens(re.sub(r"(?<![\w*/])(\*\*?)(\w(?:[^*]*\w)?[.:]?)\1(?![\w*/])", r"\2", text)):
        if token in _ARTICLES:
            article = token[:1]
        elif token != PAUSE or tokens[-1:] not in ([], [PAUSE]):
            tokens.append(token)
            articles.append(article)
            article = ""
    if article:
        tokens.append(article)
        articles.append("")
    end = len(tokens) - (tokens[-1:] == [PAUSE])
    return Wording(tuple(tokens[:end]), tuple(articles[:end]))


def _tokens(text: str) -> list[str]:
    found: list[str] = []
    chunks = text.split()
    for at, chunk in enumerate(chunks):
        if chunk in ("a", "A") and chunks[at + 1 : at + 2] in (["few"], ["little"]):
            found.append("some")
            continue
        if chunk.isalpha() and chunk.islower():
            found += _CONTRACTIONS.get(chunk, chunk).split()
            continue
        beside_number = any(near.strip("().,").isdigit() for near in chunks[max(at - 1, 0) : at + 2])
        if chunk in (",", ";", ":") or (chunk in ("-", "–") and not beside_number):
            found.append(PAUSE)
            continue
        word = chunk.rstrip(".,;:!") if chunk.strip(".,;:!") else chunk
        quoted = len(word) > 2 and word[0] == word[-1] == "`"
        bare = word[1:-1] if quoted else word.strip('"') or word
        lower = bare.lower()
        # Case matters in code, flags, paths, camelCase names, units such as Mb, and a letter used as a name.
        prose = re.fullmatch(r"[^\W\d_]{3,}(?:['-][^\W\d_]+)*|\w+'\w+|[A-Za-z]{3,}\d+", bare) or lower in STOP
        variable = bare.isupper() and (quoted or (at and chunks[at - 1].lower() in ("set", "unset", "export")))
        if not prose or (bare[0].islower() and bare != lower) or (bare == "A" and at) or variable:
            found.append(bare)
        else:
            ending = next((ending for ending in _ENDINGS if lower.endswith(ending)), "")
            found += _CONTRACTIONS.get(lower, lower.removesuffix(ending) + _ENDINGS.get(ending, "")).split()
        if word != chunk:
            found.append(PAUSE)
    return found


def same_statement(first: str, second: str) -> bool:
    a, b = wording(first), wording(second)
    # "The maintainer" and "a maintainer" differ, but a note that leaves its articles out means either.
    return a.tokens == b.tokens and all(x == y or not (x and y) for x, y in zip(a.articles, b.articles, strict=True))


def environments(entry: Entry) -> frozenset[str]:
    return lexicon.ENVIRONMENTS.intersection(bare_name(entry.topic).lower().split("-"))


def same_setting(a: Entry, b: Entry) -> bool:
    """Whether two entries speak of the same thing, as far as their places show.

    "Port is 8080" under Staging and under Production are two facts, as they are in topics of those names, or in notes
    from two folders.
    """
    folders = [{PurePosixPath(source).parent for source in entry.tags.source} for entry in (a, b)]
    if all(folders) and folders[0].isdisjoint(folders[1]):
        return False
    if all(places := [environments(entry) for entry in (a, b)]) and places[0] != places[1]:
        return False
    contexts = [[heading.casefold() for heading in entry.context] for entry in (a, b)]
    if contexts[0] == contexts[1] or all(contexts):
        return contexts[0] == contexts[1]
    apart = a.topic != b.topic or not (a.line and b.line)
    return apart and not re.search(lexicon.REVERSING, max(contexts)[-1])


def same_subject(a: Entry, b: Entry, pattern: str = lexicon.NO_SUBJECT) -> bool:
    """False if one may leave its subject to its topic, as "Needs Redis" does in `billing` and in `search`."""
    # A topic that is split passes the start of its name on. An entry that has yet to be placed has none.
    names = [slug(bare_name(entry.topic)).split("-")[:2] for entry in (a, b)]
    if [""] in names or names[0][: len(names[1])] == names[1][: len(names[0])]:
        return True
    return not any(re.match(pattern, " ".join(wording(entry.text).tokens[:5]).lower()) for entry in (a, b))


def is_repeat(a: Entry, b: Entry) -> bool:
    other_day = a.tags.as_of != b.tags.as_of and re.search(_RELATIVE_DAY, a.text, re.I)
    return same_statement(a.text, b.text) and same_setting(a, b) and same_subject(a, b) and not other_day
