"""Finds the pairs of entries worth comparing. Each entry is looked at once, and the cache remembers the result."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import product
from typing import NamedTuple

import numpy as np

from memctl.cache import pairs, passages
from memctl.cache.cache import Cache
from memctl.cache.vectors import entries_near, sentences
from memctl.comparison.compare import MAX_COMPARED_CHARS, compare, standing_out
from memctl.comparison.suspicion import Relation, suspect
from memctl.encoder.model import Floats, unit
from memctl.search.signals import READABLE
from memctl.store import history
from memctl.store.entry import Entry, Place, in_order, project_of

_NEAREST, _MIN_COSINE, _MIN_STANDING_OUT = 3, 0.4, 0.33
_ROWS_AT_ONCE = 256
_SHORTLIST, _SHORTLIST_RATIO = 200, 1000
_WORD_DIMENSIONS = 384


# The older entry, the newer, and how that bears on the older.
RelatedPair = tuple[Entry, Entry, Relation]


class Points(NamedTuple):
    vectors: Floats
    by_meaning: list[bool]  # False where the words stand in for a sentence vector.
    terms: list[str]


def points(cache: Cache, numbers: list[int]) -> Points:
    """A vector for each entry, in the order given: the encoder's if it can read the entry, else one of its words."""
    encoder = cache.encoder.get()
    found = passages.openings(cache, numbers)
    by_meaning = [bool(encoder and blob and encoder.readable(terms) > READABLE) for terms, blob in found]
    blobs = [blob for (_, blob), read in zip(found, by_meaning, strict=True) if read and blob]
    blank = bytes(len(blobs[0]) if blobs else _WORD_DIMENSIONS)
    rows = [blob if read and blob else blank for (_, blob), read in zip(found, by_meaning, strict=True)]
    vectors = sentences(rows or [blank])[: len(rows)]
    for at in np.flatnonzero(np.logical_not(by_meaning)):
        for code in {zlib.crc32(term.encode()) for term in found[at][0].split()}:
            vectors[at, (code >> 1) % vectors.shape[1]] += 1 if code & 1 else -1
        vectors[at] = unit(vectors[at])
    return Points(vectors, by_meaning, [terms for terms, _ in found])


def look_for_pairs(cache: Cache) -> None:
    encoder = cache.encoder.get()
    method = encoder.name if encoder else "words"
    with pairs.reading(cache):
        # Twins are looked at once, or they would be all of each other's neighbours.
        texts = pairs.texts(cache, method, MAX_COMPARED_CHARS)
        projects = defaultdict(list)
        for text in texts:
            projects[project_of(text.topic)].append(text)
        found = [pair for group in projects.values() for pair in _pairs_in(cache, group)]
    if unseen := [text.id for text in texts if not text.compared]:
        pairs.remember(cache, method, unseen, found)


def _pairs_in(cache: Cache, texts: list[pairs.Text]) -> Iterator[pairs.Pair]:
    seen = [text.entry for text in texts if text.compared]
    unseen = [text.entry for text in texts if not text.compared]
    if not unseen:
        return
    if len(unseen) * _SHORTLIST_RATIO < len(seen):
        seen = _shortlist(cache, seen, unseen)
    numbers, done = seen + unseen, len(seen)
    vectors, by_meaning, terms = points(cache, numbers)
    for start in range(done, len(numbers), _ROWS_AT_ONCE):
        # Each entry meets those before it, so every pair is met once.
        end = min(start + _ROWS_AT_ONCE, len(numbers))
        cosines = vectors[start:end] @ vectors[:end].T
        cosines[:, start:][np.triu_indices(end - start)] = -1
        close = []
        for row, closest in enumerate(_take_nearest(cosines), start):
            for other, cosine in closest[:_NEAREST]:
                if cosine >= _MIN_COSINE:
                    others = [value for at, value in closest if at != other]
                    stands_out = standing_out(cosine, others) if by_meaning[row] and by_meaning[other] else None
                    if stands_out is None or stands_out >= _MIN_STANDING_OUT or _share_half(terms[row], terms[other]):
                        close.append((numbers[other], numbers[row], stands_out))
        wanted = {no for pair in close for no in pair[:2]}
        entries = cache.numbered(wanted)
        for a, b, similarity in close:
            old, new = in_order(entries[a], entries[b])
            # By text alone, since entries move and the result is kept.
            if suspect(old.text, new.text, similarity):
                yield min(old.text_id, new.text_id), max(old.text_id, new.text_id), similarity


def _shortlist(cache: Cache, seen: list[int], unseen: list[int]) -> list[int]:
    """The old entries near any of a few new ones. Searching for these is quicker than loading every vector."""
    vectors, by_meaning, _ = points(cache, unseen)
    if not all(by_meaning):
        return seen
    return sorted(entries_near(cache, vectors, _SHORTLIST, seen))


def _share_half(first: str, second: str) -> bool:
    """A pair that does not stand out by meaning can still be related by its form, but only with words in common."""
    a, b = set(first.split()), set(second.split())
    return len(a & b) * 2 >= min(len(a), len(b))


def _take_nearest(cosines: Floats) -> list[list[tuple[int, float]]]:
    """Each row's highest columns and their values. A few passes are quicker than sorting the rows."""
    rows, found = np.arange(len(cosines)), []
    for _ in range(_NEAREST + 1):
        columns = cosines.argmax(axis=1)
        found.append(zip(columns.tolist(), cosines[rows, columns].tolist(), strict=True))
        cosines[rows, columns] = -1
    return [list(row) for row in zip(*found, strict=True)]


def related_pairs(cache: Cache) -> list[RelatedPair]:
    """Each (older, newer) pair of live entries that bear on each other."""
    look_for_pairs(cache)
    stored = pairs.remembered(cache)
    copies = defaultdict(list)
    for entry in cache.with_text_ids(id for pair in stored for id in pair[:2]):
        copies[entry.text_id].append(entry)
    added = history.order_of_adds(cache.store) if stored else {}
    found = []
    for a, b, cosine in stored:
        for pair in _worth_comparing(copies[a], copies[b]):
            old, new = in_order(*pair)
            if old.tags.as_of == new.tags.as_of and added.get(old.text_id, 0) > added.get(new.text_id, 0):
                old, new = new, old
            if relation := compare(old, new, cosine):
                found.append((old, new, relation))
    return found


def _worth_comparing(first: list[Entry], second: list[Entry]) -> list[tuple[Entry, Entry]]:
    """Of two texts' copies, the latest of each in every place that has both. With no such place, a few of each."""
    here, there = _latest_by_place(first), _latest_by_place(second)
    together = [(entry, there[place]) for place, entry in here.items() if place in there]
    return together or list(product(first[:_NEAREST], second[:_NEAREST]))


def _latest_by_place(copies: list[Entry]) -> dict[Place, Entry]:
    return {entry.place: entry for entry in sorted(copies, key=lambda entry: entry.tags.as_of or date.min)}
