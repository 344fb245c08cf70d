"""The write path under hostile conditions: other writers, other repositories, and git's own settings."""

import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from memctl.store.opening import locked
from tests.helpers import (
    MEMCTL,
    TOKEN,
    checkout,
    git,
    is_clean,
    run,
    run_json,
    script,
    subjects,
    texts,
    unrelated_facts,
    write,
    write_topic,
)


def test_24_adds_during_a_consolidation_all_survive(memory, store):
    write_topic(store, "things", *unrelated_facts(120)[24:], "Use uv", "Use uv")
    commands = [("consolidate",), *(("add", fact, "--topic", "things") for fact in unrelated_facts(24))]
    with ThreadPoolExecutor(25) as pool:
        list(pool.map(lambda command: run(*command), commands))
    assert sorted(texts(memory.entries())) == sorted([*unrelated_facts(120), "Use uv"])
    assert sum(subject.startswith("Add") for subject in subjects(store)) == 24 and is_clean(store)


def test_threads_can_share_one_memory_and_create_the_store(memory, store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(memory.add, unrelated_facts(12)))
    assert len(memory.entries()) == 12 and is_clean(store)


def test_readers_do_not_wait(memory):
    memory.add("Staging uses port 8443")
    with locked(memory.workspace.store):
        assert "8443" in run("retrieve", "staging").stdout and "8443" in run("list").stdout


def test_signing_hooks_and_ignores_in_the_users_git_settings(memory, store, home):
    script(home / "hooks/pre-commit", "sys.exit(1)")
    write(home / "ignore", "*.md\n")
    settings = "[commit]\ngpgsign=true\n[user]\nuseConfigOnly=true\n"
    settings += f"[core]\nhooksPath={home}/hooks\nexcludesFile={home}/ignore\n"
    write(home / ".gitconfig", settings + "autocrlf=true\n")
    run("add", "Uses uv", "--topic", "tools")
    assert "Uses uv" in git(store, "show", "HEAD:topics/tools.md")


def test_from_a_git_hook_into_a_store_inside_that_repository(tmp_path):
    project = checkout(tmp_path / "app", a_txt="1")
    inner = project / "memory"
    calls = [f"{MEMCTL} {words} --store {inner}" for words in ("add 'Uses uv'", "consolidate", "log", "undo HEAD")]
    write(project / ".git/hooks/pre-commit", "#!/bin/sh\nset -e\nexport GIT_DIR=$PWD/.git\n" + "\n".join(calls)).chmod(
        0o755
    )
    write(project / "a.txt", "2")
    git(project, "commit", "-qam", "Change a")
    assert git(project, "ls-files") == "a.txt" and len(subjects(project)) == 2
    assert [subject.split()[0] for subject in subjects(inner)] == ["Revert", "Add", "Create"]


def test_someone_elses_repository_is_not_taken_for_a_store(tmp_path):
    project = checkout(tmp_path / "app")
    assert "another git repository" in run("add", "Uses uv", "--store", project, status=1).stderr
    assert [path.name for path in project.iterdir()] == [".git"]


def test_plain_git_revert_needs_no_identity(memory, store):
    memory.add("Uses uv")
    subprocess.run(["git", "revert", "--no-edit", "HEAD"], cwd=store, check=True, capture_output=True)
    assert memory.entries() == []


def test_the_store_is_private(memory, store):
    memory.add("Uses uv")
    assert store.stat().st_mode & 0o077 == 0


def test_a_failed_commit_changes_nothing(memory, store, tmp_path):
    memory.add("Uses uv", "tools")
    real = shutil.which("git")
    script(tmp_path / "bin/git", f"sys.exit('disk trouble') if 'commit' in sys.argv else os.execv({real!r}, sys.argv)")
    done = run("add", "Kai plays the oboe", "--topic", "people", env={"PATH": str(tmp_path / "bin")}, status=1)
    assert "disk trouble" in done.stderr and texts(memory.entries()) == ["Uses uv"] and is_clean(store)


def test_a_git_that_gets_in_between_is_waited_for(memory, store):
    memory.add("Uses uv", "tools")
    write_topic(store, "people", "Kai plays the oboe")
    threading.Timer(0.3, write(store / ".git/index.lock", "").unlink).start()
    memory.workspace.store.git.commit(["topics/people.md"], "Add Kai")
    assert subjects(store)[0] == "Add Kai"


def test_a_credential_typed_by_hand_is_never_committed(memory, store):
    write_topic(store, "twice", "Use uv", "Use uv")
    write_topic(store, "keys", "Harmless", f"Deploy with {TOKEN}")
    assert "topics/keys.md:4" in run("consolidate").stderr and len(memory.entries("twice")) == 1
    assert "topics/keys.md:4" in run("add", "More", "--topic", "keys", status=1).stderr
    write_topic(store, "keys", "The password is " + "hunter2!")
    (store / "topics/latin.md").write_bytes(f"- Caf\xe9 {TOKEN}".encode("latin-1"))
    write(store / "topics/clash.md", "<<<<<<< a\n- One\n=======\n- Two\n>>>>>>> b\n")
    run("add", "Kai plays the oboe")
    run("doctor", "--fix", status=1)
    run("consolidate")
    assert not any(secret in git(store, "log", "-p") for secret in (TOKEN, "hunter2"))


def test_doctor_finds_and_repairs(memory, store):
    memory.add("Redis holds the sessions", "redis")
    memory.add("Uses uv", "tools")
    (store / "topics/redis.md").unlink()
    write_topic(store, "kafka", "Kafka keeps a week of events")
    write(store / "topics/tools.md", "<<<<<<< HEAD\n- Uses uv\n=======\n- Uses ruff\n>>>>>>> theirs\n")
    example = write(store / "topics/git.md", "Git\n=======\n\n```\n<<<<<<< a\n=======\n>>>>>>> b\n```\n").read_text()
    write(store / ".git/index.lock", "")
    assert "doctor --fix" in run("consolidate", status=1).stderr
    problems = " ".join(row["problem"] for row in run_json("doctor", status=1)["problems"])
    assert all(word in problems for word in ("index.lock", "conflict markers", "redis.md", "kafka.md"))
    run("doctor", "--fix")
    assert texts(memory.entries("tools")) == ["Uses uv", "Uses ruff"] and memory.doctor() == []
    assert (store / "topics/git.md").read_text() == example


def test_an_open_comment_in_the_archive_swallows_nothing(memory, store):
    added = memory.add("Ship on Tuesday", "ops")
    write(store / "archive.md", "# Archive\n\n<!-- note\n")
    memory.forget(added.id)
    assert memory.restore(added.id).text == "Ship on Tuesday"


def test_an_ending_in_capitals_is_no_note_in_the_index(memory, store):
    write(store / "topics" / "Up.MD", "- Use pnpm\n")
    for fact in ("Kai plays the oboe", "The ferry is late"):
        memory.add(fact, "other")
    assert len(memory.entries()) == 3
