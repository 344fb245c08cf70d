"""Commits hand edits, fetches, merges by entry and pushes."""

import random
import re
import time
from typing import Any, NamedTuple

from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store import journal
from memctl.store.index import is_index_path
from memctl.store.layout import FORMAT_FILE, Store, require_format
from memctl.store.lock import try_lock
from memctl.store.remote import Remote
from memctl.writing.draft import Draft
from memctl.writing.merging import merge_commits
from memctl.writing.reconcile import reconcile
from memctl.writing.transaction import add_learned, commit, commit_hand_edits, writing

_ATTEMPTS = 8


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
        workspace.projects.at(workspace.folder)  # A remote that has just been renamed is news for the other machines.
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
    message = "Record how projects are recognised" if add_learned(draft) else "Rebuild the index"
    if not commit(draft, message):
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
    edited = reconcile(draft, merge_commits(draft, base, theirs))
    journal.apply(draft.store, draft.changes(), "Merge the remote's changes", merging=(base, theirs))
    return edited
