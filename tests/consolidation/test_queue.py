import pytest

from memctl.store.records import REVIEW
from tests.helpers import ago, unrelated_facts, write, write_topic


@pytest.fixture
def small_queue(monkeypatch):
    monkeypatch.setattr("memctl.consolidation.queue.MOST_OF_A_KIND", 2)


def first_texts(items):
    return [item.entries[0].text for item in items]


def test_the_most_harmful_come_first_and_the_rest_come_later(memory, store, small_queue):
    tags = [f"[temporal:{ago(90)}]", f"[temporal:{ago(70)}]", f"[temporal:{ago(99)}] [priority:9]"]
    facts = unrelated_facts(120)[::13]
    lines = [f"{fact} {tag}" for fact, tag in zip(facts, [*tags, f"[temporal:{ago(150)}] [pinned]"], strict=False)]
    write_topic(store, "things", *lines)
    write_topic(store, "inbox", "Zork")
    write_topic(store, "auth", "We use Clerk for auth", "We use Auth0 for auth")
    memory.consolidate()
    assert first_texts(memory.review()) == ["We use Clerk for auth", facts[3], facts[2], "Zork"]
    assert memory.review(limit=3) == memory.review()[:3] and memory.consolidate().commit is None
    memory.resolve([{"id": item.id, "verdict": "still-true"} for item in memory.review()[1:3]])
    memory.consolidate()
    assert first_texts(memory.review())[1:3] == [facts[1], facts[0]]


def test_a_question_that_no_run_would_raise_again_is_never_dropped(memory, store, small_queue):
    write_topic(store, "things", *unrelated_facts(120)[::13])
    entries = memory.entries()
    rows = [f'["edited", "two machines", "{entries[at].key}", "{entries[at + 1].key}"]\n' for at in (0, 2, 4)]
    write(store / REVIEW, "".join(rows))
    assert memory.consolidate().open_items == 3


def test_reading_the_first_items_looks_up_no_later_kind(memory, store, monkeypatch):
    write_topic(store, "auth", "We use Clerk for auth", "We use Auth0 for auth")
    write_topic(store, "inbox", *unrelated_facts(120)[::13])
    memory.consolidate()
    topics, keys = memory.workspace.caches.topics, []
    named = topics.named
    monkeypatch.setattr(topics, "named", lambda wanted: keys.extend(wanted) or named(keys))
    assert len(memory.review(limit=1)) == 1 and len(keys) == 2


def test_imports_fill_only_the_room_that_is_left(memory, tmp_path, small_queue):
    def conflicts(*things):
        lines = [f"- The {thing} listens on port {port}\n" for thing in things for port in (8080, 9090)]
        write(tmp_path / f"{things[0]}.md", "".join(lines))
        return memory.import_(tmp_path / f"{things[0]}.md").to_review

    assert [conflicts("proxy"), conflicts("mail relay", "wiki server", "build agent")] == [1, 1]
    memory.resolve([{"id": item.id, "verdict": "keep-both"} for item in memory.review()])
    assert memory.consolidate().open_items == 2
