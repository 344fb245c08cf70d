import json
import os
import pty
import re
import subprocess
import time

import pytest

from memctl import Memory
from memctl.agents import claude_memory
from tests.agents.test_agents import event
from tests.helpers import MEMCTL, checkout, git, run, texts, write


@pytest.fixture(autouse=True)
def without_the_model(monkeypatch):
    monkeypatch.setenv("MEMCTL_MODEL", "none")


def remember(home, folder, text):
    name = re.sub("[^A-Za-z0-9]", "-", str(folder))
    header = "---\nname: deploys\ndescription: Deploys\ntype: project\n---\n"
    write(home / ".claude/projects" / name / "memory/deploys.md", f"{header}{text}\n")


def soon(store, wanted):
    """What the store holds, once the background import has had time to make it so."""
    deadline = time.monotonic() + 60
    while (held := sorted(texts(Memory(store).entries()))) != wanted and time.monotonic() < deadline:
        time.sleep(0.1)
    return held


def follows(home):
    return json.loads((home / ".claude/memctl.json").read_text())["places"]["*"]["follow"]


@pytest.mark.parametrize("typed", ["y", ""])
def test_setup_offers_it(home, typed):
    assert "--follow" in run("setup", "claude").stdout and not follows(home)
    ours, theirs = pty.openpty()
    os.write(ours, f"{typed}\n".encode())
    subprocess.run([MEMCTL, "setup", "claude"], stdin=theirs, stderr=theirs, check=True, timeout=60)
    run("setup", "claude")
    assert follows(home) == bool(typed)
    assert "for Claude Code" in run("setup", "codex", "--follow", status=2).stderr


def test_the_end_of_a_session_refreshes_its_own_project_only(home, store, tmp_path):
    shop, blog, off = (checkout(tmp_path / name) for name in ("my_shop", "blog", "off"))
    git(shop, "worktree", "add", "-q", tmp_path / "branch")
    for folder in (shop, blog, off):
        remember(home, folder, f"Deploy {folder.name} by hand")
    run("project", "off", cwd=off)
    run("setup", "claude", cwd=blog)
    event("SessionEnd", cwd=str(blog))
    assert "New here: 1" in run("setup", "claude", "--follow", cwd=shop).stdout
    event("SessionEnd", cwd=str(off))
    event("PreCompact", cwd=str(blog))
    remember(home, shop, "CI deploys it")
    event("SessionEnd", cwd=str(tmp_path / "branch"))
    assert soon(store, ["CI deploys it"]) == ["CI deploys it"]
    assert Memory(store).entries()[0].project.startswith("my-shop")
    assert claude_memory.refresh(Memory(store, cwd=off)) == 0


def test_outside_git_it_stays_with_its_folder(home, store, tmp_path):
    remember(home, tmp_path / "cwd", "Deploy by hand")
    run("setup", "claude", "--follow")
    assert "by hand" in Memory(store).context() and "by hand" not in Memory(store, cwd=tmp_path).context()


def test_a_folder_for_all_projects_is_named_and_not_followed(home, store):
    write(home / "shared/deploys.md", "Deploy by hand")
    write(home / ".claude/settings.json", json.dumps({"autoMemoryDirectory": "~/shared"}))
    assert "~/shared" in run("setup", "claude", "--follow").stdout and Memory(store).entries() == []
