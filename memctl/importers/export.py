"""memctl's own JSON Lines: every topic and entry, archived ones too, in a form that import restores exactly."""

import json
from collections.abc import Iterator
from typing import Any

from memctl.cache.caches import Caches
from memctl.errors import MemctlError
from memctl.importers.batch import Batch, Format, items
from memctl.store.entry import Entry, as_headings, one_line, topic_path
from memctl.store.layout import is_tracked
from memctl.store.tags import read_tags

# The key that marks each line as an export's, and holds its version.
EXPORT, _VERSION = "memctl", 1
_HEADING_LEVELS, _HEADING_CHARS, _TAG_CHARS = 5, 10_000, 100_000


def export_lines(caches: Caches) -> Iterator[str]:
    cache = caches.fresh()
    caches.archive.refresh()
    for found in cache.outlines():
        header = caches.store.header(found.name).values
        about = {"title": found.title, "header": header}
        for entry in cache.in_file(topic_path(found.name)):
            yield _line(entry, about)
            about = {}
    for entry in caches.archive.entries():
        yield _line(entry, {})


def _line(entry: Entry, about: dict[str, Any]) -> str:
    place = {"topic": entry.topic, "headings": as_headings(entry.context)}
    row = {EXPORT: _VERSION, "id": entry.id, **place, "text": entry.text, "tags": str(entry.tags), **about}
    return json.dumps(row, ensure_ascii=False) + "\n"


def read_export(rows: list[Any]) -> Batch:
    batch = Batch(Format.EXPORT)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict) or not all(isinstance(row.get(key), str) for key in ("topic", "text", "tags")):
            batch.skip(f"record {number}", "it has no topic, text or tags")
            continue
        if row.get(EXPORT) != _VERSION:
            raise MemctlError("That export is from a newer memctl. Upgrade memctl and try again.")
        topic = row["topic"]
        if not topic.isprintable() or not is_tracked(topic_path(topic)):
            batch.skip(f"record {number}", "its topic is not a valid name")
            continue
        headings = [one_line(str(heading), _HEADING_CHARS) for heading in items(row.get("headings"))[:_HEADING_LEVELS]]
        tags = read_tags(one_line(row["tags"], _TAG_CHARS))
        batch.entries.append(Entry(row["text"], tags, topic, tuple(filter(None, headings))))
        if isinstance(row.get("title"), str):
            batch.titles[topic] = row["title"]
        if row.get("header") and isinstance(row["header"], dict):
            batch.headers[topic] = row["header"]
    return batch
