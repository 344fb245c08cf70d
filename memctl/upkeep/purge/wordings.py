"""Which entries of the past are the one being purged: its earlier wordings, and the places that it was moved from."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from rapidfuzz import fuzz

from memctl.store.archive import Cause, cause_of
from memctl.store.entry import Entry, Place, topic_path
from memctl.store.layout import ARCHIVE
from memctl.store.secrets import REDACTED, find_secret
from memctl.upkeep.purge.past import Difference, Past, Version
from memctl.upkeep.purge.texts import holders, longest_word, telling_words

Fact = tuple[Place, str]
# Out of 100. A line that a hand edit took out is an earlier wording of one that it put in, if they are this alike.
_ALIKE = 60
# An entry that left for one of these gave way to another fact, rather than to other words for the same.
# A block's new text succeeds every entry that the block had.
_OVERTURNED = (Cause.REPLACED, Cause.OVERTURNED, Cause.SUPERSEDED, Cause.SOURCE_CHANGED, Cause.BLOCK_REWRITTEN)


def fact(entry: Entry) -> Fact:
    return entry.place, entry.text


def _restates(longer: Entry, shorter: Entry) -> bool:
    if longer.text == shorter.text:
        return True
    needed = telling_words(shorter.text)
    return bool(needed) and needed <= telling_words(longer.text)


def _is_same_fact(record: Entry, successor: Entry) -> bool:
    return cause_of(record) not in _OVERTURNED or _restates(record, successor) or _restates(successor, record)


def gave_way_to(entries: Iterable[Entry], archived: Iterable[Entry]) -> list[tuple[Entry, Entry]]:
    """Each archived entry that names one of these as its successor, with that successor."""
    named = {name: entry for entry in entries for name in (*entry.names, entry.tags.id) if name}
    return [(record, named[record.tags.by]) for record in archived if record.tags.by in named]


def with_earlier_wordings(
    past: Past, tips: Sequence[str], targets: Sequence[Entry], stored: list[Entry]
) -> list[Entry]:
    """The targets, and what the archive or a commit shows that they were before."""
    archived = [entry for entry in stored if entry.tags.archived]
    live = {fact(entry) for entry in stored if not entry.tags.archived}
    accounted_for = {fact(entry) for entry in stored}
    steps, found = past.steps(*tips), {fact(entry): entry for entry in targets}

    def is_earlier(old: Entry, new: Entry) -> bool:
        alike = old.text == new.text or (old.topic == new.topic and fuzz.ratio(old.text, new.text) >= _ALIKE)
        return alike and fact(old) not in accounted_for

    size = 0
    while size < len(found):
        size = len(found)
        for record, successor in gave_way_to(found.values(), archived):
            if fact(record) not in live and _is_same_fact(record, successor):
                found.setdefault(fact(record), record)
        for entry in _before_refiling(past, steps, found.values()):
            if fact(entry) not in accounted_for:
                found.setdefault(fact(entry), entry)
        for entry in _before_redaction(past, steps, found.values()):
            if fact(entry) not in live:
                found.setdefault(fact(entry), entry)
        _follow(past, steps, found, is_earlier)
    return list(found.values())


def _before_refiling(past: Past, steps: Sequence[Difference], entries: Iterable[Entry]) -> list[Entry]:
    """A record follows its topic to a new name, and then keeps an id that no longer fits its place."""
    refiled = {(entry.tags.id, entry.text) for entry in entries if entry.tags.id not in (None, *entry.names)}
    if not refiled:
        return []
    versions = {old for step in steps for old in step.before if old.path == ARCHIVE}
    return [record for old in versions for record in past.entries(old) if (record.tags.id, record.text) in refiled]


def _before_redaction(past: Past, steps: Sequence[Difference], entries: Iterable[Entry]) -> list[Entry]:
    """The archive takes a token out of an entry's text, but history has the text as it was."""
    found = []
    for record in entries:
        if record.tags.archived and REDACTED in record.text:
            pattern = ".+".join(map(re.escape, record.text.split(REDACTED)))
            versions = {old for step in steps for old in step.before if old.path == topic_path(record.topic)}
            alike = [entry for entry in past.entries_of(versions) if entry.place == record.place]
            found += [entry for entry in alike if re.fullmatch(pattern, entry.text, re.S) and find_secret(entry.text)]
    return found


def with_later_wordings(past: Past, revisions: Sequence[str], targets: Sequence[Entry]) -> list[Entry]:
    """The targets, and what a machine that had not heard of the purge moved them to, or added words to."""
    found = {fact(entry): entry for entry in targets}
    steps = [Difference(after, before) for before, after in reversed(past.steps(*revisions))]
    _follow(past, steps, found, _restates)
    return list(found.values())


def _follow(
    past: Past, steps: Iterable[Difference], found: dict[Fact, Entry], same: Callable[[Entry, Entry], bool]
) -> None:
    """Where a step brings in an entry that has been found, find the one that left as it came."""
    for step in steps:
        paths = {topic_path(topic) for (topic, _), _ in found}
        before, after = ([version for version in side if version.path != ARCHIVE] for side in step)
        if not any(version.path in paths for version in after):
            continue
        old, new = ({fact(entry): entry for entry in past.entries_of(side)} for side in (before, after))
        came = [entry for key, entry in new.items() if key not in old]
        for entry in (entry for entry in came if fact(entry) in found):
            # One whose text has come again beside this entry has only been moved.
            moved = {other.text for other in came} - {entry.text}
            left = [other for key, other in old.items() if key not in new and other.text not in moved]
            if candidates := [other for other in left if same(other, entry)]:
                closest = max(candidates, key=lambda other: fuzz.ratio(other.text, entry.text))
                found.setdefault(fact(closest), closest)


def past_holders(past: Past, versions: Iterable[Version], texts: Collection[str]) -> list[Entry]:
    """The entries that hold one of these texts, in any of these files."""
    needed = set(map(longest_word, texts))
    entries: dict[Fact, Entry] = {}
    for version in versions:
        lower = past.text(version.blob).lower()
        if any(word in lower for word in needed):
            entries |= {fact(entry): entry for entry in past.entries(version)}
    return holders(texts, entries.values())
