"""Changes in words: for the commit message, the log and the command line.

A line that quotes or hashes an entry also gives its id, by which a purge finds the line and removes it whole.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from memctl.consolidation.changes import Action, Change
from memctl.store.entry import Entry, one_line
from memctl.store.secrets import excerpt

_QUOTED_CHARS = 200
_KEYS = r"(?m)^- .* \[(\w{8}(?: \w{8})*)\]\r?$"
# These leave every text as it was, so the changes of one reason share a line.
_FOLDED = (Action.KEPT_BOTH, Action.FILED, Action.LEFT, Action.CUED)
# For a reader, these are only counted.
_MINOR = (Action.LINKED, Action.UNLINKED, Action.SUMMARISED, Action.CUED)


def summary(changes: Sequence[Change]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(change.kind for change in changes).items())


def for_reading(changes: Sequence[Change]) -> list[str]:
    return [_line(group) for group in _groups(changes) if group[0].kind not in _MINOR]


def for_the_record(changes: Sequence[Change], with_keys: bool = True) -> str:
    lines = []
    for group in _groups(changes):
        line = f"- {_line(group)}"
        if group[0].kind in _FOLDED and group[0].entries:
            line += f" ({' '.join(entry.id for change in group for entry in change.entries)})"
        if with_keys and group[0].key:
            line += f" [{' '.join(change.key for change in group)}]"
        lines.append(line)
    return "\n".join(lines)


def keys_in(record: str) -> set[str]:
    return {key for keys in re.findall(_KEYS, record) for key in keys.split()}


def review_subject(changes: Sequence[Change]) -> str:
    """One decision is told in full, in the form of an add's subject, and several are counted."""
    first = changes[0]
    if len(changes) > 1:
        return f"Review: {summary(changes)}"
    if not first.entries:
        return f"Review {first.kind} {one_line(first.reason, _QUOTED_CHARS)}"
    if first.kind == Action.FILED:
        return f"Review filed {first.entries[0].id} {first.reason}: {excerpt(first.entries[0].text)}"
    ids = one_line(" and ".join(entry.id for entry in first.entries[:2]))
    return f"Review {first.kind} {ids} in {first.entries[0].topic}: {excerpt(first.entries[0].text)}"


def _groups(changes: Sequence[Change]) -> list[list[Change]]:
    """The changes of each line, those that remove a text first. Questions are in the review queue instead."""
    groups: dict[object, list[Change]] = defaultdict(list)
    for number, change in enumerate(sorted(changes, key=lambda change: not change.removes)):
        if change.kind in _FOLDED:
            groups[change.kind, change.reason].append(change)
        elif change.kind != Action.TO_REVIEW:
            groups[number].append(change)
    return list(groups.values())


def _line(group: Sequence[Change]) -> str:
    first = group[0]
    if not first.entries:
        return f"{first.kind}: {first.reason}"
    if first.kind in _FOLDED:
        count = sum(len(change.entries) for change in group)
        return f"{first.kind}: {count} {'entry' if count == 1 else 'entries'} {first.reason}"
    line = f"{first.kind}: {_quoted(first.entries[0])}: {first.reason}"
    if first.successor:
        line += f" → {_quoted(first.successor)}"
    return line


def _quoted(entry: Entry) -> str:
    return f'"{excerpt(entry.text, _QUOTED_CHARS)}" ({entry.id} in {entry.topic})'


def split_topics(record: str) -> list[str]:
    return re.findall(rf"(?m)^- {Action.SPLIT}: (.+) into \d+ topics", record)
