"""archive.md: every entry that was removed, with its date, topic and reason."""

from collections.abc import Sequence
from datetime import date

from memctl.store import secrets
from memctl.store.entry import Entry, as_headings, render
from memctl.store.topic import read_topic


def as_archived(entry: Entry, reason: str, today: date, by: str | None = None) -> Entry:
    tagged = entry.retagged(archived=today, topic=entry.topic, under=as_headings(entry.context), reason=reason, by=by)
    return tagged._replace(text=secrets.redact(entry.text))


def extended(text: str, entries: Sequence[Entry]) -> str:
    # A large archive is slow to parse, and only a comment or fence that someone has typed can swallow what follows.
    if any(f"\n{start}" in text for start in ("<", "```", "~~~")):
        return read_topic("archive", text).appended([entry._replace(headings=()) for entry in entries]).text
    return text + "\n" * (not text.endswith("\n")) + "".join(map(render, entries))


def archived_entries(text: str) -> list[Entry]:
    """The archived entries, each with the topic, and so the id, that it had."""
    entries = read_topic("archive", text).entries
    return [e._replace(topic=e.tags.topic, headings=e.tags.under) for e in entries if e.tags.archived and e.tags.topic]


def revived(entry: Entry) -> Entry:
    return entry.retagged(archived=None, topic=None, under=(), reason=None, by=None)
