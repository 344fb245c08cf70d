"""archive.md: every entry that was removed, with its date, topic and reason."""

import re
from collections.abc import Sequence
from datetime import date

from memctl.store import secrets
from memctl.store.entry import BY_PLACE, Entry, as_headings, render, told_apart
from memctl.store.topic import read_topic


def as_archived(entry: Entry, reason: str, today: date, by: str | None = None) -> Entry:
    tagged = entry.retagged(archived=today, topic=entry.topic, under=as_headings(entry.context), reason=reason, by=by)
    return tagged.retagged(id=entry.key)._replace(text=secrets.redact(entry.text))


def extended(text: str, entries: Sequence[Entry]) -> str:
    # A large archive is slow to parse, and only a comment or fence that someone has typed can swallow what follows.
    if any(f"\n{start}" in text for start in ("<", "```", "~~~")):
        return read_topic("archive", text).appended([entry._replace(headings=()) for entry in entries]).text
    return text + "\n" * (not text.endswith("\n")) + "".join(map(render, entries))


def archived_entries(text: str) -> list[Entry]:
    """The archived entries, each with the topic, and so the id, that it had."""
    records = [entry for entry in read_topic("archive", text).entries if entry.tags.archived]
    return told_apart([Entry(e.text, e.tags, e.tags.topic, e.tags.under, e.line) for e in records if e.tags.topic])


def retired_ids(text: str) -> set[str]:
    """The ids, up to their place, that removed entries had. Finding them needs no parsing."""
    return set(re.findall(rf"\[id:([0-9a-z]{{{BY_PLACE}}})", text))


def revived(entry: Entry) -> Entry:
    return entry.retagged(archived=None, topic=None, under=(), reason=None, by=None, id=None)
