"""Hands a conversation to a process that outlives the hook."""

import json
import sys
import tempfile
from pathlib import Path

from memctl import files
from memctl.agents.events import Event
from memctl.memory import Memory
from memctl.processes import detach
from memctl.store.lock import try_lock
from memctl.store.names import slug
from memctl.writing.health import consolidate_if_due

_WAIT_SECONDS = 600


def hand_over(memory: Memory, client: str, event: Event) -> None:
    workspace = memory.workspace
    # A conversation that does not say where it took place belongs to the folder in which it is captured.
    folder = workspace.caller.folder if workspace.caller.folder.is_dir() else None
    if event.messages:
        rows = [{"cwd": event.folder}, *event.messages]
        source = workspace.store.cache / f"{client}-{slug(event.session)}.jsonl"
        with tempfile.TemporaryFile() as unnamed:
            unnamed.writelines(f"{json.dumps(row)}\n".encode() for row in rows)
            unnamed.seek(0)
            detach(str(memory.path), str(source), module=__name__, folder=folder, stdin=unnamed)
    elif event.transcript and Path(event.transcript).is_file():
        detach("capture", str(Path(event.transcript).resolve()), "--store", str(memory.path), folder=folder)
    consolidate_if_due(workspace)


def _capture_stdin(store: str, source: Path) -> None:
    """The file names the conversation from one turn to the next. It holds unredacted text, so it must not stay."""
    text = sys.stdin.read()
    with try_lock(source.with_name("handover.lock"), _WAIT_SECONDS):
        try:
            files.replace(source, text)
            Memory(store).capture(source)
        finally:
            source.unlink(missing_ok=True)


if __name__ == "__main__":
    _capture_stdin(sys.argv[1], Path(sys.argv[2]))
