import pytest

from memctl.store.entry import Entry
from memctl.store.tags import Tags
from memctl.text.repeats import is_repeat
from tests.helpers import ago


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Use uv for installs", "use uv  for\ninstalls.", True),
        ("Don't squash", "don't squash", True),
        ("First, run `make`.", "first, run `make`", True),
        ("I review on Mondays", "i review on Mondays", True),
        ("The cafe\u0301 is open", "The café is open", True),
        ("先运行测试。", "先运行测试", True),
        ("Ben is on call", "Jen is on call", False),
        ("Config", "config", False),
        ("UserId is a string", "userId is a string", False),
        ("AB tests run weekly", "aB tests run weekly", False),
        ("Config.yaml holds it", "config.yaml holds it", False),
        ("Use UV", "Use uv", False),
        ("Run go test ./...", "Run go test ./..", False),
        ("Split on `a  b` first", "Split on `a b` first", False),
        ("Split on `a` first", "Split  on `b` first", False),
        ("Run:\n  make", "Run:\n    make", False),
    ],
)
def test_only_what_never_changes_the_meaning_is_forgiven(first, second, same):
    assert is_repeat(Entry(first), Entry(second)) == is_repeat(Entry(second), Entry(first)) == same


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({}, True),
        ({"tags": Tags()}, True),
        ({"tags": Tags(ago(2))}, False),
        ({"topic": "bob"}, False),
        ({"headings": ("As a child",)}, False),
    ],
)
def test_another_place_or_date_makes_another_fact(change, same):
    entry = Entry("Allergic to peanuts", Tags(ago(1)), "alice")
    assert is_repeat(entry, entry._replace(**change)) == is_repeat(entry._replace(**change), entry) == same
