"""Brings the changes between two commits into a draft, for undo and sync."""

from typing import NamedTuple

from memctl.store import history
from memctl.store.index import is_index_path
from memctl.store.tree_merge import Tree, entries_by_id, merge_trees
from memctl.writing.draft import Draft


class Merged(NamedTuple):
    base: Tree
    ours: Tree
    theirs: Tree
    result: Tree


def merge_commits(draft: Draft, old: str, new: str) -> Merged:
    """Make in the draft the changes that lead from one commit to another. The index is left to be generated."""
    base: dict[str, str] = {}
    theirs: dict[str, str] = {}
    for path, versions in history.changed_files(draft.store, old, new).items():
        for tree, data in zip((base, theirs), versions, strict=True):
            if data is not None and not is_index_path(path):
                # Bytes that are not UTF-8 are marked, so that one badly saved file stops no other.
                tree[path] = data.decode(errors="replace").replace("\0", "")
    touched = {*entries_by_id(base), *entries_by_id(theirs)}
    # One of these entries may have moved to another topic since, or have a copy there.
    paths = {*base, *theirs}
    for path in {entry.path for entry in draft.workspace.topics.with_text_ids(touched)} - paths:
        paths.add(path)
        if text := draft.store.git.show(old, path).encode(errors="replace").decode():
            base[path] = theirs[path] = text
    ours = {path: current for path in paths if (current := draft.read(path)) is not None}
    result = merge_trees(base, ours, theirs)
    for path in paths:
        draft.write(path, result.get(path))
    return Merged(base, ours, theirs, result)
