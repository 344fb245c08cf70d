"""Commits hand edits, fetches, merges by entry and pushes."""

import random
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process

from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store import journal
from memctl.store.archive import archived_entries, revived
from memctl.store.entry import Entry
from memctl.store.index import is_index_path
from memctl.store.layout import ARCHIVE, FORMAT_FILE, Store, require_format
from memctl.store.lock import try_lock
from memctl.store.records import REVIEW, Record
from memctl.store.remote import Remote
from memctl.store.tree_merge import entries_by_id
from memctl.writing.draft import Draft
from memctl.writing.merging import Merged, merge_commits
from memctl.writing.transaction import commit, commit_hand_edits, writing

_ATTEMPTS = 8
_EDIT_LIKENESS = 60
_BY_A_PERSON = r"(?:forgotten|replaced|edited|finished|block \w+|.* by review)$"


class Synced(NamedTuple):
    remote: str
    received: int  # Commits.
    sent: int
    to_review: int

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def sync(workspace: Workspace, address: str | None) -> Synced:
    store, git = workspace.store, workspace.store.git
    store.check_format()
    remote = Remote(git, address)
    own = git("branch", "--show-current", check=False).strip() if git.folder.is_dir() else "main"
    branch = remote.branch(own)  # First, so that a wrong address creates nothing.
    with writing(workspace) as draft:
        _commit_all(draft)
    received = to_review = 0
    with try_lock(store.private / "sync.lock", 600) as held:
        for attempt in range(_ATTEMPTS if held else 0):
            theirs = remote.fetch(branch) if branch else None
            if theirs and (behind := int(git("rev-list", "--count", f"HEAD..{theirs}"))):
                _require_store(store, theirs, remote.name)
                with writing(workspace) as draft:
                    _commit_all(draft)
                    workspace.fresh()
                    to_review += _merge(Draft(workspace), theirs)
                received += behind
            remote.record()
            head = git.head()
            sent = int(git("rev-list", "--count", f"{theirs}..{head}" if theirs else head))
            if not sent or remote.push(head, branch or own or "main"):
                if received:
                    workspace.complete_vectors(workspace.fresh())
                return Synced(remote.name, received, sent, to_review)
            time.sleep(random.uniform(0, 0.2 * attempt))
            branch = branch or remote.branch(own)
    raise MemctlError(f"Other syncs with {remote.name} kept getting in first. Nothing is lost; try again.")


def _commit_all(draft: Draft) -> None:
    """Commit the hand edits. Those to the index come last, once what was typed there has moved to a topic."""
    commit_hand_edits(draft.store, [path for path in draft.uncommitted if not is_index_path(path)])
    draft.uncommitted = list(filter(is_index_path, draft.uncommitted))
    if not commit(draft, "Rebuild the index"):
        commit_hand_edits(draft.store, draft.uncommitted)


def _require_store(store: Store, commit_id: str, name: str) -> None:
    if version := store.git.show(commit_id, FORMAT_FILE):
        require_format(version, name)
    # A hosting service often starts a repository with a README and a licence.
    elif not all(
        re.match(r"(?i)readme|licen[cs]e|\.git", path)
        for path in store.git("ls-tree", "--name-only", commit_id).split()
    ):
        raise MemctlError(f"{name} holds something other than a memctl store. Give an empty repository.")


def _merge(draft: Draft, theirs: str) -> int:
    """Merge and commit, and count the entries that both sides edited."""
    git = draft.store.git
    head, base = git.head(), git("merge-base", "HEAD", theirs, check=False).strip()
    # A store that holds only its template takes the remote's history as its own, as a clone would.
    is_new = not base and git("rev-list", "--count", "HEAD").strip() == "1" and bool(git.show(theirs, FORMAT_FILE))
    base = head if is_new else base or git("hash-object", "-t", "tree", "--stdin").strip()
    merged = merge_commits(draft, base, theirs)
    removals = _removals(draft, merged)
    edited = set(_edited_twice(merged, removals))
    draft.add_records(REVIEW, edited)
    for entry in (*_lost_to_each_other(removals), *_wanted_after_all(merged, removals)):
        draft.append(revived(entry))
    journal.apply(draft.store, draft.changes(), "Merge the remote's changes", merging=(base, theirs))
    return len(edited)


def _removals(draft: Draft, merged: Merged) -> dict[str, list[Entry]]:
    """For each entry that the merge leaves removed, the archive's records of it."""
    gone = entries_by_id(merged.base).keys() - entries_by_id(merged.result).keys()
    found: dict[str, list[Entry]] = {id: [] for id in gone}
    for entry in archived_entries(draft.read(ARCHIVE) or "") if gone else ():
        if entry.id in gone:
            found[entry.id].append(entry)
    return found


def _edited_twice(merged: Merged, removals: dict[str, list[Entry]]) -> Iterator[Record]:
    was, ours, theirs, now = map(entries_by_id, merged)
    fresh = [
        {id: side[id][0] for id in side.keys() & now.keys() - was.keys() - other.keys()}
        for side, other in ((ours, theirs), (theirs, ours))
    ]
    for id in removals.keys() - ours.keys() - theirs.keys():
        named = {str(entry.tags.by) for entry in removals[id]}
        pair = [min(named & side.keys(), default=None) or _likeliest_edit(was[id][0], side) for side in fresh]
        if pair[0] and pair[1]:
            yield ("edited", "two machines edited the same entry", *sorted((pair[0], pair[1])))


def _wanted_after_all(merged: Merged, removals: dict[str, list[Entry]]) -> Iterator[Entry]:
    """Entries that a rule removed on one machine, not knowing that someone had pinned or renewed them on the other."""
    was, ours, theirs = map(entries_by_id, merged[:3]) if removals else ({}, {}, {})
    for id, records in removals.items():
        if records and not re.match(_BY_A_PERSON, records[-1].tags.reason or ""):
            old = was[id][0].tags
            for entry in (*ours.get(id, ()), *theirs.get(id, ()))[:1]:
                if (entry.tags.pinned, entry.tags.as_of, entry.tags.expires) != (old.pinned, old.as_of, old.expires):
                    yield entry


def _likeliest_edit(old: Entry, candidates: dict[str, Entry]) -> str | None:
    """An edit by hand leaves no record, so likeness has to show it. It only raises a question."""
    texts = {id: entry.text for id, entry in sorted(candidates.items()) if entry.topic == old.topic}
    found = process.extractOne(old.text, texts, scorer=fuzz.ratio, score_cutoff=_EDIT_LIKENESS)
    return found[2] if found else None


def _lost_to_each_other(removals: dict[str, list[Entry]]) -> Iterator[Entry]:
    """If each side kept a different one of a pair, both removals hold and the fact is gone. One comes back."""
    for id, records in removals.items():
        for entry in records:
            if (
                entry.tags.by
                and id < entry.tags.by
                and any(other.tags.by == id for other in removals.get(entry.tags.by, ()))
            ):
                yield entry
                break
