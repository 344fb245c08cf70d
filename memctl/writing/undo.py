"""Undoes one commit, as `git revert` does, and keeps all that was written since."""

from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store import history
from memctl.store.entry import INDEX, bare_name
from memctl.store.history import Commit
from memctl.store.layout import FORMAT_FILE
from memctl.store.tree_merge import entries_by_id
from memctl.writing.draft import INBOX, Draft
from memctl.writing.merging import Merged, merge_commits
from memctl.writing.transaction import commit, writing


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
        _keep_index_notes(
            draft, merge_commits(draft, target.id, f"{target.id}^"), store.git.show(f"{target.id}^", INDEX)
        )
        if not commit(draft, f'Revert "{target.subject}"\n\nThis reverts commit {target.id}.'):
            raise MemctlError(f"Nothing of {target.id[:8]} is left to undo. Name another change from `memctl log`.")
    workspace.refresh_vectors()
    return target


def _keep_index_notes(draft: Draft, merged: Merged, old_index: str) -> None:
    """The index is generated again, so a note that the commit moved out of it stays where it is."""
    remaining = entries_by_id(merged.result)
    for id, (entry, *_) in entries_by_id(merged.ours).items():
        if id not in remaining and bare_name(entry.topic) == INBOX and entry.text.partition("\n")[0] in old_index:
            draft.append(entry)
