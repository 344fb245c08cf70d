"""Answers a client's hook events. Whatever goes wrong, the host sees exit status 0, and valid output or none."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from memctl import files
from memctl.agents import hook_log
from memctl.agents.clients import CLIENTS, find_client
from memctl.agents.clients.base import Client
from memctl.agents.events import Event, Json, Moment
from memctl.agents.instructions import holds_instructions, instructions
from memctl.agents.record import Record, read_record
from memctl.environment import GUARD, off_by_variable
from memctl.errors import MemctlError, explain, silence_warnings
from memctl.processes import in_background

_DEADLINE_SECONDS = 3


def run_hook(arguments: Sequence[str]) -> None:
    """Arguments are read leniently: to a client, a usage error's exit status means "block the prompt"."""
    if os.environ.get(GUARD) or off_by_variable():
        return
    silence_warnings()
    try:
        if reply := in_background(lambda: _answer(arguments))(_DEADLINE_SECONDS):
            print(json.dumps(reply))
    except Exception as error:
        hook_log.record_failure(f"hook {' '.join(arguments[:1])}: {type(error).__name__}: {explain(error)}")


def _answer(arguments: Sequence[str]) -> Json | None:
    client = find_client(next((word for word in arguments if word in CLIENTS), " ".join(arguments[:1])))
    raw = files.load_json(sys.stdin.buffer.read(files.MAX_FILE_BYTES).decode(errors="replace"), "The event")
    if not isinstance(raw, dict):
        raise MemctlError("The event is not a JSON object.")
    if raw.get("hook_event_name") in list(client.moments):
        hook_log.record_run(client.name, raw["hook_event_name"])
    if (event := client.read(raw)) is None:
        return None
    setup = _option(arguments, "--setup")
    record = read_record(Path(setup or client.record_file))
    place = record.place_at(Path(event.folder or ".")) if record else None
    if setup and place is None:  # Only other projects are set up.
        return None
    if event.moment is Moment.PERMISSION:
        return client.permit(raw, record) if record else None

    from memctl.agents.session import Session
    from memctl.memory import Memory

    store = _option(arguments, "--store") or (place.store if place else None)
    memory = Memory(store, cwd=event.folder, download=False)
    if memory.workspace.caller.off:
        return None
    folder = memory.workspace.caller.checkout or Path(event.folder or ".")
    session = Session(memory, client, event, lambda: _missing_instructions(client, event, record, folder))
    text = session.handle()
    memory.close()
    return client.reply(event, raw, text) if text else None


def _option(arguments: Sequence[str], flag: str) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], None], strict=True):
        if word == flag:
            return following
        if word.startswith(f"{flag}="):
            return word.partition("=")[2]
    return None


def _missing_instructions(client: Client, event: Event, record: Record | None, folder: Path) -> str:
    """The instructions, unless the agent has them from a file."""
    if event.reads_instructions:
        if record is None and client.instructions_name:  # Whoever installed the hook saw to the file too.
            return ""
        if any(map(holds_instructions, client.instruction_files(folder))):
            return ""
    return instructions(client.command_line(record.call) if record else "memctl")
