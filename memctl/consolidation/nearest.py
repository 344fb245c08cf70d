"""Finds the nearest of many vectors, in a time that grows only with their number.

Up to a size, all are compared. Beyond it, each joins a few clusters and meets only their other members.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from memctl.encoder.model import Floats, unit

# Vectors of any length, in a quarter of the memory that floats take.
Rows = NDArray[np.int8]
Places = NDArray[np.intp]

_MOST_IN_A_GROUP = 10_000
_ROWS_PER_CLUSTER, _CLUSTERS_PER_ROW = 300, 4
_SAMPLE_PER_CLUSTER, _CLUSTERING_STEPS = 30, 2
_ROWS_AT_ONCE = 256


def as_unit(rows: Rows) -> Floats:
    return unit(rows.astype(np.float32))


def nearest_before(rows: Rows, start: int, count: int, together: Iterable[Sequence[int]]) -> tuple[Places, Floats]:
    """For each row, the `count` nearest that come before it, and their cosines, the highest first.

    Rows before `start` get none, and a cosine of -1 means none.
    The rows of each list in `together` always meet, unless it is too long for that.
    """
    places, cosines = np.zeros((len(rows), count), np.intp), np.full((len(rows), count), -1, np.float32)
    for group in _groups(rows, together):
        for asked, others, found in _blocks(rows, group, start):
            places[asked], cosines[asked] = _highest(found, others, places[asked], cosines[asked])
    return places, cosines


def _groups(rows: Rows, together: Iterable[Sequence[int]]) -> Iterator[Places]:
    if len(rows) <= _MOST_IN_A_GROUP:
        yield np.arange(len(rows))
        return
    for cluster in _clusters(rows):
        for at in range(0, len(cluster), _MOST_IN_A_GROUP):
            yield cluster[at : at + _MOST_IN_A_GROUP]
    yield from (np.array(group) for group in together if len(group) <= _MOST_IN_A_GROUP)


def _clusters(rows: Rows) -> list[Places]:
    """By k-means on a sample, without what all rows have in common."""
    sample = as_unit(rows[:: _ROWS_PER_CLUSTER // _SAMPLE_PER_CLUSTER])
    common = sample.mean(axis=0)
    sample -= common
    centres = unit(sample[::_SAMPLE_PER_CLUSTER])
    for _ in range(_CLUSTERING_STEPS):
        homes = (sample @ centres.T).argmax(axis=1)
        centres = unit(np.array([sample[homes == at].sum(axis=0) for at in range(len(centres))]))
    joined = np.empty((len(rows), _CLUSTERS_PER_ROW), np.int32)
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(at, at + _ROWS_AT_ONCE)
        likeness = (as_unit(rows[block]) - common) @ centres.T
        joined[block] = np.argpartition(likeness, -_CLUSTERS_PER_ROW)[:, -_CLUSTERS_PER_ROW:]
    return [np.flatnonzero(joined == at) // _CLUSTERS_PER_ROW for at in range(len(centres))]


def _blocks(rows: Rows, group: Places, start: int) -> Iterator[tuple[Places, Places, Floats]]:
    """Some of the group, those before them, and the cosines between the two. So every pair is met once."""
    if group[-1] < start:
        return
    vectors = as_unit(rows[group])
    for first in range(int(np.searchsorted(group, start)), len(group), _ROWS_AT_ONCE):
        end = min(first + _ROWS_AT_ONCE, len(group))
        cosines = vectors[first:end] @ vectors[:end].T
        cosines[:, first:][~np.tri(end - first, k=-1, dtype=bool)] = -1
        yield group[first:end], group[:end], cosines


def _highest(cosines: Floats, columns: Places, known: Places, known_cosines: Floats) -> tuple[Places, Floats]:
    """Each row's best of these columns and of those already known. A few passes are quicker than sorting the rows."""
    rows, count = np.arange(len(cosines)), known.shape[1]
    places, values = [*known.T], [*known_cosines.T]
    for _ in range(count):
        best = cosines.argmax(axis=1)
        is_known = ((known == columns[best, None]) & (known_cosines > -1)).any(axis=1)
        places.append(columns[best])
        values.append(np.where(is_known, -1, cosines[rows, best]))
        cosines[rows, best] = -1
    order = np.argsort(-np.array(values), axis=0, kind="stable")[:count]
    return np.array(places)[order, rows].T, np.array(values)[order, rows].T
