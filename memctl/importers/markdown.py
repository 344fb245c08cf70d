"""Reads markdown notes. Headings stay with their entries, as context."""

from contextlib import suppress
from datetime import date

from memctl.importers.batch import Batch
from memctl.store.dates import parse_date
from memctl.store.entry import Entry
from memctl.store.topic import Topic

_MAX_DEPTH = 5
_DATE_KEYS = ("modified", "updated", "last_updated", "date", "created")


def read_markdown(text: str) -> Batch:
    topic = Topic("", text)
    day = written_on(topic.header.values)
    batch = Batch("markdown", [e if e.tags.as_of else e.retagged(date=day) for e in _entries(topic)])
    batch.titles[""] = topic.title or topic.header.text("title")
    if summary := topic.header.text("summary") or topic.header.text("description"):
        batch.headers[""] = {"summary": summary}
    batch.unused_fields = set(topic.header.values) - {"title", "summary", "description", *_DATE_KEYS}
    return batch


def written_on(header: dict[str, object]) -> date | None:
    for key in _DATE_KEYS:
        with suppress(ValueError):
            if day := parse_date(str(header.get(key))):
                return day
    return None


def _entries(topic: Topic) -> list[Entry]:
    # A paragraph that only introduces a list becomes its heading, so that the two cannot be parted.
    leads = {(entry.headings, entry.lead) for entry in topic.entries if entry.lead}
    found = [e._replace(headings=e.context, lead="") for e in topic.entries if (e.headings, e.text) not in leads]
    filled = {entry.headings[:depth] for entry in found for depth in range(len(entry.headings) + 1)}
    filled |= {section.headings[:-1] for section in topic.sections}
    # A heading with nothing under it may be the fact itself.
    bare = [s for s in topic.sections if s.headings not in filled and len(s.headings[-1].split()) > 2]
    found += [Entry(section.headings[-1], headings=section.headings[:-1], line=section.start + 1) for section in bare]
    return [entry._replace(headings=_shallow(entry.headings)) for entry in sorted(found, key=lambda entry: entry.line)]


def _shallow(headings: tuple[str, ...]) -> tuple[str, ...]:
    """Markdown has five heading levels below a title."""
    headings = tuple(" ".join(heading.split()) for heading in headings)
    return (
        (*headings[: _MAX_DEPTH - 1], ": ".join(headings[_MAX_DEPTH - 1 :])) if len(headings) > _MAX_DEPTH else headings
    )
