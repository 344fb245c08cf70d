"""Notices that someone has run `git revert` in the store. Every command asks, so this starts no process."""

import os
import re

from memctl import files
from memctl.store.layout import Store

_TAIL_BYTES = 4096
_REVERT = rb"(?m)^[0-9a-f]+ ([0-9a-f]+) [^\t\n]*\t(?:revert|commit: Revert)"


def unchecked_reverts(store: Store) -> list[str]:
    """The latest reverts whose result memctl has not looked at, oldest first."""
    reverts = _latest_reverts(store)
    if not reverts:
        return []
    try:
        checked = (store.private / "reverts-checked").read_text().split()
    except OSError:
        checked = []
    return [commit for commit in reverts if commit not in checked]


def mark_checked(store: Store) -> None:
    files.replace(store.private / "reverts-checked", "\n".join(_latest_reverts(store)))


def _latest_reverts(store: Store) -> list[str]:
    try:
        with (store.git.folder / "logs" / "HEAD").open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = log.read()
    except OSError:
        return []
    if b"evert" not in tail:
        return []  # Spares every command the compiling of the pattern.
    return [commit.decode() for commit in re.findall(_REVERT, tail)]
