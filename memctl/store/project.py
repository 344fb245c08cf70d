"""Which project a folder belongs to: known by its remote, else by its root commit."""

import re
from pathlib import Path
from typing import NamedTuple

from memctl.errors import MemctlError
from memctl.store.entry import project_key, short_hash
from memctl.store.git import run_git
from memctl.store.names import slug


class Project(NamedTuple):
    label: str
    # Best first. The later ones find facts filed before the repository had a remote or a commit.
    keys: tuple[str, ...]

    def folder(self, existing: list[str]) -> str:
        by_key = {project_key(name): name for name in sorted(existing, reverse=True)}
        return next((by_key[key] for key in self.keys if key in by_key), f"{self.label}-{self.keys[0]}")


def find_checkout(folder: Path) -> Path | None:
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


def identify(checkout: Path, hops: int = 3) -> Project | None:
    def ask(*arguments: str) -> str:
        return run_git(checkout, *arguments).stdout.decode(errors="replace").strip()

    try:
        common = ask("rev-parse", "--git-common-dir")
    except MemctlError:
        return None
    if not common:
        return None
    home = (checkout / common).resolve()
    home = home.parent if home.name == ".git" else home
    remotes = dict(line.partition(" ")[::2] for line in ask("config", "--get-regexp", r"^remote\..*\.url$").split("\n"))
    remote = remotes.get("remote.origin.url") or remotes[min(remotes)]
    roots = sorted(ask("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split())
    keys = tuple(short_hash(name) for name in (*roots[:1], str(home).encode(errors="replace").decode()))
    label = home.name
    if remote and (local := checkout / remote.removeprefix("file://")).is_dir():
        # A clone of a folder on this machine is the project that the folder is.
        if hops and (origin := identify(local.resolve(), hops - 1)):
            return Project(origin.label, origin.keys if len(origin.keys) > 1 else keys)
    elif remote:
        address = re.sub(r"^(\w[\w+]*://)?([^@/]*@)?([^/:]*)(:\d+(?=/))?[:/]*", r"\3/", remote.lower())
        address = address.rstrip("/").removesuffix(".git")
        label, keys = address.rpartition("/")[2], (short_hash(address), *keys)
    return Project(slug(label.removesuffix(".git"))[:40] or "project", keys)
