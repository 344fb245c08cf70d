"""The changes that someone has undone, and that no run may make again."""

import re

from memctl.store.history import POST
from memctl.store.layout import LOG
from memctl.writing.draft import Draft


def vetoed_keys(draft: Draft) -> set[str]:
    """The changes that a run made and a revert took back, which also took them out of the log."""
    made = draft.store.git("log", "--format=%b", f"--grep=^{POST}", check=False) if draft.store.exists() else ""
    key = r"(?m)^- .* \[(\w{8})\]\r?$"
    return set(re.findall(key, made)) - set(re.findall(key, draft.read(LOG) or ""))
