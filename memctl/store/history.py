"""Reads the store's git history."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from memctl.errors import MemctlError
from memctl.store.index import is_index_path
from memctl.store.layout import Store, is_tracked

if TYPE_CHECKING:
    import git

POST = "post-consolidation"
_DIFF_LINES = 1500


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    body: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


@contextmanager
def _repository(store: Store) -> Iterator["git.Repo"]:
    if not store.git.folder.is_dir() or not store.git.head():
        raise MemctlError(f"{store.root} has no history yet. Start one with `memctl add`.")
    import git

    with git.Repo(store.root, expand_vars=False) as repo:
        # GitPython passes on the caller's environment, so what a git hook exports must be overridden.
        own = {"GIT_COMMON_DIR": store.git.folder, "GIT_OBJECT_DIRECTORY": store.git.folder / "objects"}
        repo.git.update_environment(**store.git.environment(), **{key: os.fspath(path) for key, path in own.items()})
        yield repo


def _record(commit: "git.Commit") -> Commit:
    subject, _, body = str(commit.message).partition("\n")
    return Commit(commit.hexsha, commit.committed_datetime.isoformat(timespec="minutes"), subject, body.strip())


def commits(store: Store, limit: int, grep: str = "") -> list[Commit]:
    if not store.git.folder.is_dir():
        return []
    with _repository(store) as repo:
        return [_record(commit) for commit in repo.iter_commits("HEAD", max_count=limit, grep=grep or None)]


def find_commit(store: Store, name: str) -> Commit:
    with _repository(store) as repo:
        found = store.git("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", check=False)
        if not re.fullmatch(r"[0-9a-f]+\n", found):
            raise MemctlError(f"No change is named {name!r}. `memctl log` lists them.")
        return _record(repo.commit(found.strip()))


def order_of_adds(store: Store) -> dict[str, int]:
    """When `add` last stated each text, as a count from 1. A date alone does not order the statements of one day."""
    subjects = store.git("log", "--reverse", "--format=%s", check=False) if store.git.folder.is_dir() else ""
    ids = re.findall(r"(?m)^(?:Add|Update|Replace \w+ with) (\w{8})\w* in ", subjects)
    return {id: number for number, id in enumerate(ids, 1)}


def is_reverted(store: Store, commit: str) -> bool:
    reverts = store.git("rev-list", "-1", f"--grep=^This reverts commit {commit}", f"{commit}..HEAD").strip()
    return bool(reverts) and not is_reverted(store, reverts)


def describe_change(store: Store, name: str) -> dict[str, Any]:
    """A commit and the lines that it added to and removed from topics."""
    commit = find_commit(store, name)
    patch = store.git(
        "-c",
        "core.quotePath=false",
        "show",
        "--format=",
        "-m",
        "--first-parent",
        "--no-renames",
        "--no-ext-diff",
        "-U0",
        commit.id,
        "--",
        "topics",
    )
    rows = patch.encode(errors="replace").decode().split("\n")
    changed: list[dict[str, Any]] = []
    in_hunk = False
    for row in rows[:_DIFF_LINES]:
        if row.startswith("diff --git "):
            changed.append({"path": row[row.index(" b/") + 3 :] if " b/" in row else row[11:], "lines": []})
        elif in_hunk and row[:1] in "+-" and row[1:].strip():
            changed[-1]["lines"].append(row[:2000])
        in_hunk = row.startswith("@@") or (in_hunk and not row.startswith("diff --git "))
    return commit.to_json() | {
        "files": changed,
        "truncated": len(rows) > _DIFF_LINES,
        "undone": is_reverted(store, commit.id),
    }


def parent_of(store: Store, commit: str) -> str:
    """Its first parent, or the empty tree."""
    parent = store.git("rev-parse", "--quiet", "--verify", f"{commit}^", check=False)
    return (parent or store.git("hash-object", "-t", "tree", "--stdin")).strip()


def text_at(store: Store, commit: str, path: str) -> str:
    return store.git.show(commit, path).encode(errors="replace").decode()


def changed_trees(store: Store, old: str, new: str) -> tuple[dict[str, str], dict[str, str]]:
    """Both versions of each file that differs between two commits, except for the generated index."""
    trees: tuple[dict[str, str], dict[str, str]] = ({}, {})
    for path, versions in changed_files(store, old, new).items():
        for tree, data in zip(trees, versions, strict=True):
            if data is not None and not is_index_path(path):
                # Bytes that are not UTF-8 are marked, so that one badly saved file stops no other.
                tree[path] = data.decode(errors="replace").replace("\0", "")
    return trees


def changed_files(store: Store, old: str, new: str) -> dict[str, tuple[bytes | None, bytes | None]]:
    """The store's files that differ between two commits. Links and submodules count as absent."""
    with _repository(store) as repo:
        rows = store.git("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")
        changed = {}
        for row, path in zip(rows[::2], rows[1::2], strict=False):
            if is_tracked(path) and path.isprintable():
                old_mode, new_mode, old_blob, new_blob, _ = row[1:].split()
                before, after = (
                    repo.odb.stream(bytes.fromhex(blob)).read() if mode.startswith("100") else None
                    for mode, blob in ((old_mode, old_blob), (new_mode, new_blob))
                )
                changed[path] = (before, after)
        return changed
