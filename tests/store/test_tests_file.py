import random
import subprocess
import sys

import pytest

from memctl import MemctlError
from memctl.store.tests_file import RetrievalTest, parse_tests, with_tests, with_topics_renamed, without_tests
from tests.helpers import ROOT

FILE = """\
# Mine
tests:
  # About ports
  - query: which port?  # asked daily
    expected_topics: [staging, 'hosts']

  # About people
  - Query: "who leads?"
    expected-topics:
      - people
    expected_keywords: [no, 3.10]
  # About tools
  - query: >
      which
      tool?
    expected_topics: tools
owner: Kai
"""
LAYOUTS = {
    "plain": FILE,
    "windows": "\ufeff" + FILE.replace("\n", "\r\n"),
    "dashes": f"# Above\n---\n{FILE}",
    "no indent": FILE.replace("\n  ", "\n"),
    "bare list": FILE.replace("tests:\n", "").replace("owner: Kai\n", "").replace("\n  ", "\n"),
}
TEMPLATE = (ROOT / "store-template/.meta/retrieval-test.yaml").read_text()
NEW = RetrievalTest("why: 設定?", ("x",), ("yes", "1"))


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_an_edit_keeps_the_comments_and_the_other_tests(text):
    tests = parse_tests(text)
    assert tests[1] == ("who leads?", ("people",), ("no", "3.10"))
    for gone in tests:
        shorter = without_tests(text, [gone])
        assert parse_tests(shorter) == [test for test in tests if test != gone] and shorter.count("# About") == 3
    longer = with_tests(text, [NEW, tests[0]])
    assert parse_tests(longer) == [*tests, NEW] and longer.count("#") == text.count("#")
    assert longer.count("\r") in (0, longer.count("\n")) and "[staging, 'hosts']" in longer
    renames = {(test.query, test.topics[0]): f"new-{at}" for at, test in enumerate(tests)}
    renamed = with_topics_renamed(text, renames)
    assert [test.topics for test in parse_tests(renamed)] == [("new-0", "hosts"), ("new-1",), ("new-2",)]
    assert renamed.count("#") == text.count("#")


@pytest.mark.parametrize("text", ["", "# Mine", "tests: []", "Tests:\n# Mine\n", TEMPLATE])
def test_the_first_test_is_added_and_taken_out(text):
    longer = with_tests(text, [NEW])
    assert parse_tests(longer) == [NEW] and longer.count("#") == text.count("#")
    assert parse_tests(without_tests(longer, [NEW])) == []


def test_a_list_on_one_line():
    text = "tests: [{query: a, expected_topics: b}, {query: c, expected_topics: d}]"
    assert parse_tests(without_tests(with_tests(text, [NEW]), parse_tests(text)[:1])) == [("c", ("d",), ()), NEW]


def test_a_repeated_key_is_named():
    with pytest.raises(MemctlError, match="duplicate key"):
        with_tests("tests:\n- query: a\n  query: b\n  expected_topics: c\n", [NEW])


def test_any_text_reads_back():
    rng = random.Random(1)
    words = ["".join(rng.choices("a 設😀\n\t\"'\\#:-[]{},&*!|>%\x85\u2028", k=rng.randint(1, 9))) for _ in range(90)]
    tests = list(dict.fromkeys(RetrievalTest(word, keywords=(word,)) for word in words))
    text = with_tests(FILE, tests)
    assert parse_tests(text)[3:] == tests and without_tests(text, tests) == with_topics_renamed(FILE, {})


def test_reading_does_not_load_the_editor():
    code = "import sys, memctl.store.tests_file as t; t.parse_tests('tests:'); sys.exit('ruamel.yaml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
