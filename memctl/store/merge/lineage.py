"""Tells an entry that was moved from the same words added anew, which two versions alone cannot."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

from memctl.store import history
from memctl.store.entry import bare_line
from memctl.store.layout import Store
from memctl.store.merge.fates import follow
from memctl.store.merge.trees import entries_of


def added_between(store: Store, old: str, new: str, texts: Collection[str]) -> set[str]:
    """The full ids, as of `new`, of the entries with these texts that a commit since `old` added.

    A move takes an entry from one place and puts it in another within one commit.
    """
    # For each entry, the commits that added it. Two machines may each have done so.
    added_by: dict[str, set[str]] = defaultdict(set)
    for commit in _commits_that_touch(store, old, new, texts):
        trees = history.changed_trees(store, history.parent_of(store, commit), commit)
        before, after = ([entry for entry in entries_of(tree) if entry.text in texts] for tree in trees)
        became, fresh = follow(before, after)
        arriving = [(entry.full_id, {commit}) for entry in fresh]
        for was in before:
            now = became.get(was)
            if added_by.get(was.full_id) and (now is None or now.full_id != was.full_id):
                # A change concerns only the adds that its machine had seen.
                seen = {add for add in added_by[was.full_id] if _leads_to(store, add, commit)}
                added_by[was.full_id] -= seen
                if now:
                    arriving.append((now.full_id, seen))
        for full_id, commits in arriving:
            added_by[full_id] |= commits
    return {full_id for full_id, commits in added_by.items() if commits}


@lru_cache(maxsize=1024)
def _leads_to(store: Store, earlier: str, later: str) -> bool:
    return not store.git("rev-list", "-1", f"{later}..{earlier}")


def _commits_that_touch(store: Store, old: str, new: str, texts: Collection[str]) -> Iterator[str]:
    if not texts:
        return
    first_lines = {bare_line(text.partition("\n")[0]) for text in texts}
    options = ("--no-merges", "--full-history", "--reverse", "--topo-order", "--no-renames", "--no-ext-diff", "-U0")
    log = store.git("log", *options, "--format=%x00%H", f"{old}..{new}", "--", "topics")
    for patch in log.split("\0")[1:]:
        commit, *lines = patch.split("\n")
        if any(line.startswith(("+", "-")) and bare_line(line[1:]) in first_lines for line in lines):
            yield commit
