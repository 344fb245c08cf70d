import random
from itertools import count, permutations

import pytest

from memctl.store.merge.one_file import merge_file
from memctl.store.merge.trees import entries_of, merge_trees
from memctl.store.topic import Topic


def page(facts):
    return "# T\n\n" + "".join(f"- {fact}\n" if fact[0] != "#" else f"\n{fact}\n\n" for fact in facts)


def changed(rng, facts, side):
    kept = [fact for fact in facts if fact[0] == "#" or rng.random() < 0.8]
    for number in range(rng.randint(0, 3)):
        kept.insert(rng.randint(0, len(kept)), f"{side} fact {number}\n  second line")
    if rng.random() < 0.3:
        kept.insert(0, "added by both")
    if kept and rng.random() < 0.3:
        kept.append(kept.pop(rng.randrange(len(kept))))
    return kept


@pytest.mark.parametrize("seed", range(4))
def test_adds_are_kept_once_and_removals_hold(seed):
    rng = random.Random(seed)
    for _ in range(150):
        base = [f"fact {n}" if rng.random() < 0.85 else f"## Part {n}" for n in range(rng.randint(0, 8))]
        sides = [page(facts) for facts in (base, changed(rng, base, "our"), changed(rng, base, "their"))]
        was, ours, theirs = ({entry.text for entry in Topic("", text).entries} for text in sides)
        merged = [entry.text for entry in Topic("", merge_file("topics/t.md", *sides)).entries]
        assert set(merged) == (ours & theirs) | ((ours | theirs) - was), sides
        assert all(merged.count(text) == 1 for text in merged if text != "added by both"), sides


def test_tags_from_both_sides_are_kept():
    merged = merge_file(
        "topics/t.md", page(["a [2026-01-01]"]), page(["a [2026-01-01] [pinned]"]), page(["a [2026-03-01]"])
    )
    assert merged == page(["a [2026-03-01] [pinned]"])


def test_both_sides_can_start_the_same_file():
    assert merge_file("topics/t.md", "", page(["a"]), page(["b"])) == page(["b", "a"])


def test_yaml_items_are_not_interleaved():
    item = "  - query: {}\n    expected_topics: [same]\n".format
    merged = merge_file("t.yaml", "tests:\n", "tests:\n" + item("a"), "tests:\n" + item("b"))
    assert merged == "tests:\n" + item("b") + item("a")


@pytest.mark.parametrize(
    ("ours", "theirs", "wanted"),
    [
        pytest.param({"a": [], "b": ["x"]}, {"a": ["x edited"]}, ["x edited"], id="moved and edited"),
        pytest.param({"a": [], "b": ["x"]}, {"a": []}, [], id="moved and removed"),
        pytest.param({"a": [], "b": ["x"]}, {"a": [], "c": ["x"]}, ["x"], id="moved by both"),
        pytest.param({}, {"a": ["x", "y"]}, ["y"], id="topic deleted and added to"),
    ],
)
def test_entries_are_followed_across_topics(ours, theirs, wanted):
    trees = [{f"topics/{name}.md": page(facts) for name, facts in t.items()} for t in ({"a": ["x"]}, ours, theirs)]
    assert [entry.text for entry in entries_of(merge_trees(*trees).result)] == wanted


@pytest.mark.parametrize(
    ("first", "second", "headings"),
    [
        ("# T\n\n- Tea\n\n## Staging\n\n- Port\n\n## New\n\n- Other\n", None, ("Staging",)),
        ("# T\n\n- Tea\n", None, ("Staging",)),
        ("# T\n\n- Tea\n\n## Sandbox\n\n- Port\n", None, ("Sandbox",)),
        (
            "# T\n\n- Tea\n\n## Cups\n\n- Mug\n\n## Staging\n\n- Port\n",
            "# T\n\n- Tea\n- Added\n\n## Staging\n\n- Port\n",
            (),
        ),
    ],
)
def test_a_new_entry_stays_under_its_heading(first, second, headings):
    base = "# T\n\n- Tea\n\n## Staging\n\n- Port\n"
    for sides in permutations((first, second or base + "- Added\n")):
        merged = Topic("t", merge_file("topics/t.md", base, *sides))
        assert [entry.headings for entry in merged.entries if entry.text == "Added"] == [headings]


def test_lists_that_both_sides_appended_stay_as_typed():
    base, lists = "# T\n\n- Seed\n", ("\nNever:\n- Drop it\n", "\nAlways:\n- Back up\n")
    assert merge_file("topics/t.md", base, base + lists[0], base + lists[1]) == base + lists[1] + lists[0]


@pytest.mark.parametrize("seed", range(4))
def test_any_two_hand_edits_merge_and_new_entries_keep_their_context(seed):
    rng, numbers = random.Random(seed), count()
    forms = ["# Top {}\n", "## Part {}\n", "### Deep {}\n", "## Same\n", "- Item {}\n", "* Star {}\n", "Words {}.\n"]
    forms += ["Lead {}:\n- Led {}\n", "```\ncode {}\n```\n", "| a {} |\n|---|\n", "---\n"]

    def blocks(most):
        return [rng.choice(forms).format(next(numbers), next(numbers)) for _ in range(rng.randint(0, most))]

    def edited(base):
        at = rng.randint(0, len(base))
        return "\n".join([f"# Title {rng.randint(0, 1)}\n", *base[:at], *blocks(3), *base[at:], *blocks(2)])

    for _ in range(150):
        base = blocks(5)
        sides = edited(base), edited(base)
        merged = Topic("t", merge_file("topics/t.md", "\n".join(["# Title 0\n", *base]) if base else "", *sides))
        found = {entry.text: entry.context for entry in merged.entries}
        assert len(found) == len(merged.entries)
        assert found.keys() == {entry.text for side in sides for entry in Topic("t", side).entries}
        if not base:
            assert found == {entry.text: entry.context for side in sides for entry in Topic("t", side).entries}


def test_yaml_items_that_end_alike_keep_their_own_ends():
    item = "- {{query: {},\n expected_topics: [same]}}\n".format
    assert merge_file("t.yaml", item("a") + item("b"), item("a"), item("b") + item("c")) == item("c")
    assert merge_file("t.yaml", item("a"), item("b"), item("a") + item("c")) == item("b") + item("c")


def test_records_merge_as_sets():
    assert merge_file("r.jsonl", "a\nb\nc\n", "b\nc\nx\nz\n", "a\nc\ny\nz\n") == "c\nx\ny\nz\n"


def test_the_index_merges_by_topic():
    def index(*summaries):
        rows = [f"- [T](topics/{text[0]}.md) — {text}\n  see-also: [{text}](topics/z.md)\n" for text in summaries]
        return "# Memory Index\n\n" + "".join(rows)

    merged = merge_file("MEMORY.md", index("a", "b", "c"), index("a 2", "b", "x"), index("a", "b 2", "c", "y"))
    assert merged == index("a 2", "b 2", "x", "y")


def test_what_both_sides_added_gets_the_stronger_tags():
    merged = merge_file("topics/t.md", page([]), page(["a [priority:3] [keys:x]"]), page(["a [priority:8] [keys:y]"]))
    assert merged == page(["a [priority:8] [keys:x, y]"])


@pytest.mark.parametrize("new_home", ["a", "z"])
def test_a_move_on_either_side_takes_the_other_sides_tags_along(new_home):
    base = {"topics/m.md": page(["x"])}
    for sides in permutations(({f"topics/{new_home}.md": page(["x"])}, {"topics/m.md": page(["x [pinned]"])})):
        [entry] = entries_of(merge_trees(base, *sides).result)
        assert (entry.topic, entry.tags.pinned) == (new_home, True)
