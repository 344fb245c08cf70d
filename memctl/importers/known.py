"""Which of an import's entries the store does not have yet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from memctl.store.entry import Entry, Place
from memctl.text.repeats import on_two_dates, plain_words


def same_file(source: str, entry: Entry) -> bool:
    """Whether the entry came from this file, which an import of a higher or lower folder names with more or less."""
    return any(f"/{old}".endswith(f"/{source}") or source.endswith(f"/{old}") for old in entry.tags.source)


def not_restored(exported: Sequence[Entry], stored: Sequence[Entry]) -> list[Entry]:
    """An export is restored exactly, so each stored entry accounts for only one identical entry in it."""
    unmatched = Counter((entry.text, entry.place) for entry in stored)
    fresh = []
    for entry in exported:
        if unmatched[entry.text, entry.place] > 0:
            unmatched[entry.text, entry.place] -= 1
        else:
            fresh.append(entry)
    return fresh


def not_imported(incoming: Sequence[Entry], stored: Sequence[Entry], topic_chosen: bool) -> list[Entry]:
    """The new entries, with today's date on those that have none."""
    earlier = defaultdict(list)
    for entry in stored:
        for headings in {(), entry.place[1][-1:]}:  # A join may have given it a heading.
            earlier[plain_words(entry.text), headings].append(entry)
    # One file may hold the same words in one place on several dates.
    events: dict[tuple[str, Place, str], list[Entry]] = defaultdict(list)
    for entry in incoming:
        events[plain_words(entry.text), entry.place, entry.tags.source[-1]].append(entry)
    fresh: set[Entry] = set()
    taken: dict[tuple[str, Place], list[Entry]] = defaultdict(list)
    for (words, place, source), copies in events.items():
        candidates = earlier[words, place[1][-1:]]
        from_before = [old for old in candidates if _came_from(old, copies[0], source, topic_chosen)]
        here = [old for old in candidates if old.place == place and not old.tags.archived]
        for entry in _beyond(copies, from_before):
            alike = here + [other for other in taken[words, place] if other.tags.keys == entry.tags.keys]
            if all(on_two_dates(old, entry) for old in alike):
                fresh.add(entry)
                taken[words, place].append(entry)
    return [_dated(entry) for entry in dict.fromkeys(incoming) if entry in fresh]


def _came_from(old: Entry, new: Entry, source: str, topic_chosen: bool) -> bool:
    """Whether an earlier import of this file brought it, though a split or a join may have moved it since."""
    if old.project not in ("", new.project) or (topic_chosen and not old.topic.startswith(new.topic)):
        return False
    headings = old.place[1]
    return same_file(source, old) and headings[len(headings) - len(new.headings) :] == new.headings


def _beyond(copies: list[Entry], from_before: list[Entry]) -> list[Entry]:
    """The copies that an earlier import does not account for. Dates change, in a file and in the store."""
    dates = {old.tags.as_of for old in from_before}
    spare = len({entry.tags.as_of for entry in copies}) - len(dates)
    if from_before and spare <= 0:
        return []
    return [entry for entry in copies if entry.tags.as_of not in dates]


def _dated(entry: Entry) -> Entry:
    return entry if entry.tags.as_of else entry.retagged(date=date.today())
