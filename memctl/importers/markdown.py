"""Reads markdown notes. Headings stay with their entries, as context."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

from memctl.importers.batch import Batch, Format, fields
from memctl.importers.other_stores import add_deerflow_fact
from memctl.store.dates import parse_date
from memctl.store.entry import Entry, as_headings
from memctl.store.topic import Topic

# Around what `memctl setup` writes into a client's instructions.
INSTRUCTION_MARKS = ("<!-- memctl: start -->", "<!-- memctl: end -->")
_DATE_KEYS = ("modified", "updated", "lastupdated", "date", "created")
_MEMORY_TYPES = ("user", "feedback", "project", "reference")
# Agents also grow such files into whole documents, whose entries are better kept apart.
_ONE_MEMORY_CHARS = 6000
_BASIC_SECTIONS = ((), ("Observations",), ("Relations",))


def read_markdown(text: str) -> Batch:
    text, own = re.subn(
        "(?s)" + ".*?".join(INSTRUCTION_MARKS), lambda found: "\n" * found[0].count("\n"), text, count=1
    )
    topic = Topic("", text)
    header = fields(topic.header.values)
    header |= fields(header.pop("metadata", None))
    day = next(filter(None, (_date(header.get(key)) for key in _DATE_KEYS)), None)
    body = "".join(topic.lines[topic.header.length :]).strip()
    if str(header.get("type")).lower() in _MEMORY_TYPES and header.get("name") and len(body) < _ONE_MEMORY_CHARS:
        return _claude_memory(header, body, day)
    if not header and len(topic.sections) == 1 and body.count("\n**Why") == 1 and _is_one_memory(topic):
        return _claude_memory({"type": "", "name": body}, body, day)
    if "confidence" in header and str(header.get("id")).startswith("fact"):
        return _deerflow_fact(header, topic)
    batch = Batch(Format.BASIC_MEMORY if "permalink" in header else Format.MARKDOWN)
    if own:
        batch.skip(INSTRUCTION_MARKS[0], "these are memctl's own instructions")
    batch.titles[""] = title = topic.title or topic.header.text("title")
    for entry in _entries(topic):
        if batch.format is Format.BASIC_MEMORY:
            entry = _observation(entry, title)
        if not entry.tags.as_of:
            entry = entry.retagged(date=day)
        batch.entries.append(entry)
    if summary := topic.header.text("summary") or topic.header.text("description"):
        batch.headers[""] = {"summary": summary}
    batch.note_unused(header, ("title", "summary", "description", *_DATE_KEYS))
    return batch


def _date(value: object) -> date | None:
    with suppress(ValueError):
        return parse_date(str(value))
    return None


def _is_one_memory(topic: Topic) -> bool:
    """Claude Code's layout without its frontmatter: a statement, then why and how to apply it."""
    return not topic.title and all(entry.text.startswith(("**Why", "**How")) for entry in topic.entries[1:])


def _claude_memory(header: dict[str, Any], body: str, day: date | None) -> Batch:
    """One file is one memory, with its "Why" and "How to apply"."""
    batch = Batch(Format.CLAUDE_MEMORY)
    kind = header["type"].lower()
    description = header.get("description") if isinstance(header.get("description"), str) else ""
    batch.add(header["name"], body or description, kind, description if body else "", date=day, kind=kind)
    batch.note_unused(header, ("type", "description", *_DATE_KEYS))
    return batch


def _deerflow_fact(header: dict[str, Any], topic: Topic) -> Batch:
    batch = Batch(Format.DEERFLOW)
    content = "".join(topic.lines[topic.sections[0].body :]).strip() or topic.title
    add_deerflow_fact(batch, header | {"content": content})
    return batch


def _observation(entry: Entry, title: str) -> Entry:
    """basic-memory's `[category] text` and `relation [[Target]]`, both of which are about the note's subject."""
    if title and entry.headings in _BASIC_SECTIONS:
        entry = entry._replace(headings=(title,))
    if found := re.fullmatch(r"\[([^\W\d][\w -]+)\] +(.+)", entry.text, re.S):
        return entry._replace(text=found[2]).retagged(kind=found[1].lower())
    if found := re.fullmatch(r'(\w+|"[^"]+") (\[\[.+)', entry.text):
        return entry._replace(text=" ".join((title, found[1].strip('"').replace("_", " "), found[2])).strip())
    return entry


def _entries(topic: Topic) -> list[Entry]:
    # A paragraph that only introduces a list becomes its heading, so that the two cannot be parted.
    leads = {(entry.headings, entry.lead) for entry in topic.entries if entry.lead}
    found = [e._replace(headings=e.context, lead="") for e in topic.entries if (e.headings, e.text) not in leads]
    found += [heading for heading in topic.bare_headings() if len(heading.text.split()) > 2]
    found.sort(key=lambda entry: entry.line)
    return [entry._replace(headings=as_headings(entry.headings)) for entry in found]
