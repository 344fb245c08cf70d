import json
import time

import pytest

from memctl import MemctlError
from tests.helpers import (
    ago,
    git,
    is_clean,
    run,
    run_json,
    subjects,
    texts,
    unrelated_facts,
    write,
    write_topic,
)


def old_and_new(store, old, new):
    write_topic(store, "notes", f"{old} [{ago(20)}]", f"{new} [{ago(10)}]")


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("Use uv for the builds.", "use **uv** for builds", "both"),
        ("Run migrations on boot", "Do not run migrations on boot", "new"),
        ("The app does not work offline", "The app works offline now", "new"),
        ("We bundle with webpack", "We moved from webpack to Vite", "new"),
        ("Tickets are tracked in Jira", "Tickets are tracked in Linear instead of Jira", "new"),
        ("We bundle with webpack", "We might move from webpack to Vite", "both"),
        ("We bundle with webpack", "We moved the docs from webpack to Vite", "both"),
        ("The legacy admin bundles with webpack", "We moved from webpack to Vite", "both"),
        ("Some tests need Redis", "Some tests do not need Redis", "both"),
        ("Timeout is 30s", "Timeout is 90s", "both"),
        ("The core is in C++", "The core is in C#", "both"),
        ("The offset is -1", "The offset is 1", "both"),
        ("Pass -v to the runner", "Pass -V to the runner", "both"),
        ("The field is userId", "The field is userID", "both"),
        ("Kai reviews Noor", "Noor reviews Kai", "both"),
        ("Went to the gym today", "Went to the gym today.", "both"),
        ("API tests need Redis", "Redis is required for API tests", "both"),
    ],
)
def test_only_certain_cases_are_applied(memory, store, old, new, left):
    old_and_new(store, old, new)
    memory.consolidate()
    wanted = {"old": [old], "new": [new], "both": [old, new]}[left]
    assert sorted(texts(memory.entries())) == sorted(wanted)
    assert [(e.text, bool(e.tags.reason)) for e in memory.entries(archived=True)] == [
        (t, True) for t in {old, new} - {*wanted}
    ]
    head = git(store, "rev-parse", "HEAD")
    assert memory.consolidate().commit is None and git(store, "rev-parse", "HEAD") == head and is_clean(store)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        (f"[{ago(9)}]", f"[{ago(7)}]"),
        (f"[{ago(9)}] [pinned]", f"[{ago(2)}]"),
        (f"[{ago(9)}]", f"[temporal:{ago(2)}]"),
        (f"[{ago(9)}]", f"[{ago(2)}] [confidence:0]"),
        (f"[{ago(9)}]", f"[{ago(-30)}]"),
    ],
    ids=["undated", "within time zones", "pinned", "newer is temporary", "newer is unsure", "newer is in the future"],
)
def test_a_denial_that_is_not_certain_goes_to_review(memory, store, old, new):
    write_topic(store, "boot", f"Run migrations on boot {old}", f"Do not run migrations on boot {new}")
    memory.consolidate()
    assert len(memory.entries()) == 2 and [item.kind for item in memory.review()] == ["contradiction"]


def test_nothing_goes_on_the_strength_of_a_missing_entry(memory, store):
    write_topic(store, "boot", f"Run migrations on boot [{ago(30)}]", f"Do not run migrations on boot [{ago(9)}]")
    memory.forget(memory.entries()[1].id)
    memory.add("Kai plays the oboe")
    memory.consolidate()
    assert sorted(texts(memory.entries())) == ["Kai plays the oboe", "Run migrations on boot"]


def test_the_same_words_under_other_headings_are_other_facts(memory, store):
    write(store / "topics/a.md", "## Staging\n- Port is 80\n## Production\n- Port is 80\n\nCanary:\n- Port is 80\n")
    memory.consolidate()
    assert texts(memory.entries()).count("Port is 80") == 3
    with pytest.raises(MemctlError, match=r"topics/a\.md:4"):
        memory.forget(memory.entries()[0].id[:8])
    assert [entry.headings for entry in memory.forget("topics/a.md:4")] == [("Production",)]


def test_a_merge_keeps_the_stronger_tags_and_both_sources(memory, store):
    lines = f"Use uv [temporal:{ago(200)}] [priority:9] [source:chat]", "use uv. [persistent] [pinned] [source:wiki]"
    write_topic(store, "a", *lines)
    memory.consolidate()
    [entry] = memory.entries()
    assert (entry.tags.pinned, entry.tags.priority, entry.tags.temporal, {*entry.tags.source}) == (
        True,
        9,
        None,
        {"chat", "wiki"},
    )


def test_the_calendar(memory, store):
    lines = {
        "fresh": f"[temporal:{ago(60)}]",
        "stale": f"[temporal:{ago(61)}]",
        "ancient": f"[temporal:{ago(181)}]",
        "pinned": f"[temporal:{ago(400)}] [pinned]",
        "due": f"[expires:{ago(0)}]",
        "past": f"[expires:{ago(1)}]",
        "derived": f"[{ago(31)}] [derivable]",
        "lasting": f"[{ago(4000)}]",
    }
    write_topic(store, "all", *(f"{word} {tags}" for word, tags in lines.items()))
    memory.consolidate()
    assert texts(memory.entries(archived=True)) == ["ancient", "past", "derived"]
    assert [entry.text for entry in memory.entries() if entry.tags.stale] == ["stale", "pinned"]
    renewed = memory.confirm(memory.entries()[1].id).tags
    assert (renewed.temporal, renewed.stale) == (ago(0), False) and len(memory.review()) == 1


def test_two_commits_whose_message_says_what_changed(memory, store):
    memory.add("Kai leads Project Orion", "people")
    write_topic(store, "plans", "The launch of Orion is in May", "The launch of Orion is in May")
    before = git(store, "rev-parse", "HEAD")
    assert "-- The launch of Orion is in May" in run("consolidate", "--dry-run").stdout
    assert git(store, "rev-parse", "HEAD") == before and len(memory.entries()) == 3
    memory.consolidate()
    assert subjects(store)[0] == "post-consolidation: 1 merged, 1 linked" and subjects(store)[1].startswith(
        "pre-consolidation"
    )
    assert git(store, "show", "HEAD^:topics/plans.md").count("Orion") == 2
    assert "see-also: [Plans](topics/plans.md)" in (store / "MEMORY.md").read_text()
    assert "1 merged" in (store / ".meta/consolidation-log.md").read_text()
    assert json.loads((store / ".meta/consolidation-health.json").read_text())["ok"] and is_clean(store)


def test_a_run_that_would_break_a_test_is_not_applied(memory, store):
    write_topic(store, "people", f"Kai is working on Orion [temporal:{ago(200)}]")
    run("test", "--add", "what is Kai working on?", "--keyword", "Orion")
    commits = subjects(store)
    assert "what is Kai working on?" in run("consolidate", status=1).stderr
    assert subjects(store) == commits and len(memory.entries()) == 1
    assert "last consolidation failed" in run("add", "Uses uv").stderr
    assert "last consolidation failed" in run("status").stderr


def test_a_large_topic_is_split_and_its_tests_follow(memory, store):
    sections = "".join(
        f"\n## {name}\n\n- It closes at {hour}\n- Ask at the gate\n" for hour, name in enumerate(("Zoo", "Lido"))
    )
    path = write_topic(store, "things", *unrelated_facts(120))
    write(path, path.read_text() + sections)
    write_topic(store, "guide", "See [[things#Lido]] for the pool")
    for thing in ("kettle", "harbour", "violin"):
        memory.add_test(f"what does the {thing} smell of?", ["things"], [thing])
    before = sorted((entry.headings, entry.text) for entry in memory.entries())
    memory.consolidate()
    assert sorted((entry.headings, entry.text) for entry in memory.entries()) == before
    assert all(found.size <= 50 for found in memory.workspace.caches.fresh().outlines())
    assert "## Lido" in path.read_text() and "# Questions" in (store / ".meta/retrieval-test.yaml").read_text()
    assert not any(outcome.missing for outcome in memory.test()) and memory.consolidate().commit is None


def test_only_spellings_of_one_name_are_joined_without_a_judge(memory, store):
    write_topic(store, "Build Notes", "Builds use Bazel")
    write_topic(store, "build-notes", "The cache is remote")
    write_topic(store, "redis", "Keys expire after a day")
    write_topic(store, "redis-staging", "It has one replica")
    write_topic(store, "garden", "Water on Sundays")
    write_topic(store, "andre", "Hates jazz")
    write_topic(store, "andres", "Owes us 400 euros")
    memory.consolidate()
    asked = {item.topics: item.id for item in memory.review()}
    assert asked.keys() == {("andres", "andre"), ("redis-staging", "redis")} and len(memory.topics()["topics"]) == 6
    run("review", asked["andres", "andre"], "keep-both")
    run("review", asked["redis-staging", "redis"], "same")
    assert memory.consolidate().open_items == 0
    names = sorted(path.stem for path in (store / "topics").iterdir())
    assert names == ["andre", "andres", "build-notes", "garden", "redis"]
    assert [entry.headings for entry in memory.entries("redis")] == [(), ("Redis-Staging",)]


@pytest.mark.parametrize("how", ["git revert", "undo"])
def test_a_revert_keeps_later_adds_and_is_a_veto(memory, store, tmp_path, how):
    write_topic(store, "things", *unrelated_facts(70), f"Freeze is on [expires:{ago(2)}]", "Kai leads Orion")
    write_topic(store, "people", "Kai leads Orion", f"Noor is away [temporal:{ago(90)}]")
    write_topic(store, "people-extra", "Sam is new")
    before = set(texts(memory.entries()))
    commit = memory.consolidate().commit
    names = [path.stem for path in (store / "topics").iterdir()]
    later = {f"Late note about {name}" for name in names}
    for name in names:
        memory.add(f"Late note about {name}", name, force=True)
    memory.forget(memory.add("Short-lived").id)
    git(store, "revert", "--no-edit", commit) if how == "git revert" else run("undo")
    assert set(texts(memory.entries())) == before | later and is_clean(store)
    assert texts(memory.entries()).count("Kai leads Orion") == 2 and texts(memory.entries(archived=True)) == [
        "Short-lived"
    ]
    assert "Freeze is on" in (store / "topics/things.md").read_text()
    git(tmp_path, "clone", "-q", store, "clone")
    for copy in (store, tmp_path / "clone"):
        kinds = {change["kind"] for change in run_json("consolidate", "--store", copy)["changes"]}
        assert kinds.isdisjoint({"merged", "expired", "marked stale", "split"})
    assert "already" in run("undo", commit, status=1).stderr


def test_a_revert_is_a_veto_although_an_earlier_run_did_the_same_to_a_twin(memory, store):
    for topic in ("lisbon", "porto"):
        write_topic(store, topic, f"The office is closed [{ago(9)}] [expires:{ago(2)}]")
        assert memory.consolidate().summary == "1 expired"
    memory.undo()
    assert memory.consolidate().changes == []


def test_restore_is_a_veto(memory, store):
    old_and_new(store, "We bundle with webpack", "We moved from webpack to Vite")
    memory.consolidate()
    [match] = memory.retrieve("webpack", archived=True)
    memory.restore(match.id)
    memory.consolidate()
    assert len(memory.entries()) == 2 and memory.entries(archived=True) == []


def test_eleven_writes_start_one_run(memory, store):
    write_topic(store, "twice", "Use uv", "Use uv")
    for fact in unrelated_facts(10):
        memory.add(fact, "things")
    assert memory.status()["consolidation"] == {}
    for fact in ("Kai plays the oboe", "Noor rows on Sundays"):
        run("add", fact, env={"MEMCTL_AUTO_CONSOLIDATE": "1"})
    deadline = time.monotonic() + 90
    while not memory.status()["consolidation"] and time.monotonic() < deadline:
        time.sleep(0.2)
    assert sum(subject.startswith("post-") for subject in subjects(store)) == 1 and len(memory.entries("twice")) == 1
    assert memory.log(consolidations=True)[0].client == "a background job"


def test_an_overdue_run_is_reported_and_caught_up(memory, store):
    memory.add("Uses uv")
    health = write(
        store / ".meta/consolidation-health.json", json.dumps({"last_run": f"{ago(9)}T00:00:00+00:00", "ok": True})
    )
    assert "No consolidation for" in run("status").stderr
    run("add", "Kai plays the oboe", env={"MEMCTL_AUTO_CONSOLIDATE": "1"})
    deadline = time.monotonic() + 90
    while str(ago(9)) in health.read_text() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert memory.status()["warnings"] == []


def test_a_split_keeps_what_a_lead_in_says(memory, store):
    lists = "".join(
        f"\nOn {place}:\n- Backups run nightly\n\nSteps:\n- Ask {place}\n" for place in ("staging", "production")
    )
    path = write_topic(store, "things", *unrelated_facts(120))
    write(path, path.read_text() + lists)
    before = sorted((entry.context, entry.text) for entry in memory.entries())
    memory.consolidate()
    assert sorted((entry.context, entry.text) for entry in memory.entries()) == before


def test_a_few_new_entries_are_compared_through_a_shortlist(memory, store, monkeypatch):
    monkeypatch.setattr("memctl.consolidation.neighbours._SHORTLIST_RATIO", 10)
    monkeypatch.setattr("memctl.consolidation.neighbours._SHORTLIST", 5)
    write_topic(store, "things", *unrelated_facts(40), "We use Clerk for auth")
    memory.consolidate()
    memory.add("We use Auth0 for auth", "auth", force=True)
    memory.consolidate()
    assert {"We use Clerk for auth", "We use Auth0 for auth"} in [set(texts(item.entries)) for item in memory.review()]


@pytest.mark.parametrize(
    ("text", "kept", "gone"),
    [
        ("- Deploy\n  - build it\n  - skip the canary [expires:2026-03-01]\n", ["build it"], []),
        ("Office closed [expires:2026-01-05]\nNever force-push [pinned]\n", ["force-push"], ["Office"]),
        ("Never force-push\nOffice closed [expires:2026-01-05]\n", ["force-push"], ["Office"]),
        ("- Audit [temporal:2020-01-01]\n  - keep the receipts [pinned]\n", ["receipts"], []),
        ("1. Stop it\n2. Skip the canary [expires:2026-01-05]\n3. Start it\n", ["1. Stop it\n3. Start"], ["canary"]),
    ],
)
def test_one_line_does_not_take_its_neighbours_along(memory, store, text, kept, gone):
    write(store / "topics" / "ops.md", text)
    memory.consolidate()
    live = "\n".join(texts(memory.entries()))
    assert [words for words in kept + gone if words in live] == kept


def test_a_revert_answers_no_question(memory, store):
    write_topic(store, "ops", f"Freeze [expires:{ago(1)}]", "We use Clerk for auth", "We use Auth0 for auth")
    git(store, "revert", "--no-edit", memory.consolidate().commit)
    assert [item.kind for item in memory.review()] == ["contradiction"]
    assert not memory.consolidate().changes and len(memory.review()) == 1


def test_a_lead_in_sets_dated_entries_apart_and_gets_no_new_one(memory, store):
    lists = f"On staging:\n\n- Logging is enabled [{ago(9)}]\n\nOn production:\n\n- Logging is not enabled [{ago(1)}]\n"
    write(store / "topics" / "envs.md", lists)
    memory.add("Back up first", "envs")
    memory.consolidate()
    leads = [entry.lead for entry in memory.entries() if entry.tags.date]
    assert leads == ["", "On staging:", "On production:"]


def test_a_run_shows_each_removed_text_with_its_reason_and_successor(memory, store):
    old, new = "We bundle with webpack", "We moved from webpack to Vite"
    old_and_new(store, old, new)
    write_topic(store, "things", *unrelated_facts(60), f"The freeze is on [expires:{ago(2)}]")
    changes = {change["kind"]: change for change in run_json("consolidate", "--dry-run")["changes"]}
    replaced = changes["superseded"]
    assert (replaced["entries"][0]["text"], replaced["successor"]["text"], replaced["removes"]) == (old, new, True)
    printed = run("consolidate").stdout
    for told in (printed, git(store, "log", "-1", "--format=%b"), (store / ".meta/consolidation-log.md").read_text()):
        expired, superseded, split = [line for line in told.split("\n") if line.startswith(("  ", "- "))][:3]
        assert '"The freeze is on"' in expired and f"expired on {ago(2)}" in expired
        assert superseded.index(old) < superseded.index("names the replacement") < superseded.index(new)
        assert "split: things into" in split and "kettle" not in told


def test_a_veto_in_the_form_of_the_first_release_holds(memory, store):
    write_topic(store, "ops", "The freeze is on [expires:2026-01-05]")
    memory.add("Kai plays the oboe", "people")
    line = "- expired: 91q0bbhs in ops: expired on 2026-01-05 [p28ytyb8]"
    git(store, "commit", "--allow-empty", "-m", f"post-consolidation: 1 expired\n\n{line}")
    assert memory.consolidate().changes == []
