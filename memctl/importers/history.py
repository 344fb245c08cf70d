"""What a file used to say, going by the git history of its checkout."""

from collections.abc import Sequence
from pathlib import Path

from memctl.store.entry import Entry, bare_line
from memctl.store.projects.checkout_git import read_checkout

_COMMITS = 200
# Only the changed lines, and with no program that the checkout's config names.
_CHANGES = (
    "--patch",
    "--unified=0",
    "--format=",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-show-signature",
)


def once_in(file: Path, entries: Sequence[Entry]) -> list[Entry]:
    """Those whose lines have all been committed in the file. So their words are the file's, and nobody's edit."""
    if not entries:
        return []
    log = read_checkout(file.parent, "--literal-pathspecs", "log", f"-{_COMMITS}", *_CHANGES, "--", file.name)
    said = {bare_line(line[1:]) for line in log.splitlines() if line.startswith(("+", "-"))}
    return [entry for entry in entries if all(bare_line(line) in said for line in entry.text.splitlines() if line)]
