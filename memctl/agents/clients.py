"""The agent clients: where each keeps its settings, and what it calls its events."""

import os
from pathlib import Path
from typing import NamedTuple

from memctl.errors import MemctlError


class Client(NamedTuple):
    folder: str
    hooks_file: str
    # The client's name for each event, and which of "start", "prompt", "compact" and "end" it is.
    events: dict[str, str]
    instructions_file: str
    home_variable: str = ""
    timeout: int = 10  # In the client's own unit.

    def user_folder(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home() / self.folder)


_CLAUDE_EVENTS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "PreCompact": "compact", "SessionEnd": "end"}
CLIENTS = {
    "claude": Client(".claude", "settings.json", _CLAUDE_EVENTS, "CLAUDE.md", "CLAUDE_CONFIG_DIR"),
    "codex": Client(".codex", "hooks.json", _CLAUDE_EVENTS, "AGENTS.md", "CODEX_HOME"),
    "gemini": Client(
        ".gemini",
        "settings.json",
        {"SessionStart": "start", "BeforeAgent": "prompt", "PreCompress": "compact", "SessionEnd": "end"},
        "GEMINI.md",
        timeout=10_000,
    ),
    "cursor": Client(
        ".cursor",
        "hooks.json",
        {"sessionStart": "start", "preCompact": "compact", "sessionEnd": "end"},
        "rules/memctl.mdc",
    ),
}


def find_client(name: str) -> Client:
    if name not in CLIENTS:
        raise MemctlError(f"{name!r} is not a client that memctl knows. Give one of: {', '.join(CLIENTS)}.")
    return CLIENTS[name]
