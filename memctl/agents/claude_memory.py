"""Follows the folder in which Claude Code keeps its own memory of a project."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from memctl import files
from memctl.agents import hook_log
from memctl.agents.clients import find_client
from memctl.errors import MemctlError, explain
from memctl.memory import Memory
from memctl.processes import detach
from memctl.store.lock import try_lock
from memctl.workspace.caller import Caller

CLIENT = "claude"
# Claude Code cuts a longer name, and adds a hash.
_NAME_CHARS = 200
_WAIT_SECONDS = 600


def memory_folder(caller: Caller) -> Path | None:
    """All the worktrees and subfolders of a repository share one."""
    root = caller.folder
    if checkout := caller.projects.checkout_at(root):
        root = checkout.home if checkout.repository.name == ".git" else checkout.folder
    name = re.sub("[^A-Za-z0-9]", "-", str(root))
    pattern = name if len(name) <= _NAME_CHARS else f"{name[:_NAME_CHARS]}-*"
    found = list((find_client(CLIENT).home / "projects").glob(pattern))
    if len(found) == 1 and any(found[0].glob("memory/*.md")):
        return found[0] / "memory"
    return None


def moved_folder() -> str | None:
    """One that is set for all projects mixes their memories, so it is not followed."""
    with suppress(MemctlError, OSError, LookupError, TypeError):
        settings = files.load_json(files.read_text(find_client(CLIENT).home / "settings.json"), "The settings")
        return str(settings["autoMemoryDirectory"])
    return None


def refresh_later(memory: Memory) -> None:
    caller = memory.workspace.caller
    if memory.workspace.store.exists() and caller.folder.is_dir() and not caller.off and memory_folder(caller):
        detach(str(memory.path), module=__name__, folder=caller.folder)


def refresh(memory: Memory) -> int:
    """Gives how many entries came in."""
    workspace = memory.workspace
    folder = memory_folder(workspace.caller)
    if folder is None or workspace.caller.off:
        return 0
    # One at a time, or an earlier reading of the folder could be filed after a later one.
    with try_lock(workspace.store.private / "following.lock", _WAIT_SECONDS) as held:
        return memory.import_(folder, local=True).imported if held else 0


if __name__ == "__main__":
    try:
        refresh(Memory(sys.argv[1], download=False))
    except Exception as error:
        hook_log.record_failure(f"import of Claude Code's memory: {type(error).__name__}: {explain(error)}")
