"""Talks to the remote. It never waits for a password without a terminal, and never forces a push."""

import re
import subprocess
import sys
from pathlib import Path

from memctl.errors import MemctlError
from memctl.store.git import Git, run_git
from memctl.store.secrets import redact

_CONTACT_SECONDS, _TRANSFER_SECONDS = 10, 600
_OPTIONS = ("transfer.fsckObjects=true", "protocol.ext.allow=never", "http.lowSpeedLimit=100", "http.lowSpeedTime=30")
# What git says when someone else has pushed first.
_LOST_RACE = r"fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value|already exists"


class Remote:
    def __init__(self, git: Git, address: str | None) -> None:
        self._git = git
        self._recorded = git("config", "remote.origin.url", check=False).strip() if git.folder.is_dir() else ""
        if not (address := address or self._recorded):
            raise MemctlError(
                "No remote is recorded yet. Give one once, as in: memctl sync git@example.com:me/memory.git"
            )
        if address.startswith("-"):
            raise MemctlError(f"{address!r} is not a git address. Give a URL or a folder.")
        is_folder = ":" not in address or Path(address).expanduser().exists()
        self.address = (
            str(Path(address).expanduser().absolute()) if is_folder and address != self._recorded else address
        )
        self.name = re.sub(r"://[^/@]*@", "://", self.address)  # Without any password.

    def _run(self, seconds: int, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        env = self._git.environment(user_config=True)
        attended = sys.stdin is not None and sys.stdin.isatty()
        if not attended:
            env |= {
                "GIT_TERMINAL_PROMPT": "0",
                "GIT_ASKPASS": "",
                "SSH_ASKPASS_REQUIRE": "never",
                "GCM_INTERACTIVE": "never",
            }
        options = [word for option in _OPTIONS for word in ("-c", option)]
        folder = self._git.root if self._git.root.is_dir() else Path(self._git.root.anchor)
        try:
            return run_git(
                folder,
                *options,
                *arguments,
                env=env,
                timeout=_TRANSFER_SECONDS if attended else seconds,
                detached=not attended,
            )
        except subprocess.TimeoutExpired:
            raise self._failure(f"no answer in {seconds} seconds") from None

    def _failure(self, reason: str) -> MemctlError:
        lines = [line.strip() for line in reason.splitlines() if line.strip() and not line.startswith(("hint", "To "))]
        cause = redact(next(iter(lines), "git failed").replace(self.address, self.name))[:300].rstrip(".")
        return MemctlError(
            f"Cannot sync with {self.name}: {cause}. The store still works; check the address and try again."
        )

    def branch(self, own: str) -> str | None:
        """The remote's branch for this store, or None if the remote is empty."""
        done = self._run(_CONTACT_SECONDS, "ls-remote", "--heads", "--", self.address)
        if done.returncode:
            raise self._failure(done.stderr.decode(errors="replace"))
        names = re.findall(r"\trefs/heads/(\S+)", done.stdout.decode(errors="replace"))
        return next((name for name in (own, "main", "master") if name in names), min(names, default=None))

    def fetch(self, branch: str) -> str:
        """The commit at the tip of the remote's branch."""
        tracking = f"refs/remotes/origin/{branch}"
        quiet = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        done = self._run(_TRANSFER_SECONDS, "fetch", *quiet, "--", self.address, f"+refs/heads/{branch}:{tracking}")
        if done.returncode:
            raise self._failure(done.stderr.decode(errors="replace"))
        return self._git("rev-parse", tracking).strip()

    def push(self, commit: str, branch: str) -> bool:
        """False if another machine pushed first."""
        done = self._run(
            _TRANSFER_SECONDS,
            "push",
            "--quiet",
            "--no-follow-tags",
            "--",
            self.address,
            f"{commit}:refs/heads/{branch}",
        )
        reason = done.stderr.decode(errors="replace")
        if done.returncode and not re.search(_LOST_RACE, reason):
            raise self._failure(reason)
        return not done.returncode

    def record(self) -> None:
        if self.address != self._recorded:
            self._git("config", "remote.origin.url", self.address)
            self._git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
