"""Hands a conversation to a process that outlives the hook."""

import json
import sys
import tempfile
from pathlib import Path

from memctl.agents.events import Event
from memctl.memory import Memory
from memctl.processes import detach
from memctl.store.names import slug
from memctl.writing.health import consolidate_if_due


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


def _capture_stdin(store: str, name: Path) -> None:
    """The text is not yet redacted, so it goes to no file that a kill could leave behind."""
    from memctl.transcripts.capture import capture
    from memctl.transcripts.reader import Reader

    workspace, text = Memory(store).workspace, sys.stdin.read()
    workspace.caches.healing(lambda: capture(workspace, Reader(name, text)))


if __name__ == "__main__":
    _capture_stdin(sys.argv[1], Path(sys.argv[2]))
