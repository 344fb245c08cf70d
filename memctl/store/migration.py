"""Brings an older store up to the present format."""

import re

from memctl.errors import MemctlError
from memctl.store import journal, messages
from memctl.store.entry import LIST_MARKER
from memctl.store.layout import ARCHIVE, FORMAT, FORMAT_FILE, Store

# Format 1 took these for text, and wrote its own tags after them, starting with a date.
_ENDS_LIKE_A_NEW_TAG = re.compile(
    rf"(?mi)^({LIST_MARKER})(.*\[ *(?:(?:when|files|commands|branch) *:[^\[\]\n]*|not-secret *)\])"
    r" (\[(?:temporal:)?\d{4}-\d\d-\d\d\](?: \[[^\[\]\n]*\])*)(\r?)$"
)


def _from_format_1(text: str) -> str:
    """Format 2 has more tags. Its longer ids, and purges that sync, change no file."""
    return _ENDS_LIKE_A_NEW_TAG.sub(_with_tags_apart, text)


# What brings a topic or the archive from each format to the next.
_STEPS = {1: _from_format_1}


def upgrade(store: Store, version: int) -> None:
    """Needs the lock."""
    changes: dict[str, tuple[str | None, str | None]] = {FORMAT_FILE: (store.read(FORMAT_FILE), f"{FORMAT}\n")}
    for path in (ARCHIVE, *(path for path, _ in store.scan("topics", ".md"))):
        try:
            old = new = store.read(path) or ""
        except (MemctlError, OSError):
            continue  # Reading the store says what is wrong with it.
        for start, step in _STEPS.items():
            if start >= version:
                new = step(new)
        if new != old:
            changes[path] = (old, new)
    journal.apply(store, changes, messages.UPGRADED, also=[path for path in store.uncommitted() if path in changes])


def _with_tags_apart(found: re.Match[str]) -> str:
    """Tags that stand alone on the first line leave all of the next line as text."""
    marker, text, tags, line_end = found.groups()
    return f"{marker}{tags}{line_end}\n{' ' * len(marker)}{text}{line_end}"
