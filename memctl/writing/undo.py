"""Undoes one commit, as `git revert` does, and keeps all that was written since."""

from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store import history
from memctl.store.history import Commit
from memctl.store.layout import FORMAT_FILE
from memctl.writing.merging import merge_commits
from memctl.writing.transaction import NOTES_MOVED, commit, writing


def undo(workspace: Workspace, name: str | None) -> Commit:
    store = workspace.store
    history.find_commit(store, name or "HEAD")  # A wrong name must not create a store.
    with writing(workspace) as draft:
        found = [history.find_commit(store, name)] if name else history.commits(store, 1, f"^{history.POST}")
        if not found:
            raise MemctlError("No consolidation has changed anything yet. Name a change from `memctl log`.")
        target = found[0]
        if history.is_reverted(store, target.id):
            raise MemctlError(f"{target.id[:8]} has been undone already. Name another change from `memctl log`.")
        if not store.git("cat-file", "-t", f"{target.id}^:{FORMAT_FILE}", check=False):
            raise MemctlError("The store's creation cannot be undone. Delete its folder instead.")
        if target.subject == NOTES_MOVED:
            raise MemctlError("The index is generated, so notes cannot go back into it. Forget or edit them instead.")
        merge_commits(draft, target.id, f"{target.id}^")
        if not commit(draft, f'Revert "{target.subject}"\n\nThis reverts commit {target.id}.'):
            raise MemctlError(f"Nothing of {target.id[:8]} is left to undo. Name another change from `memctl log`.")
    workspace.refresh_vectors()
    return target
