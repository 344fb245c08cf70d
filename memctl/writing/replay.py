"""Brings the changes between two commits into a draft, for undo and sync."""

from collections.abc import Callable, Iterable

from memctl.cache.cache import Cache
from memctl.store import history
from memctl.store.layout import Store
from memctl.store.merge.lineage import added_between
from memctl.store.merge.trees import Merged, Tree, entries_of, merge_trees
from memctl.writing.draft import Draft


def merge_commits(draft: Draft, old: str, new: str, also: Iterable[str] = ()) -> Merged:
    """Make in the draft the changes that lead from one commit to another. The index is left to be generated."""
    merged = plan_merge(draft.store, draft.caches.topics, old, new, "HEAD", draft.read, also)
    for path in {*merged.ours, *merged.result}:
        draft.write(path, merged.result.get(path))
    for fate in merged.survey.fates:
        for version in fate:
            if version and fate.result and version.place != fate.result.place:
                draft.follow(version, fate.result)
    return merged


def plan_merge(
    store: Store,
    topics: Cache,
    old: str,
    new: str,
    onto: str,
    read: Callable[[str], str | None],
    also: Iterable[str] = (),
) -> Merged:
    """What those changes make of the commit `onto`, whose files `read` gives. `also` brings in more files."""
    base, theirs = history.changed_trees(store, old, new)
    they_changed = _changed_texts(base, theirs)
    # One of these entries may have moved to another topic since.
    elsewhere = {*also, *(entry.path for entry in topics.with_words(*they_changed))} - {*base, *theirs}
    for path in elsewhere:
        if text := history.text_at(store, old, path):
            base[path] = theirs[path] = text
    ours = {path: now for path in {*base, *theirs, *elsewhere} if (now := read(path)) is not None}
    changed = they_changed | _changed_texts(base, ours)
    we_added, they_added = (added_between(store, old, tip, changed) for tip in (onto, new))
    return merge_trees(base, ours, theirs, we_added, they_added)


def _changed_texts(base: Tree, side: Tree) -> set[str]:
    """The texts of the base's entries that this side has removed, moved or retagged."""

    def states(tree: Tree) -> Iterable[tuple[str, object]]:
        return ((entry.text, (entry.place, entry.tags, entry.copy)) for entry in entries_of(tree))

    return {text for text, _ in set(states(base)) - set(states(side))}
