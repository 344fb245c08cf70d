import json

import pytest

from memctl import MemctlError, Memory
from tests.helpers import MEMCTL, ago, run, run_json, script, subjects, texts, unrelated_facts, write_topic

CLERK, AUTH0 = "We use Clerk for auth", "We use Auth0 for auth"
NEED, REQUIRED = "API tests need Redis 7", "Redis 7 is required for API tests"
VAGUE = "I think the config is somewhere in etc/app"


@pytest.fixture
def doubts(store):
    write_topic(store, "auth", f"{CLERK} [{ago(20)}]", f"{AUTH0} [{ago(10)}]")
    write_topic(store, "misc", f"{NEED} [{ago(20)}] [priority:9]", f"{REQUIRED} [{ago(10)}]", VAGUE)
    write_topic(store, "people", f"Noor is away [temporal:{ago(90)}]")
    write_topic(store, "things", *unrelated_facts(120)[::13])


def by_kind(memory):
    return {item.kind: item for item in memory.review()}


def test_both_sides_stay_and_the_newer_is_shown_first(memory, doubts):
    memory.consolidate()
    assert [item["kind"] for item in run_json("review")["items"]] == ["contradiction", "stale", "duplicate", "vague"]
    newer, older = memory.retrieve("do we use Clerk for auth?")
    assert (newer.text, newer.warning, older.text) == (AUTH0, f"disputed by {older.id}", CLERK)
    assert f"(disputed by {newer.id}) {CLERK}" in memory.context()


@pytest.mark.parametrize(
    ("kind", "verdict", "gone", "new"),
    [
        ("contradiction", ["replaces"], {CLERK}, set()),
        ("contradiction", ["keep both"], set(), set()),
        ("duplicate", ["same"], {NEED}, set()),
        ("duplicate", ["rewrite", "--text", "Start Redis 7 first"], {NEED, REQUIRED}, {"Start Redis 7 first"}),
        ("vague", ["drop"], {VAGUE}, set()),
        ("vague", ["still-true"], set(), set()),
        ("stale", ["still-true"], set(), set()),
    ],
)
def test_a_verdict_settles_an_item_for_good(memory, doubts, kind, verdict, gone, new):
    memory.consolidate()
    before = set(texts(memory.entries()))
    run("review", by_kind(memory)[kind].id, *verdict)
    memory.consolidate()
    assert set(texts(memory.entries())) == (before - gone) | new and kind not in by_kind(memory)
    assert set(texts(memory.entries(archived=True))) == gone
    assert any(entry.tags.priority == 9 for entry in memory.entries())


def test_a_batch_is_one_commit_or_none(memory, store, doubts):
    memory.consolidate()
    items, commits = by_kind(memory), len(subjects(store))
    older = items["contradiction"].entries[0]
    batch = [
        {"id": items["contradiction"].id, "verdict": "replaces", "keep": older.id},
        {"id": items["vague"].id, "verdict": "same"},
    ]
    assert "still-true" in run("review", "--batch", "-", stdin=json.dumps(batch), status=1).stderr
    assert len(memory.review()) == 4
    batch[1]["verdict"] = "drop"
    assert run_json("review", json.dumps(batch))["open"] == 2
    assert texts(memory.entries("auth")) == [CLERK] and len(subjects(store)) == commits + 1


@pytest.fixture
def judged(store, tmp_path, monkeypatch, doubts):
    """Consolidate with a model command that answers `answer(row)` for each row of the prompt."""

    def consolidate(answer="None", first="", **settings):
        body = f"{first}\nrows = json.loads(sys.stdin.read().split('\\n\\n')[-1])\n"
        body += f"print('Sure!', json.dumps([{answer} for row in rows]))"
        monkeypatch.setenv("MEMCTL_MODEL_COMMAND", script(tmp_path / "judge", body))
        for name, value in {"max_removed_share": 0.5, **settings}.items():
            monkeypatch.setenv(f"MEMCTL_{name.upper()}", str(value))
        return Memory(store).consolidate()

    return consolidate


def test_the_model_settles_what_it_is_offered(memory, store, judged):
    verdict = "{'contradiction': 'replaces', 'duplicate': 'same'}.get(row['kind'], 'still-true')"
    result = judged(
        f"{{'id': row['id'], 'verdict': {verdict}}} if 'id' in row else {{**row, 'summary': 'kettle, ferry: smells'}}"
    )
    assert set(texts(memory.entries(archived=True))) == {CLERK, NEED} and set(by_kind(memory)) == {"stale", "vague"}
    assert result.summary.startswith("1 superseded, 1 merged, 1 summarised")
    assert "(topics/things.md) — kettle, ferry: smells" in (store / "MEMORY.md").read_text()


@pytest.mark.parametrize(
    ("answer", "first"),
    [
        pytest.param("None", "print('[]'); sys.exit()", id="empty list"),
        pytest.param("None", "print('Quota used up, retry later'); sys.exit()", id="error text"),
        pytest.param("None", "print('[{'); sys.exit(1)", id="failure"),
        pytest.param("None", "time.sleep(60)", id="hang"),
        pytest.param("None", "while True: print('x' * 9999)", id="flood"),
        pytest.param("{'id': row.get('entries')[0], 'verdict': 'drop'}", "", id="ids not offered"),
        pytest.param(
            "{'id': row.get('id'), 'verdict': 'drop' if row.get('kind') != 'vague' else 'same'}", "", id="verdicts"
        ),
        pytest.param(
            "{'id': row.get('id'), 'verdict': 'rewrite', 'text': 'API tests need Redis 8'}", "", id="new number"
        ),
        pytest.param(
            "{'id': row.get('id'), 'verdict': 'rewrite', 'text': 'The config is somewhere'}", "", id="lost path"
        ),
        pytest.param("{**row, 'summary': 'Quota used up, retry later'}", "", id="error as summary"),
    ],
)
def test_a_bad_answer_leaves_the_items_open(memory, store, judged, answer, first):
    judged(answer, first, model_timeout=2)
    assert memory.entries(archived=True) == [] and len(memory.review()) == 4
    assert "Quota" not in (store / "MEMORY.md").read_text()


def test_pins_are_untouchable(memory, store, judged):
    memory.pin(memory.entries("auth")[0].id)
    judged("{'id': row.get('id'), 'verdict': 'replaces'}")
    assert len(memory.entries("auth")) == 2


def test_too_many_removals_stop_for_a_person(memory, judged):
    with pytest.raises(MemctlError, match="would remove 3 of 16"):
        judged(
            "{'id': row.get('id'), 'verdict': {'vague': 'drop', 'duplicate': 'same'}.get(row.get('kind'), 'replaces')}",
            max_removed_share=0.1,
        )
    assert memory.entries(archived=True) == []


def test_the_model_runs_apart_and_without_the_lock(memory, store, tmp_path, judged):
    first = f"""import subprocess
free = {{k: v for k, v in os.environ.items() if 'INSIDE' not in k}}
codes = [subprocess.run([{MEMCTL!r}, 'add', 'Kai plays the oboe'], env=env).returncode for env in (None, free)]
open({str(store / "topics/auth.md")!r}, 'w').write('- {CLERK} on mobile\\n- {AUTH0}\\n')
open({str(tmp_path / "seen")!r}, 'w').write(json.dumps([codes, os.listdir()]))"""
    judged("{'id': row.get('id'), 'verdict': 'replaces'}", first)
    assert json.loads((tmp_path / "seen").read_text()) == [[1, 0], []]
    assert {f"{CLERK} on mobile", AUTH0, "Kai plays the oboe"} <= set(texts(memory.entries()))


def test_fifty_runs_with_a_model_that_says_nothing_lose_nothing(store, monkeypatch):
    monkeypatch.setenv("MEMCTL_MODEL_COMMAND", "echo []")
    write_topic(store, "things", *unrelated_facts(39), "Never force-push [pinned]")
    memory = Memory(store)
    commits = [memory.consolidate().commit for _ in range(50)]
    assert len(memory.entries()) == 40 and not any(commits[1:])


def test_the_report_tells_what_was_done_and_not_what_the_model_claims(memory, store, judged):
    judged("{'id': row.get('id'), 'verdict': 'same', 'note': '3 merged'}")
    assert subjects(store)[0].startswith("post-consolidation: 1 merged,") and len(memory.entries(archived=True)) == 1


def test_a_model_command_that_fails_under_cron_is_reported_later(store):
    write_topic(store, "ops", "We use Clerk for auth", "We use Auth0 for auth")
    env = {"MEMCTL_MODEL_COMMAND": "exit 7"}
    assert run("consolidate", "--quiet", env=env).stderr == ""
    assert "status 7" in run("status", env=env).stderr


def test_a_review_commit_says_what_was_decided(memory, store, doubts):
    memory.consolidate()
    items = by_kind(memory)
    memory.resolve([{"id": items["contradiction"].id, "verdict": "replaces"}])
    old, new = items["contradiction"].entries
    assert subjects(store)[0] == f"Review superseded {old.id} → {new.id} in auth: {CLERK} → {AUTH0}"
    assert AUTH0 in memory.log(1)[0].body
    memory.resolve(
        [{"id": items["vague"].id, "verdict": "drop"}, {"id": items["duplicate"].id, "verdict": "keep-both"}]
    )
    assert subjects(store)[0] == "Review: 1 dropped, 1 kept both" and VAGUE in memory.log(1)[0].body
    assert all(entry.text in memory.log(1)[0].body for entry in items["duplicate"].entries)
