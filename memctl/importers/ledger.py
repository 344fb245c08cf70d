"""What each file said when it was last imported.

With it, the next import can tell what the file has changed from what the owner has. It holds hashes, and no text.
"""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from memctl.store.entry import Entry, as_headings, short_hash
from memctl.store.records import Record
from memctl.store.tags import CUES, Tags, read_tags
from memctl.text.repeats import plain_words

_MARK_CHARS = 4
_UNMARKED = ("source", "stale", "timed")

# A hash of each tag's value, by its name.
Marks = dict[str, str]


class State(StrEnum):
    FOLLOWED = ""
    OWN = "own"  # The owner had the entry before the file did.
    # The file does not have the line, but that proves nothing.
    EARLIER = "earlier"  # It came from a file of the same name, of which this machine has no record.
    CUT = "cut"  # It went when the file or its folder looked incomplete.


class Line(NamedTuple):
    """One entry of a file."""

    label: str
    file: str  # The key of its origin.
    topic: str
    headings: str
    words: str
    entry: str  # The full id of the entry that stood for it then.
    tags: str
    state: str = State.FOLLOWED.value

    @property
    def place(self) -> tuple[str, str, str]:
        return self.file, self.topic, self.headings

    @property
    def marks(self) -> Marks:
        return {name: mark for name, _, mark in (pair.partition("=") for pair in self.tags.split())}

    @property
    def in_doubt(self) -> bool:
        return self.state in (State.EARLIER, State.CUT)

    def with_marks(self, marks: Marks) -> "Line":
        return self._replace(tags=_spelled(marks))


def lines_in(records: Iterable[Record]) -> list[Line]:
    return [Line(*record) for record in sorted(records) if len(record) == len(Line._fields)]


def line_of(entry: Entry, label: str, file: str) -> Line:
    words = words_mark(entry.text)
    return Line(label, file, entry.topic, headings_mark(entry.context), words, "", _spelled(marks_of(entry.tags)))


def words_mark(text: str) -> str:
    return short_hash(plain_words(text))


@lru_cache(maxsize=1024)
def headings_mark(headings: tuple[str, ...]) -> str:
    return short_hash(*as_headings(headings))[:_MARK_CHARS]


@lru_cache(maxsize=4096)
def marks_of(tags: Tags) -> Marks:
    as_read_back = read_tags(str(tags)).given()
    return {name: short_hash(str(value))[:_MARK_CHARS] for name, value in as_read_back.items() if name not in _UNMARKED}


def _spelled(marks: Marks) -> str:
    return " ".join(f"{name}={mark}" for name, mark in sorted(marks.items()))


def is_retagged(entry: Entry, line: Line) -> bool:
    """Whether someone has pinned, renewed or otherwise tagged it since the import."""
    # A judge may add cues to any entry, so they do not show that the owner has changed it.
    return any(name not in CUES for name, _ in marks_of(entry.tags).items() ^ line.marks.items())


def with_new_tags(entry: Entry, was: Marks, now: Marks, given: Tags) -> Entry:
    """The entry with each tag that the file has changed, unless the owner has changed it too."""
    own = marks_of(entry.tags)
    changed = {name: getattr(given, name) for name in {*was, *now} if own.get(name) == was.get(name) != now.get(name)}
    if "temporal" in changed:
        changed["stale"] = False
    return entry.retagged(**changed) if changed else entry


def with_cues(new: Entry, entry: Entry, line: Line) -> Entry:
    """A successor inherits the cues that did not come from the file."""
    own = marks_of(entry.tags)
    inherited = [name for name in CUES if name in own and own[name] != line.marks.get(name)]
    return new.retagged(**{name: getattr(entry.tags, name) for name in inherited})
