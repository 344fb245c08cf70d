"""The one write path: lock, change, index, commit."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memctl import files
from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store import journal, secrets
from memctl.store.layout import Store
from memctl.store.opening import open_for_writing
from memctl.writing import health
from memctl.writing.draft import Draft


@contextmanager
def writing(workspace: Workspace) -> Iterator[Draft]:
    """Wait for this writer's turn. Nothing is written unless the draft is committed."""
    workspace.fresh()  # First without the lock, since reading a large store anew takes a while.
    with open_for_writing(workspace.store):
        workspace.fresh()
        yield Draft(workspace, workspace.store.uncommitted())


def commit(draft: Draft, message: str) -> bool:
    """Write the draft as one commit, and say whether it changed anything."""
    draft.adopt_index_notes()
    if not (changes := draft.changes()):
        return False
    # Hand edits get a commit of their own, so that undoing this write does not undo them.
    commit_hand_edits(draft.store, [path for path in draft.uncommitted if path in changes])
    journal.apply(draft.store, changes, secrets.redact(message))
    health.count_write(draft.workspace)
    return True


def commit_hand_edits(store: Store, paths: list[str]) -> None:
    if leaks := find_leaks(store, paths):
        raise MemctlError(next(iter(leaks.values())))
    if paths:
        store.git.commit(paths, "Record hand edits")


def find_leaks(store: Store, paths: Iterable[str]) -> dict[str, str]:
    """For each file with an uncommitted line that looks like a credential, a message that names the line."""
    leaks = {}
    for path in paths:
        try:
            text = store.read(path) or ""
        except (MemctlError, OSError):
            continue
        if found := secrets.secret_lines(files.plain(text)):
            committed = set(files.plain(store.git.show("HEAD", path)).split("\n"))
            for number, line, kind in reversed(found):
                if line not in committed:
                    leaks[path] = f"{path}:{number} looks like a credential ({kind}) and was not committed. Remove it."
    return leaks
