"""Why an entry stays though its file no longer has it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property

from memctl.cache.caches import Caches
from memctl.importers.ledger import Line, State, is_retagged
from memctl.importers.origins import same_file
from memctl.importers.preparing import Prepared
from memctl.store.archive import Cause, cause_of
from memctl.store.entry import BY_TEXT, Entry
from memctl.store.records import DECISIONS, KEEP, STILL_TRUE, Decisions
from memctl.text.repeats import plain_words

# Fewer than this may go from a file or folder at once, however small it is.
_MANY = 4


class Spared(StrEnum):
    PINNED = "it is pinned"
    CHANGED = "it has been edited, renewed, restored or merged since"
    SHARED = "another imported file still has it"
    CUT = "its file or folder may be incomplete"
    EARLIER = "it came from a file of that name, which may have been another"


DOUBTS = {State.CUT.value: Spared.CUT, State.EARLIER.value: Spared.EARLIER}


def is_too_many(lost: int, kept: int) -> bool:
    return lost >= max(_MANY, kept)


def ends_midway(said: Sequence[Entry], lost: Entry) -> bool:
    """Whether a file breaks off inside what it used to say."""
    return bool(said) and lost.text.startswith(said[-1].text)


class Holds:
    """Who else has a say in an imported entry."""

    def __init__(self, caches: Caches, prepared: Prepared) -> None:
        self._caches, self._prepared = caches, prepared
        self._decisions = Decisions(caches.store.records(DECISIONS))
        self._claims: dict[str, list[Line]] = {}

    def reason(self, line: Line, entry: Entry) -> Spared | None:
        if entry.tags.pinned and "pinned" not in line.marks:
            return Spared.PINNED
        is_wanted = any(record[0] in (KEEP, STILL_TRUE) for record in self._decisions.about(entry))
        if is_wanted or is_retagged(entry, line) or entry.text_id in self._standing_for_others:
            return Spared.CHANGED
        return None

    @cached_property
    def _standing_for_others(self) -> set[str]:
        """The text ids of entries that are an edit of another, or have taken in one that may still be true."""
        said = {plain_words(entry.text) for entry in self._prepared.entries}
        labels = {file.origin.label for file in self._prepared.files}
        found = set()
        for record in self._caches.archive.with_tags(lambda tags: tags.by is not None):
            cause = cause_of(record)
            has_left_too = not labels.isdisjoint(record.tags.source) and plain_words(record.text) not in said
            if cause in (Cause.EDITED, Cause.REWRITTEN) or (cause.merges and not has_left_too):
                found.add(str(record.tags.by)[:BY_TEXT])
        return found

    def note_claims(self, lines: Iterable[Line]) -> None:
        self._claims = defaultdict(list)
        for line in lines:
            if line.state in (State.FOLLOWED, State.CUT):
                self._claims[line.entry].append(line)

    def is_shared(self, line: Line, entry: Entry) -> bool:
        """A file of the same name is a copy, on another machine or in another clone, and has no claim of its own."""
        claims = (*self._claims[line.entry], *self._claims[entry.full_id])
        return any(claim.file == line.file or not same_file(claim.label, line.label) for claim in claims)
