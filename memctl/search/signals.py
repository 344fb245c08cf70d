"""How well passages answer a question, by keyword and by meaning."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from memctl.cache import passages
from memctl.cache.cache import Cache
from memctl.cache.schema import Files
from memctl.search.question import Concept, Question, read_question

if TYPE_CHECKING:
    from memctl.encoder.model import Encoded, Encoder

# Up to this many new passages are encoded on the spot. Beyond it, only the question's best keyword matches are.
_ENCODE_AT_ONCE, _ENCODE_BEST = 200, 24
# Commoner terms are left out of the search for candidates, since scoring all their passages takes too long.
_MAX_POSTINGS = 6000
# With less of a text read than this, its vector is not to be trusted.
READABLE = 0.6
_AROUND = 0.9  # What a word counts in a heading, title, key or date, against 1 in the text itself.


class Signals(NamedTuple):
    passage: int
    entry: int
    start: int
    end: int
    key: int
    terms: str
    length: int
    keywords: float  # The weighted share of the question's words that the passage holds.
    substance: float  # How many ordinary words that share amounts to.
    asked: bool  # Whether the query is worded as a question.
    sentence: float = 0.0  # The cosine of the whole question and the whole passage.
    words: float = 0.0  # Like `keywords`, but a word of similar meaning counts in part.
    focus: float = 0.0  # The cosine, without what all the candidates have in common.
    readable: float = 0.0  # How far the three above can be trusted.


class Evidence(NamedTuple):
    signals: list[Signals]
    catching_up: bool = False


def gather(
    cache: Cache,
    encoder: "Encoder | None",
    text: str,
    today: date,
    files: Files | None,
    depth: int,
    with_neighbours: bool = False,
) -> Evidence:
    """Score the `depth` best passages by keyword and the `depth` best by meaning, within the given files."""
    question = read_question(cache, text, today, encoder.knows if encoder else None)
    numbers = _by_keyword(cache, question.concepts, files, depth)
    encoded, catching_up = None, False
    if encoder:
        from memctl.cache import vectors

        catching_up = _encode_enough(cache, encoder, numbers)
        encoded = encoder.encode(question.text)
        numbers += vectors.nearest(cache, encoded.sentence, depth, files)
    if with_neighbours:
        numbers += [no + step for no in numbers for step in (-1, 1)]
    return Evidence(_score(cache, question, numbers, encoded), catching_up)


def _encode_enough(cache: Cache, encoder: "Encoder", numbers: list[int]) -> bool:
    """Encode what is new if that is quick, and say whether some remains."""
    from memctl.cache import vectors

    behind = vectors.missing(cache, encoder, _ENCODE_AT_ONCE + 1)
    catching_up = len(behind) > _ENCODE_AT_ONCE
    vectors.encode(cache, encoder, numbers[:_ENCODE_BEST] if catching_up else behind)
    if not catching_up:
        vectors.seal(cache)
    return catching_up


def _by_keyword(cache: Cache, concepts: Sequence[Concept], files: Files | None, depth: int) -> list[int]:
    present = sorted((concept for concept in concepts if concept.frequency), key=lambda concept: concept.frequency)
    rare, postings = [], 0
    for concept in present:
        if (postings := postings + concept.frequency) <= _MAX_POSTINGS:
            rare.append(concept)
    groups = [concept.terms for concept in present]
    found = passages.best_with_any(cache, groups[: len(rare)], files, depth) if rare else []
    for count in (len(groups), 1):
        if len(rare) < len(groups) and len(found) < depth:
            found += passages.last_with_all(cache, groups[:count], files, depth)
    return found


def _is_label(concept: Concept) -> bool:
    """To the encoder, srv97 means much the same as srv12. If the store has the one, the other is no answer."""
    return bool(concept.frequency) and any(map(str.isdigit, concept.word))


def _score(cache: Cache, question: Question, numbers: list[int], encoded: "Encoded | None") -> list[Signals]:
    rows = passages.read_passages(cache, numbers)
    concepts, lone = question.concepts, len(question.concepts) < 2 and len(question.text.split()) < 2
    total = sum(concept.weight for concept in concepts) or 1.0
    if concepts and not lone:
        # A few pleasantries are not wholly answered by a passage that happens to hold them.
        total /= min(1, sum(concept.share for concept in concepts))
    weights = [concept.weight / total for concept in concepts]
    signals, held = [], []
    for no, entry, start, end, key, terms, around, *_ in rows:
        own, near = set(terms.split()), set(around.split())
        held.append(
            [1.0 if not own.isdisjoint(c.terms) else _AROUND * (not near.isdisjoint(c.terms)) for c in concepts]
        )
        keywords = sum(share * weight for share, weight in zip(held[-1], weights, strict=True))
        substance = 1 if lone else sum(share * c.share for share, c in zip(held[-1], concepts, strict=True))
        signals.append(Signals(no, entry, start, end, key, terms, len(own), keywords, substance, question.asked))
    ready = [at for at, row in enumerate(rows) if row.sentence is not None]
    if encoded is None or not ready or not encoded.sentence.any():
        return signals
    import numpy as np

    from memctl.cache import vectors
    from memctl.encoder.model import unit

    sentences = vectors.sentences([rows[at].sentence or b"" for at in ready])
    centre = sentences.sum(axis=0) / (len(ready) + 10)
    focus = unit(sentences - centre) @ unit(encoded.sentence - centre)
    matched = np.array([held[at] for at in ready], np.float32) * 0.9
    spoken = [at for at, concept in enumerate(concepts) if concept.word in encoded.words and not _is_label(concept)]
    asked = encoded.word_vectors[[encoded.words.index(concepts[at].word) for at in spoken]]
    similarities = vectors.word_similarities(asked, [rows[at].words or b"" for at in ready])
    matched[:, spoken] = np.maximum(matched[:, spoken], similarities)
    meanings = np.stack([sentences @ encoded.sentence, matched @ np.array(weights, np.float32), focus], axis=1)
    for at, (sentence, words, focused) in zip(ready, meanings.tolist(), strict=True):
        signals[at] = signals[at]._replace(sentence=sentence, words=words, focus=focused, readable=encoded.readable)
    return signals
