"""The store's repository among other repositories, other gits and the user's own settings."""

import subprocess
import threading

from tests.helpers import (
    MEMCTL,
    checkout,
    git,
    run,
    script,
    subjects,
    write,
    write_topic,
)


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


def test_a_git_that_gets_in_between_is_waited_for(memory, store):
    memory.add("Uses uv", "tools")
    write_topic(store, "people", "Kai plays the oboe")
    threading.Timer(0.3, write(store / ".git/index.lock", "").unlink).start()
    memory.workspace.store.git.commit(["topics/people.md"], "Add Kai")
    assert subjects(store)[0] == "Add Kai"
