"""What a team's topic must not pass on: to a model, or from this machine to the repository."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from memctl.errors import MemctlError
from memctl.store.entry import Entry
from memctl.store.private import holds_private
from memctl.store.secrets import find_secret

MAX_PATTERNS, MAX_PATTERN_CHARS = 50, 200
# Headings are indexed again with each entry below them.
MAX_HEADING_CHARS = 1000


def as_shared(entry: Entry) -> Entry:
    """The entry as it is written to the checkout. One that every reader would leave out is refused."""
    problem = objection(entry)
    if any(pattern.startswith(("~/", f"{Path.home()}/")) for pattern in entry.tags.files):
        problem = "has `files` outside the checkout"
    if problem:
        raise MemctlError(f"Nothing was stored: an entry for the team {problem}. Correct that and try again.")
    return entry.retagged(branch=None)


def objection(entry: Entry) -> str:
    """Why the entry is left out, or "" if it is not."""
    tags = entry.tags
    patterns = (*tags.files, *tags.commands, *tags.keys, *tags.also)
    if len(patterns) > MAX_PATTERNS or any(len(pattern) > MAX_PATTERN_CHARS for pattern in patterns):
        return f"is over the limit of {MAX_PATTERNS} patterns and keys, of {MAX_PATTERN_CHARS} characters each"
    if sum(map(len, entry.context)) > MAX_HEADING_CHARS:
        return f"has headings over the limit of {MAX_HEADING_CHARS:,} characters"
    for text, not_secret in _parts(entry):
        if found := _objection_to(text, not_secret):
            return found
    return ""


def _parts(entry: Entry) -> Iterator[tuple[str, bool]]:
    """Each is judged by itself, as `add` judges it."""
    tags = entry.tags
    yield entry.text, tags.not_secret
    yield str(tags._replace(when=None, files=(), commands=())), False
    yield entry.topic, True
    for text in (*entry.context, tags.when or "", "\n".join(tags.files), "\n".join(tags.commands)):
        yield text, tags.not_secret


@lru_cache(maxsize=256)
def _objection_to(text: str, not_secret: bool) -> str:
    if secret := find_secret(text, not_secret):
        return f"holds a credential ({secret.kind})"
    return "holds <private> text" if holds_private(text) else ""
