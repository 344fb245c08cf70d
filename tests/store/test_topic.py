import random
from datetime import date

import pytest

from memctl.store.entry import Entry, clean_text
from memctl.store.tags import Tags, make_tags, split_tags
from memctl.store.topic import Topic

DATED = Tags(date=date(2026, 1, 15), persistent=True)
FRAGMENTS = [
    *("# Title", "## Section", "### Deep", "", "", "", "- item", "* star [pinned]", "+ plus", "  - child", "• dot"),
    *("1. first", "2. second", "plain words", "Lead in:", "| a | b |", "|---|---|", "```", "~~~py", "> quote", "---"),
    *("<!-- note -->", "<div>", "[ref]: http://example.com", "    code", "\ttab", "summary: x", "===", "日本語 🙂"),
    *(
        "ends [2026-01-01]",
        "[pinned]",
        "back\\",
        "trailing  ",
        "a\u2028b",
        "x\x0cy",
        "[keys:a]b",
        "-",
        "[expires:no]",
        "<!-- -->",
    ),
]


def some_text(rng, most):
    return "\n".join(rng.choices(FRAGMENTS, k=rng.randint(1, most)))


@pytest.mark.parametrize("seed", range(8))
def test_any_text_reads_back_and_removing_it_restores_any_file(seed):
    rng = random.Random(seed)
    for _ in range(250):
        start = rng.choice(["", "\ufeff"]) + rng.choice(["", "---\nsummary: s\n---\n"]) + rng.choice(["", "# T\n\n"])
        before = (start + some_text(rng, 12) + rng.choice(["", "\n"])).replace("\n", rng.choice(["\n", "\r\n"]))
        given = some_text(rng, 4)
        text = clean_text(given if given.strip() else "new")
        topic = Topic("t", before)
        grown = topic.appended([Entry(text, DATED)])
        [added] = [entry for entry in grown.entries if entry.tags == DATED]
        assert (added.text, added.context) == (text, ())
        assert [e.text for e in grown.entries if e is not added] == [e.text for e in topic.entries]
        assert grown.replaced({added.line: None}).text == before, (before, text)
        assert [entry.text for entry in Topic("t", "# T\n\n").appended([Entry(text)]).entries] == [text]


@pytest.mark.parametrize("seed", range(4))
def test_changing_any_entry_leaves_the_others(seed):
    rng = random.Random(seed)
    for _ in range(250):
        topic = Topic("t", some_text(rng, 14) + "\n")
        if topic.entries:
            chosen = rng.choice(topic.entries)
            others = [entry.text for entry in topic.entries if entry is not chosen]
            assert [entry.text for entry in topic.replaced({chosen.line: None}).entries] == others
            pinned = topic.replaced({chosen.line: chosen.retagged(pinned=True)})
            assert pinned.entries[topic.entries.index(chosen)].tags == chosen.tags._replace(pinned=True)


def test_an_entry_is_a_block_under_its_headings():
    text = (
        "# Notes\n\nIntro text\nwraps.\n\n## Deploy\n\n- Parent [pinned]\n  more\n  - child\n\n1. build\n2. ship\n\n"
        "### Ports\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\n# no heading\n- no item\n```\n\n<!-- aside -->\n"
    )
    assert [(e.line, e.headings, e.text) for e in Topic("t", text).entries] == [
        (3, (), "Intro text\nwraps."),
        (8, ("Deploy",), "Parent\nmore\n- child"),
        (12, ("Deploy",), "1. build\n2. ship"),
        (17, ("Deploy", "Ports"), "| a | b |\n|---|---|\n| 1 | 2 |"),
        (21, ("Deploy", "Ports"), "```\n# no heading\n- no item\n```"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# T\r\n\r\n- Uses uv [2026-01-15] [pinned]\r\n",
        "* Uses uv [2026/01/15] [PINNED]",
        "• Uses uv [15 Jan 2026][Pinned]  \n\n\n",
        "#\xa0T\n-\xa0Uses uv\xa0[2026-01-15] [pinned]",
        "1. Uses uv [January 15, 2026] [ pinned ]\n",
        "---\ndescription: Rule: lint first\n---\n+ Uses uv [15.01.2026] [pinned]\n-\n",
        "Uses uv [pinned] [2026-01-15T09:30:00Z]\r",
    ],
)
def test_files_as_people_type_them(text):
    [entry] = Topic("t", text).entries
    assert (entry.text, entry.tags.to_json()) == ("Uses uv", {"date": "2026-01-15", "pinned": True})


@pytest.mark.parametrize(
    "bracket",
    [
        "[2026-03-01 14:00]",
        "[1 March 2026, 2:30 PM CET]",
        "[2026-03-01T14:00:05.120+02:00]",
        "[2026-03-01 14:00 UTC primary failed]",
        "[2026-11-03 14:00-15:30 Room 4B]",
        "[expires:2026-11-03 14:00 unless renewed]",
    ],
)
def test_a_rewrite_keeps_all_that_was_typed_in_brackets(bracket):
    topic = Topic("t", f"- Outage {bracket}\n")
    assert bracket in topic.replaced({1: topic.entries[0].retagged(pinned=True)}).text


@pytest.mark.parametrize(("tag", "cause"), [("[expires:2026-02-30]", "calendar"), ("[01/02/2026]", "day first")])
def test_a_bad_tag_is_named_and_survives_a_rewrite(tag, cause):
    topic = Topic("t", f"- Fact [pinned] {tag}\n")
    assert topic.entries[0].tags.pinned
    assert "topics/t.md:1" in topic.problems[0] and cause in topic.problems[0]
    assert tag in topic.replaced({1: topic.entries[0].retagged(priority=3)}).text


@pytest.mark.parametrize(
    "text",
    ["Use items[2026-01-01]", "See [the docs]", "A [[wikilink]]", "Quoted [by: Kai]", "Down [2026-03-01 14:00 again]"],
)
def test_other_brackets_are_text(text):
    assert split_tags(text) == (text, Tags())


def test_tag_values_stay_text():
    tags = make_tags({"keys": ["/[a-z]{1,2}/", "50%20"], "kind": "a] [pinned", "source": "x\ny"})
    assert tags.keys == ("/[a-z]{1,2}/", "50%20")
    assert split_tags(f"Fact {tags}") == ("Fact", tags)


def test_facts_between_rules_are_not_frontmatter():
    assert [entry.text for entry in Topic("t", "---\n- a fact\n---\n").entries] == ["a fact"]
    unclosed = Topic("t", "---\nsummary: x\n\n- a fact\n\n---\n")
    assert "a fact" in [entry.text for entry in unclosed.entries] and "no closing" in unclosed.problems[0]


def test_setting_a_header_key_keeps_the_others_as_typed():
    topic = Topic("t", "---\r\nodd:   'kept'\r\nsummary: old\r\n---\r\n- fact\r\n").with_header({"summary": "a: b"})
    assert topic.text == "---\r\nodd:   'kept'\r\nsummary: 'a: b'\r\n---\r\n- fact\r\n"


@pytest.mark.parametrize("marker", ["*", "+", "•", "12."])
def test_a_change_of_tags_keeps_the_bullet(marker):
    text = f"{marker} Stop it [2026-01-15]\n{marker} Wait [2026-01-15]\n{' ' * len(marker)} for a minute\n"
    topic = Topic("t", text)
    pinned = topic.replaced({2: topic.entries[1].retagged(pinned=True)})
    assert pinned.text == text.replace("]\n ", "] [pinned]\n ")


LED = "Never do these:\n- Drop it\n\nFreeze\n\n- Migrate\n\nNever run this:\n```\nreset\n```\n\n- Back up\n"


@pytest.mark.parametrize(("line", "pinned"), [(1, True), (4, True), (4, False)])
def test_a_change_to_a_paragraph_leaves_each_list_its_own_lead_in(line, pinned):
    topic = Topic("t", LED)
    [chosen] = [entry for entry in topic.entries if entry.line == line]
    changed = topic.replaced({line: chosen.retagged(pinned=True) if pinned else None})
    leads = {entry.text: entry.lead for entry in changed.entries if entry.lead}
    assert leads == {"Drop it": "Never do these:", "```\nreset\n```": "Never run this:"}


def test_a_text_reads_the_same_in_pieces(monkeypatch):
    rng = random.Random(7)
    texts = ["\n".join(rng.choices([*FRAGMENTS, "- a | b", "-|-"], k=30)) for _ in range(300)]
    texts.append("- first\n- a | b\n-|-\n- last\n")
    whole = [Topic("notes", text) for text in texts]
    for size in (1, 3):
        monkeypatch.setattr("memctl.store.markdown._LINES_AT_ONCE", size)
        for topic in whole:
            pieces = Topic("notes", topic.text)
            assert (pieces.entries, pieces.ends, pieces.sections) == (topic.entries, topic.ends, topic.sections)
