"""Refuses a git that is too old, before it can do half a job."""

import re
from functools import cache
from pathlib import Path

from memctl.errors import MemctlError
from memctl.store.git import run_git

# The first that can be told to ignore the user's own config, with its signing and hooks.
_OLDEST = (2, 32)


@cache
def require_recent_git() -> None:
    said = run_git(Path(__file__).parent, "version").stdout.decode(errors="replace")
    found = re.search(r"(\d+)\.(\d+)[\d.]*", said)
    if found and (int(found[1]), int(found[2])) < _OLDEST:
        oldest = ".".join(map(str, _OLDEST))
        raise MemctlError(f"memctl needs git {oldest} or later, and found {found[0]}. Put a newer git first on PATH.")
