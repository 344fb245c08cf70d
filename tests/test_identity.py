"""The same words in another place are another fact, with an id of its own."""

import pytest

from memctl import MemctlError
from tests.helpers import ago, run, run_json, write, write_topic

TWINS = "# Ops\n\n## Staging\n\n- Port is 80\n\n## Production\n\n- Port is 80\n"


def placed(entries):
    return [(entry.topic, *entry.context, entry.text) for entry in entries]


def test_every_listed_id_names_one_entry(memory, store):
    write(store / "topics/ops.md", TWINS + "\nCanary:\n- Port is 80\n")
    write_topic(store, "diary", f"Port is 80 [{ago(9)}]", f"Port is 80 [{ago(2)}]", f"Port is 80 [{ago(2)}]")
    listed = run_json("list")["entries"]
    assert len({row["id"] for row in listed}) == 7
    for row in listed:
        assert [(entry.path, entry.line) for entry in memory.show(row["id"])] == [(row["path"], row["line"])]


def test_the_id_of_a_text_that_occurs_once_is_that_of_format_1(memory):
    assert memory.add("We bundle with webpack", "bundle").id == "bnrsh8xa"


@pytest.mark.parametrize("first", ["edit", "forget", "by hand"])
def test_an_id_whose_entry_has_changed_never_means_its_twin(memory, store, first):
    path = write(store / "topics/ops.md", TWINS)
    staging, production = memory.entries()
    if first == "by hand":
        write(path, TWINS.replace("80", "81", 1))
    else:
        run(first, staging.id, *(["Port is 81"] if first == "edit" else []))
    for command in (["forget"], ["pin"], ["edit", "Port is 82"], ["confirm"]):
        run(command[0], staging.id, *command[1:], status=1)
    assert memory.show(production.id)[0][:4] == production[:4]


def test_nor_does_an_id_from_before_the_twin_came(memory, store):
    first = memory.add("Allergic to peanuts", "alice").id
    write_topic(store, "bob", "Allergic to peanuts")
    memory.forget(memory.entries("alice")[0].id)
    with pytest.raises(MemctlError, match=memory.entries("bob")[0].id):
        memory.forget(first)
    assert placed([memory.restore(first)]) == [("alice", "Allergic to peanuts")]


def test_a_verdict_concerns_one_entry(memory, store):
    write(store / "topics/ops.md", TWINS + "- Port is 443\n")
    memory.consolidate()
    [item] = memory.review()
    memory.resolve([{"id": item.id, "verdict": "replaces"}])
    assert placed(memory.entries()) == [("ops", "Staging", "Port is 80"), ("ops", "Production", "Port is 443")]
