"""What git history says about runs that were reverted."""

import re
from collections.abc import Iterator

from memctl.consolidation.rules import Revision
from memctl.store import history
from memctl.store.entry import Entry
from memctl.store.history import POST
from memctl.store.layout import LOG, Store
from memctl.store.tree_merge import entries_by_id
from memctl.writing.draft import Draft


def vetoed_keys(draft: Draft) -> set[str]:
    """The changes that a run made and a revert took back, which also took them out of the log."""
    made = draft.store.git("log", "--format=%b", f"--grep=^{POST}", check=False) if draft.store.exists() else ""
    key = r"(?m)^- .* \[(\w{8})\]\r?$"
    return set(re.findall(key, made)) - set(re.findall(key, draft.read(LOG) or ""))


def overwritten_by_reverts(draft: Draft) -> Iterator[Revision]:
    """Git merges file by file, so reverting a move puts an entry back as it was, whatever was done to it since."""
    for revert, run in _reverts_since_last_run(draft.store):
        moved = history.changed_files(draft.store, f"{run}^", run)
        since = history.changed_files(draft.store, run, f"{revert}^")
        before, after = (_entries({path: texts[at] for path, texts in moved.items()}) for at in (0, 1))
        latest = _entries({path: texts[1] for path, texts in (moved | since).items()})
        ids = [id for id in before.keys() & after.keys() if before[id].topic != after[id].topic]
        for entry in draft.workspace.topics.with_text_ids(ids):
            if entry.text_id not in latest:
                yield Revision("removed again", entry, "a revert brought it back after it was removed")
            elif (
                entry.tags
                == before[entry.text_id].tags
                == after[entry.text_id].tags
                != (tags := latest[entry.text_id].tags)
            ):
                yield Revision("retagged", entry, "a revert took back its new tags", new=entry._replace(tags=tags))


def _reverts_since_last_run(store: Store) -> Iterator[tuple[str, str]]:
    log = store.git("log", "-z", "--format=%H %B", "-50", f'--grep=^\\(Revert "\\)\\?{POST}', check=False)
    for commit in log.split("\0"):
        if not (found := re.match(r'(?s)(\w+) Revert ".*This reverts commit (\w+)', commit)):
            return
        if store.git("cat-file", "-t", found[2], check=False):  # A rebase may have rewritten it.
            yield found[1], found[2]


def _entries(files: dict[str, bytes | None]) -> dict[str, Entry]:
    tree = {path: data.decode(errors="replace") for path, data in files.items() if data}
    return {id: copies[0] for id, copies in entries_by_id(tree).items()}
