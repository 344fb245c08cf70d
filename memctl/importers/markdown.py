"""Reads markdown notes. Headings stay with their entries, as context."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from memctl.importers.batch import Batch, Format, fields
from memctl.importers.days import day_in, day_opening
from memctl.importers.markup import with_sections_as_items, without_logseq_markup
from memctl.importers.other_stores import add_deerflow_fact
from memctl.importers.rule_files import RULE_KEYS, rule_tags
from memctl.store.dates import parse_date
from memctl.store.entry import Entry, as_headings, is_lead
from memctl.store.topic import Topic

# Around what `memctl setup` writes into a client's instructions.
INSTRUCTION_MARKS = ("<!-- memctl: start -->", "<!-- memctl: end -->")
_DATE_KEYS = ("modified", "updated", "lastupdated", "date", "created")
_MEMORY_TYPES = ("user", "feedback", "project", "reference")
# Agents also grow such files into whole documents, whose entries are better kept apart.
_ONE_MEMORY_CHARS = 6000
_BASIC_SECTIONS = (("Observations",), ("Relations",))
_OBSERVATION = re.compile(r"\[([^\W\d][\w -]+)\][ \xa0]+(.+)", re.S)
_RELATION = re.compile(r'(\w+|"[^"]+") (\[\[.+)')


def read_markdown(text: str, path: Path) -> Batch:
    text, own = re.subn(
        "(?s)" + ".*?".join(INSTRUCTION_MARKS), lambda found: "\n" * found[0].count("\n"), text, count=1
    )
    topic = Topic("", with_sections_as_items(without_logseq_markup(text)))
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
    batch = _notes(topic, header, path, day)
    if own:
        batch.skip(INSTRUCTION_MARKS[0], "these are memctl's own instructions")
    return batch


def _notes(topic: Topic, header: dict[str, Any], path: Path, modified: date | None) -> Batch:
    batch = Batch(Format.BASIC_MEMORY if _is_basic_memory(topic, header) else Format.MARKDOWN, modified=modified)
    batch.titles[""] = title = topic.title or topic.header.text("title")
    in_folders = "/".join([*path.parent.parts[-2:], path.stem])  # As in 2026/03/14.md.
    name = in_folders if path.stem.isdecimal() and len(path.stem) <= len("DD") else path.stem
    day = _first_day(batch, day_in, name, title) or modified
    scope = rule_tags(topic)
    for entry in _entries(topic):
        if not entry.tags.as_of:
            entry = entry.retagged(date=_first_day(batch, day_opening, *reversed(entry.headings)) or day)
        if batch.format is Format.BASIC_MEMORY:
            entry = _observation(entry, title or path.stem)
        batch.entries.append(entry.retagged(**(scope | entry.tags.given())))
    if summary := topic.header.text("summary") or topic.header.text("description"):
        batch.headers[""] = {"summary": summary}
    batch.note_unused(header, ("title", "summary", "description", *_DATE_KEYS, *RULE_KEYS))
    return batch


def _first_day(batch: Batch, find: Callable[[str], date | None], *texts: str) -> date | None:
    for text in texts:
        try:
            if day := find(text):
                return day
        except ValueError as error:
            batch.unused_fields.add(f"date: {error}")
    return None


def _is_basic_memory(topic: Topic, header: dict[str, Any]) -> bool:
    """Brackets alone do not show it: in other notes, `[staging]` is part of the fact."""
    observations = [entry for entry in topic.entries if _OBSERVATION.fullmatch(entry.text)]
    relations = [entry for entry in topic.entries if _RELATION.fullmatch(entry.text)]
    if "permalink" in header or (observations and relations):
        return True
    has_its_header = header.get("type") == "note" or {"title", "type"} <= header.keys()
    return any(has_its_header or entry.headings in _BASIC_SECTIONS for entry in observations + relations)


def _date(value: object) -> date | None:
    with suppress(ValueError):
        return parse_date(str(value))
    return None


def _is_one_memory(topic: Topic) -> bool:
    """Claude Code's layout without its frontmatter: a statement, then why and how to apply it."""
    return not topic.title and all(entry.text.startswith(("**Why", "**How")) for entry in topic.entries[1:])


def _claude_memory(header: dict[str, Any], body: str, day: date | None) -> Batch:
    """One file is one memory, with its "Why" and "How to apply"."""
    batch = Batch(Format.CLAUDE_MEMORY, is_one_memory=True, modified=day)
    kind = header["type"].lower()
    description = header.get("description") if isinstance(header.get("description"), str) else ""
    batch.add(header["name"], body or description, kind, description if body else "", date=day, kind=kind)
    batch.note_unused(header, ("type", "description", *_DATE_KEYS))
    return batch


def _deerflow_fact(header: dict[str, Any], topic: Topic) -> Batch:
    batch = Batch(Format.DEERFLOW, is_one_memory=True)
    content = "".join(topic.lines[topic.sections[0].body :]).strip() or topic.title
    add_deerflow_fact(batch, header | {"content": content})
    return batch


def _observation(entry: Entry, title: str) -> Entry:
    """basic-memory's `[category] text` and `relation [[Target]]`, both of which are about the note's subject."""
    if entry.headings in ((), *_BASIC_SECTIONS):
        entry = entry._replace(headings=(title,))
    if found := _OBSERVATION.fullmatch(entry.text):
        return entry._replace(text=found[2]).retagged(kind=found[1].lower())
    if found := _RELATION.fullmatch(entry.text):
        return entry._replace(text=" ".join((title, found[1].strip('"').replace("_", " "), found[2])))
    return entry


def _with_long_leads(topic: Topic) -> Iterator[Entry]:
    """A paragraph that is too long for a lead-in may still end in one, which its list cannot do without."""
    lead, headings = "", None
    for entry in topic.entries:
        marker = topic.markers.get(entry.line)
        if marker and not entry.lead and entry.headings == headings:
            yield entry._replace(lead=lead)
            continue
        yield entry
        lead, headings = "", entry.headings
        if marker == "" and entry.text.endswith((":", "：")):
            last_sentence = re.split(r"(?<=[.!?]) |(?<=[。！？])", " ".join(entry.text.split()))[-1]
            if is_lead(last_sentence):
                lead = last_sentence


def _entries(topic: Topic) -> list[Entry]:
    # A paragraph that only introduces a list becomes its heading, so that the two cannot be parted.
    leads = {(entry.headings, entry.lead) for entry in topic.entries if entry.lead}
    entries = [entry for entry in _with_long_leads(topic) if (entry.headings, entry.text) not in leads]
    found = [entry._replace(headings=entry.context, lead="") for entry in entries]
    found += [heading for heading in topic.bare_headings() if len(heading.text.split()) > 2]
    found.sort(key=lambda entry: entry.line)
    return [entry._replace(headings=as_headings(entry.headings)) for entry in found]
