import numpy as np
import pytest

from memctl.consolidation import nearest
from memctl.consolidation.nearest import as_unit, nearest_before


def random_rows(count, seed=1):
    return np.random.default_rng(seed).integers(-60, 60, (count, 48), np.int8)


@pytest.fixture
def small_groups(monkeypatch):
    monkeypatch.setattr(nearest, "_MOST_IN_A_GROUP", 1500)


@pytest.mark.parametrize("start", [0, 300])
def test_few_rows_get_exactly_their_nearest(start):
    rows = random_rows(600)
    places, cosines = nearest_before(rows, start, 4, [])
    every = as_unit(rows) @ as_unit(rows).T
    for at in range(start, len(rows)):
        assert places[at][cosines[at] > -1].tolist() == np.argsort(-every[at, :at])[:4].tolist()
    assert (cosines[:start] == -1).all()


@pytest.mark.usefixtures("small_groups")
def test_among_many_rows_each_finds_its_likeness_once():
    first = random_rows(3000)
    places, cosines = nearest_before(np.concatenate([first, first + random_rows(3000, seed=2) // 3]), 3000, 4, [])
    assert np.mean(places[3000:, 0] == np.arange(3000)) > 0.99
    assert all(len(set(row)) == 4 for row in places[3000:].tolist()) and (np.diff(cosines) <= 0).all()


@pytest.mark.usefixtures("small_groups")
def test_rows_that_belong_together_always_meet():
    rows = random_rows(6000)
    true = (as_unit(rows[5900:]) @ as_unit(rows[:5900]).T).argmax(axis=1)
    together = [[int(other), at] for at, other in enumerate(true, 5900)]
    assert (nearest_before(rows, 5900, 4, together)[0][5900:] == true[:, None]).any(axis=1).all()
    assert not (nearest_before(rows, 5900, 4, [])[0][5900:] == true[:, None]).any(axis=1).all()


@pytest.mark.usefixtures("small_groups")
@pytest.mark.parametrize("value", [0, 5])
def test_rows_that_are_all_alike_are_compared_in_bounded_groups(value):
    rows = np.full((4000, 48), value, np.int8)
    assert max(map(len, nearest._groups(rows, []))) == 1500
    assert np.median(nearest_before(rows, 0, 4, [])[1]) == pytest.approx(min(value, 1))
