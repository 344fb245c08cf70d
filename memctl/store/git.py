"""Runs git on the store, unaffected by the caller's repository, hooks, identity or signing."""

import os
import re
import shlex
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memctl import files
from memctl.errors import MemctlError
from memctl.processes import python_module

if TYPE_CHECKING:
    import subprocess

# All that memctl ever commits. Other files in the folder are not its business.
TRACKED = ("topics", "indexes", ".meta", "MEMORY.md", "archive.md", ".gitignore", ".gitattributes")
NAME, _EMAIL = "memctl", "memctl@localhost"
PLAIN_FILE = "100"  # How the mode of one starts.
_BUSY_SECONDS = 5
_OPTIONS = {
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "committed",
    "commit.gpgSign": "false",
    "maintenance.auto": "false",
}
# These say how to reach a remote. Every other GIT_* variable may point at someone else's repository.
_TRANSPORT = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")


def environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_TRANSPORT)}


def run_git(
    folder: Path,
    *arguments: str,
    env: dict[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
    detached: bool = False,
) -> "subprocess.CompletedProcess[bytes]":
    import subprocess  # Every command imports this module, and those that only read run no git.

    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=env or environment(),
            input=stdin,
            capture_output=True,
            timeout=timeout,
            start_new_session=detached,  # With no terminal, ssh cannot ask for a password.
            check=False,
        )
    except FileNotFoundError:
        raise MemctlError("git was not found on PATH. Install git, or add its folder to PATH.") from None


def blobs_of(row: str) -> tuple[str | None, str | None]:
    """The old and new blob in a row of `git diff-tree`. Links and submodules count as absent."""
    old_mode, new_mode, old, new, _ = row.removeprefix(":").split()
    before = old if old_mode.startswith(PLAIN_FILE) else None
    after = new if new_mode.startswith(PLAIN_FILE) else None
    return before, after


class Git:
    """The store's repository. GitPython takes longer to import than a commit takes, so writes do without it."""

    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / ".git"

    def environment(self, user_config: bool = False) -> dict[str, str]:
        # Naming the repository outright stops git from finding one that the store lies inside.
        env = environment() | {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(self.root), "LC_ALL": "C"}
        env |= {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_COUNT": str(len(_OPTIONS))}
        for number, (key, value) in enumerate(_OPTIONS.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": NAME, f"GIT_{role}_EMAIL": _EMAIL}
        # A purge changes every commit's id. This lets two machines still tell which commits are the same one.
        env["GIT_COMMITTER_EMAIL"] = _EMAIL.replace("@", f"+{os.urandom(4).hex()}@")
        return env if user_config else env | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def __call__(self, *arguments: str, stdin: str = "", check: bool = True) -> str:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            done = run_git(self.root, *arguments, env=self.environment(), stdin=stdin.encode(errors="surrogateescape"))
            # The store's lock does not hold off an editor's git, or one that a killed writer left running.
            if not re.search(rb"\.lock': File exists|but expected", done.stderr) or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        if check and done.returncode:
            reason = (done.stderr or done.stdout).decode(errors="replace").strip().partition("\n")[0]
            raise MemctlError(f"git {arguments[0]} failed in {self.root}: {reason} Run `memctl doctor`.")
        return done.stdout.decode(errors="surrogateescape")

    def head(self) -> str:
        return self("rev-parse", "--quiet", "--verify", "HEAD", check=False).strip()

    def show(self, revision: str, path: str) -> str:
        return self("cat-file", "blob", f"{revision}:{path}", check=False)

    def empty_tree(self) -> str:
        return self("hash-object", "-t", "tree", "--stdin").strip()

    def differences(self, old: str, new: str) -> Iterator[tuple[str, str | None, str | None]]:
        """Each path that differs between two commits, with its blob in each."""
        rows = self("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")
        for row, path in zip(rows[::2], rows[1::2], strict=False):
            yield path, *blobs_of(row)

    def uncommitted(self, paths: Iterable[str]) -> list[str]:
        rows = self("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *paths)
        return [row[3:] for row in rows.split("\0") if row]

    def unmerged(self) -> list[str]:
        """The files at which a revert has stopped. A fresh clone has no merge driver to settle them."""
        if not (self.folder / "REVERT_HEAD").exists():
            return []
        return sorted({row.partition("\t")[2] for row in self("ls-files", "--unmerged", "-z").split("\0") if row})

    def commit(self, paths: Iterable[str], message: str) -> None:
        """Commit these paths as they are on disk, and nothing else that someone has staged."""
        listed = "\0".join(paths)
        only = []
        if listed:
            self("update-index", "--add", "--remove", "-z", "--stdin", stdin=listed + "\0")
            # Listed in a file because a large run names more paths than a command line holds.
            (paths_file := self.folder / "memctl" / "paths").write_bytes(os.fsencode(listed))
            only = [f"--pathspec-from-file={paths_file}", "--pathspec-file-nul"]
        self("commit", "--quiet", "--only", "--allow-empty", "--cleanup=whitespace", "--file=-", *only, stdin=message)

    def commit_merge(self, paths: Iterable[str], message: str, base: str, theirs: str) -> None:
        """Commit these paths on top of both histories, or just move on to theirs if that is all that it comes to."""
        head = self.head()
        self("reset", "--quiet")  # Whatever someone has staged stays out.
        self("update-index", "--add", "--remove", "-z", "--stdin", stdin="".join(f"{path}\0" for path in paths))
        self._carry_other_files(base, theirs)
        tree, commit = self("write-tree").strip(), theirs
        if base != head or tree != self("rev-parse", f"{theirs}^{{tree}}").strip():
            commit = self("commit-tree", tree, "-p", head, "-p", theirs, stdin=message).strip()
        self("update-ref", "HEAD", commit, head)

    def _carry_other_files(self, base: str, theirs: str) -> None:
        """Keep the remote's plain files that are not memctl's, such as a README, in history but off the disk."""
        for path, _, blob in self.differences(base, theirs):
            if path.partition("/")[0].lower() in (*map(str.lower, TRACKED), "transcripts"):
                continue
            if blob:
                self("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", check=False)
                self("update-index", "--skip-worktree", "--", path, check=False)
            else:
                self("update-index", "--force-remove", "--", path, check=False)

    def configure(self) -> None:
        """Set what a clone does not bring along: the merge driver that `git revert` needs."""
        driver = f"{shlex.join(python_module('memctl.store.merge'))} %O %A %B %P"
        if driver.replace("\\", "\\\\").replace('"', '\\"') in (self.folder / "config").read_text("utf-8", "replace"):
            return
        # These attributes outrank the store's own, so a remote cannot switch on a filter that runs a command.
        files.replace(self.folder / "info" / "attributes", "* -text -filter -ident merge=memctl\n")
        files.replace(self.folder / "info" / "exclude", "/transcripts/\n/.meta/cache/\n")
        if not run_git(self.root, "config", "user.email", env=self.environment(user_config=True)).stdout:
            # Without an identity, a person's plain `git revert` would stop before its commit.
            self("config", "user.name", NAME)
            self("config", "user.email", _EMAIL)
        self("config", "merge.memctl.driver", driver)
