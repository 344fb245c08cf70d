"""memctl's own JSON Lines: every topic and entry, archived ones too, in a form that import restores exactly."""

import json
from collections.abc import Iterator
from typing import Any

from memctl.cache.caches import Caches
from memctl.errors import MemctlError
from memctl.importers.batch import Batch, items
from memctl.store.entry import Entry, as_headings, one_line, topic_path
from memctl.store.layout import is_tracked
from memctl.store.tags import read_tags

EXPORT = "memctl"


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
    row = {EXPORT: 1, "id": entry.id, "topic": entry.topic, "headings": as_headings(entry.context), "text": entry.text}
    return json.dumps(row | {"tags": str(entry.tags)} | about, ensure_ascii=False) + "\n"


def read_export(rows: list[Any]) -> Batch:
    batch = Batch(EXPORT)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict) or not all(isinstance(row.get(key), str) for key in ("topic", "text", "tags")):
            batch.skip(f"record {number}", "it has no topic, text or tags")
            continue
        if row.get(EXPORT) != 1:
            raise MemctlError("That export is from a newer memctl. Upgrade memctl and try again.")
        topic = row["topic"]
        if not topic.isprintable() or not is_tracked(topic_path(topic)):
            batch.skip(f"record {number}", "its topic is not a valid name")
            continue
        headings = tuple(filter(None, (one_line(str(heading), 10_000) for heading in items(row.get("headings"))[:5])))
        batch.entries.append(Entry(row["text"], read_tags(one_line(row["tags"], 100_000)), topic, headings))
        if isinstance(row.get("title"), str):
            batch.titles[topic] = row["title"]
        if row.get("header") and isinstance(row["header"], dict):
            batch.headers[topic] = row["header"]
    return batch
