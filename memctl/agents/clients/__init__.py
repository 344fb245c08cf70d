"""One module for each client. Hooks load them, so they import nothing heavy."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from memctl.errors import MemctlError

if TYPE_CHECKING:
    from memctl.agents.clients.base import Client

# Each client, and a variable that it sets for the commands that its agent runs.
CLIENTS = {
    "claude": "CLAUDECODE",
    "codex": "CODEX_THREAD_ID",
    "gemini": "GEMINI_CLI",
    "copilot": "COPILOT_CLI",
    "opencode": "OPENCODE",
    "cursor": "CURSOR_AGENT",
}


def calling_clients() -> list[str]:
    """The clients whose agent is running this process. One agent can start another."""
    return [name for name, variable in CLIENTS.items() if variable in os.environ]


def find_client(name: str) -> "Client":
    if name not in CLIENTS:
        raise MemctlError(f"{name!r} is not a client that memctl knows. Give one of: {', '.join(CLIENTS)}.")
    client: Client = import_module(f"{__name__}.{name}").CLIENT
    return client
