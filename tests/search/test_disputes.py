"""What the records of review and of decisions do to matches."""

import pytest

from memctl.store.records import DECISIONS, OVERRIDES, REVIEW, Kind, render_records
from tests.helpers import ago, texts, write, write_topic

OLDER, NEWER = "The ferry leaves at dawn", "Tickets for the ferry are sold on board"


@pytest.fixture
def keys(memory, store):
    write_topic(store, "ferry", f"{OLDER} [{ago(9)}]", f"{NEWER} [{ago(2)}]")
    return [entry.key for entry in memory.entries()]


@pytest.mark.parametrize(
    ("kind", "disputed"), [(Kind.CONTRADICTION, True), (Kind.DOUBT, False), (Kind.DUPLICATE, False)]
)
def test_only_a_contradiction_marks_its_two_sides(memory, store, keys, kind, disputed):
    write(store / REVIEW, render_records([(kind, "a reason", *keys)]))
    assert ["disputed by" in match.warning for match in memory.retrieve("ferry")] == [disputed, disputed]


def test_a_record_that_was_cut_short_by_hand_hides_nothing(memory, store, keys):
    write(store / DECISIONS, render_records([(OVERRIDES, keys[0])]))
    assert sorted(texts(memory.retrieve("ferry"))) == [OLDER, NEWER]
