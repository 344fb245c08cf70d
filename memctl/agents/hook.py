"""Answers a client's hook events. Whatever goes wrong, the host sees exit status 0, and valid output or none."""

import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memctl import files
from memctl.agents import hook_log
from memctl.agents.clients import CLIENTS, find_client
from memctl.agents.instructions import INSTRUCTIONS
from memctl.errors import MemctlError, explain, log
from memctl.processes import detach, in_background
from memctl.settings import GUARD

if TYPE_CHECKING:
    from memctl.memory import Memory

_DEADLINE_SECONDS = 3
_START_TOKENS = 2000
# In bytes, since loading the token counter would add to every prompt.
_PROMPT_BYTES = 1200
# Claude Code swaps anything over 10,000 UTF-16 units for a preview.
_MAX_UNITS = 9_500
_REMEMBERED_IDS = 2000


def run_hook(arguments: Sequence[str]) -> None:
    """Arguments are read leniently: to a client, a usage error's exit status means "block the prompt"."""
    if os.environ.get(GUARD):
        return
    log.setLevel(logging.ERROR)
    try:
        sys.stdout.write(in_background(lambda: _answer(arguments))(_DEADLINE_SECONDS))
    except Exception as error:
        hook_log.record_failure(f"hook {' '.join(arguments[:1])}: {type(error).__name__}: {explain(error)}")


def _answer(arguments: Sequence[str]) -> str:
    from memctl.memory import Memory

    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--store=") else [word])]
    name = next((word for word in words if word in CLIENTS), " ".join(words[:1]))
    client = find_client(name)
    event = files.load_json(sys.stdin.buffer.read(files.MAX_FILE_BYTES).decode(errors="replace"), "The event")
    if not isinstance(event, dict) or not isinstance(event_name := event.get("hook_event_name"), str):
        raise MemctlError("The event has no hook_event_name.")
    if event_name not in client.events or (name == "claude" and _cursor_has_its_own()):
        return ""
    hook_log.record_run(name, event_name)
    store = words[words.index("--store") + 1] if "--store" in words[:-1] else None
    memory = Memory(store, cwd=_folder(name, event), download=False)
    text = _handle(memory, name, client.events[event_name], event)
    memory.close()
    if not text:
        return ""
    specific = {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}
    return json.dumps({"additional_context": text} if name == "cursor" else specific) + "\n"


def _cursor_has_its_own() -> bool:
    """Cursor also runs the hooks in Claude Code's settings, which would inject everything twice."""
    if "CURSOR_VERSION" not in os.environ:
        return False
    from memctl.agents.setup import installed_in

    return bool(installed_in("cursor", Path(os.environ.get("CURSOR_PROJECT_DIR", "."))))


def _folder(name: str, event: dict[str, Any]) -> str | None:
    if name == "cursor":  # Its user-level hooks run in ~/.cursor.
        return os.environ.get("CURSOR_PROJECT_DIR") or next(iter(event.get("workspace_roots") or ()), None)
    return event.get("cwd")


def _handle(memory: "Memory", name: str, moment: str, event: dict[str, Any]) -> str:
    workspace = memory.workspace
    session = f"session {name} {event.get('session_id') or event.get('conversation_id')}"
    if moment in ("compact", "end"):
        from memctl.writing.health import consolidate_if_due

        transcript = event.get("transcript_path") or os.environ.get("CURSOR_TRANSCRIPT_PATH")
        if transcript and Path(transcript).is_file():
            detach("capture", str(Path(transcript).resolve()), "--store", str(memory.path), folder=workspace.checkout)
        if moment == "compact" and name == "gemini":
            workspace.local.set(session, "compacted")  # Gemini sends no start event after it.
        consolidate_if_due(workspace)
        return ""
    given = workspace.local.get(session) or []
    prompt = str(event.get("prompt") or "").strip()
    if moment == "start" or given == "compacted":
        budget, given = _START_TOKENS, []
        while len((context := memory.context(prompt or None, budget)).encode("utf-16-le")) > 2 * _MAX_UNITS:
            budget = budget * 4 // 5
    elif prompt:
        context = memory.context(prompt, _PROMPT_BYTES, given=set(given), in_bytes=True)
    else:
        return ""
    if context.ids or moment == "start":
        workspace.local.set(session, (given + context.ids)[-_REMEMBERED_IDS:])
    rule = Path(workspace.checkout or _folder(name, event) or ".", ".cursor", CLIENTS["cursor"].instructions_file)
    return f"{INSTRUCTIONS}{context}" if name == "cursor" and not rule.exists() else context
