"""The JSON Lines files in .meta/. Each is a set of records, so that git can always merge it."""

import json
from collections.abc import Iterable

LINKS = ".meta/links.jsonl"  # [topic, topic]
REVIEW = ".meta/review.jsonl"  # [kind, reason, id, ...]
DECISIONS = ".meta/decisions.jsonl"  # ["keep", id] or ["keep-both", id, id]

Record = tuple[str, ...]


def parse_records(text: str) -> set[Record]:
    records = set()
    for line in text.removeprefix("\ufeff").split("\n"):
        try:
            record = json.loads(line) if line else None
        except (ValueError, RecursionError):
            continue
        if isinstance(record, list) and len(record) > 1 and all(isinstance(part, str) for part in record):
            records.add(tuple(record))
    return records


def render_records(records: Iterable[Record]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in sorted(records))


def keep_both(first: str, second: str) -> Record:
    return ("keep-both", *sorted((first, second)))
