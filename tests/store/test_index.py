import re
from itertools import pairwise

import pytest

from memctl.store.index import build_index
from tests.helpers import (
    is_clean,
    texts,
    write,
    write_topic,
)


@pytest.mark.parametrize(
    ("count", "summary"),
    [(1, "x"), (90, "設定" * 150), (198, "a, b"), (199, "a, b"), (3000, "words, " * 40), (40_000, "設定" * 150)],
    ids=lambda value: str(value)[:5],
)
def test_every_page_is_capped_and_every_topic_reachable(count, summary):
    names = [f"topic-{number}" for number in range(count)]
    pages = build_index([(name, name, summary) for name in names], pairwise(names))
    reached, waiting = set(), ["MEMORY.md"]
    while waiting:
        page = pages[waiting.pop()]
        assert page.count("\n") <= 200 and len(page.encode()) <= 25_000
        waiting += re.findall(r"→ (indexes/\S+)", page)
        reached |= set(re.findall(r"→ topics/(\S+)\.md", page))
    assert reached == set(names)
    assert (len(pages) == 1) == (count <= 198)


def test_a_full_index_never_costs_a_fact(memory, store):
    for number in range(210):
        write_topic(store, f"subject-{number}", f"Shelf {number} holds jars")
    memory.add("Staging uses port 8443", "staging")
    assert (store / "MEMORY.md").read_text().count("\n") <= 200
    assert "topics/staging.md" in "".join(path.read_text() for path in (store / "indexes").iterdir())
    assert memory.retrieve("staging port")[0].text == "Staging uses port 8443"


def test_a_line_says_what_the_topic_holds(memory, store):
    for fact in ("Prefers PostgreSQL for new projects", "Old work goes in Inactive/ folders", "Indents with tabs"):
        memory.add(fact, "workspace")
    [line] = [line for line in (store / "MEMORY.md").read_text().splitlines() if "workspace" in line]
    assert all(word in line for word in ("PostgreSQL", "Inactive/", "Indents")) and len(line) <= 150


def test_text_written_into_the_index_moves_to_a_topic(memory, store):
    memory.add("Uses uv", "tools")
    notes = "\n## Deploys\n- Never on Fridays\n- Runbook is at → topics/runbook.md\n"
    write(store / "MEMORY.md", (store / "MEMORY.md").read_text() + notes)
    memory.add("Kai leads Orion", "people")
    assert texts(memory.entries("inbox")) == ["Never on Fridays", "Runbook is at → topics/runbook.md"]
    assert memory.entries("inbox")[0].headings == ("Deploys",) and is_clean(store)


@pytest.mark.parametrize("then", ["forget", "consolidate"])
def test_a_note_in_the_index_is_an_entry_at_once(memory, store, then):
    memory.add("Uses uv", "tools")
    write(store / "MEMORY.md", (store / "MEMORY.md").read_text() + "- Deploys are frozen on Fridays\n")
    [match] = memory.retrieve("when are deploys frozen?")
    assert (match.path, match.line) == ("MEMORY.md", 4) and "Fridays" in memory.context("Can I deploy on a Friday?")
    assert [change.kind for change in memory.consolidate(dry_run=True).changes] == ["moved"]
    assert memory.show(match.id)[0].path == "MEMORY.md" and not memory.doctor()
    memory.forget(match.id) if then == "forget" else memory.consolidate()
    assert [entry.id for entry in memory.entries("inbox", archived=then == "forget")] == [match.id]
    assert len(memory.entries()) == (1 if then == "forget" else 2) and is_clean(store)


def test_a_reworded_line_stays_in_its_project(memory, store):
    memory.add("We are buying Initech", "acme/plans")
    write(store / "MEMORY.md", (store / "MEMORY.md").read_text().replace("- Plans", "- Big plans"))
    memory.add("Uses uv", "tools")
    assert "Initech" in memory.entries("acme/inbox")[0].text and "Initech" not in memory.context()


def test_an_ending_in_capitals_is_no_note_in_the_index(memory, store):
    write(store / "topics" / "Up.MD", "- Use pnpm\n")
    for fact in ("Kai plays the oboe", "The ferry is late"):
        memory.add(fact, "other")
    assert len(memory.entries()) == 3
