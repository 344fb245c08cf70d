"""A client's headless mode as the model command."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from memctl.agents.clients import find_client
from memctl.agents.clients.base import WINDOWS, Client
from memctl.agents.parts import command_line
from memctl.errors import MemctlError
from memctl.processes import python_module

_MODULE = "memctl.agents.judge"
_SETTING = r"(?im)^model[-_]command *:.*(?:\n[ \t]+\S.*)*\n?"


def judge_command(client: Client) -> str:
    if not client.can_judge:
        raise MemctlError(f"memctl cannot run {client.title} without tools. Give --judge to another client's setup.")
    if not shutil.which(client.name):
        raise MemctlError(f"`{client.name}` was not found on PATH. Install {client.title}, or leave out --judge.")
    # Cron has almost no PATH, and some clients are scripts for Node.js.
    folders = [str(Path(found).absolute().parent) for name in (client.name, "node") if (found := shutil.which(name))]
    words = [*python_module(_MODULE), client.name, *dict.fromkeys(folders)]
    return subprocess.list2cmdline(words) if WINDOWS else command_line(words)


def with_judge(settings: str, command: str) -> str:
    """The text of memctl's settings file, with this as the model command."""
    quoted = command.replace("'", "''")
    row = f"model_command: '{quoted}'\n"
    new, replaced = re.subn(_SETTING, lambda _: row, settings)
    if replaced:
        return new
    if settings and not settings.endswith("\n"):
        settings += "\n"
    return settings + row


def without_judge(settings: str, client: Client) -> str:
    return re.sub(_SETTING, lambda row: "" if f"{_MODULE} {client.name} " in row[0] else row[0], settings)


def _run(name: str, *folders: str) -> int:
    os.environ["PATH"] = os.pathsep.join([*folders, *os.get_exec_path()])
    # Inside the caller's own folder, which it clears away even if it has to kill this process.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        (program, *arguments), variables = find_client(name).judge(Path(folder))
        env = os.environ | variables | {"PWD": folder}
        return subprocess.call([shutil.which(program) or program, *arguments], cwd=folder, env=env)


if __name__ == "__main__":
    sys.exit(_run(*sys.argv[1:]))
