"""What a reader found in one file."""

from dataclasses import dataclass, field
from typing import Any

from memctl.store.entry import Entry


@dataclass
class Batch:
    format: str
    # An entry's topic is a suggested name, or "" for one named after the file.
    entries: list[Entry] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    headers: dict[str, dict[str, Any]] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # Which record, and why.
    unused_fields: set[str] = field(default_factory=set)
