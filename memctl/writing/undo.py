"""Undoes one commit, as `git revert` does, and keeps all that was written since."""

from memctl import files
from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store import history
from memctl.store.history import Commit
from memctl.store.index import is_index_path
from memctl.store.layout import FORMAT_FILE
from memctl.store.tree_merge import Tree, entries_by_id, merge_trees
from memctl.writing.draft import Draft
from memctl.writing.transaction import commit, writing


def undo(workspace: Workspace, name: str | None) -> Commit:
    store = workspace.store
    history.commits(store, 1)  # With no history, this fails before a store is created.
    with writing(workspace) as draft:
        found = [history.find_commit(store, name)] if name else history.commits(store, 1, f"^{history.POST}")
        if not found:
            raise MemctlError("No consolidation has changed anything yet. Name a change from `memctl log`.")
        target = found[0]
        if history.is_reverted(store, target.id):
            raise MemctlError(f"{target.id[:8]} has been undone already. Name another change from `memctl log`.")
        if not store.git("cat-file", "-t", f"{target.id}^:{FORMAT_FILE}", check=False):
            raise MemctlError("The store's creation cannot be undone. Delete its folder instead.")
        merge_into(draft, *trees_between(draft, target.id, f"{target.id}^"))
        if not commit(draft, f'Revert "{target.subject}"\n\nThis reverts commit {target.id}.'):
            raise MemctlError(f"Nothing of {target.id[:8]} is left to undo. Name another change from `memctl log`.")
    workspace.refresh_vectors()
    return target


def trees_between(draft: Draft, old: str, new: str) -> tuple[Tree, Tree]:
    """The text of the files that differ between two commits, apart from the generated index."""
    trees: tuple[dict[str, str], dict[str, str]] = ({}, {})
    for path, versions in history.changed_files(draft.store, old, new).items():
        try:
            texts = [None if data is None else files.decode(data, path) for data in versions]
            draft.read(path)
        except MemctlError as error:
            draft.workspace.warn(f"Skipped: {error}")
            continue
        for tree, text in zip(trees, texts, strict=True):
            if text is not None and not is_index_path(path):
                tree[path] = text
    return trees


def merge_into(draft: Draft, base: Tree, theirs: Tree) -> None:
    """Make the changes that lead from `base` to `theirs`."""
    touched = {*entries_by_id(base), *entries_by_id(theirs)}
    # An entry may have moved to another topic since.
    paths = {*base, *theirs, *(entry.path for entry in draft.workspace.topics.with_ids(touched))}
    ours = {path: text for path in paths if (text := draft.read(path)) is not None}
    merged = merge_trees(base, ours, theirs)
    for path in paths:
        draft.write(path, merged.get(path))
