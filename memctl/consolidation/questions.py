"""Questions that only a judge can settle: raising them, and reading them back from their records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from memctl.cache.cache import Cache
from memctl.cache.schema import Mark
from memctl.comparison import lexicon
from memctl.comparison.suspicion import Relation
from memctl.consolidation.rules import introduces_a_list
from memctl.search.disputes import in_recorded_order
from memctl.store.entry import Entry, short_hash, topic_path
from memctl.store.records import KEEP_BOTH, STILL_TRUE, Decisions, Record, keep_both
from memctl.text.repeats import plain_words
from memctl.text.terms import terms

Pairs = Sequence[tuple[Entry, Entry, Relation]]
_VAGUE_CHARS = 240
_SHOWN_OF_A_TOPIC = 3


class Kind(StrEnum):
    """In order of urgency."""

    CONTRADICTION = "contradiction"
    EDITED = "edited"
    DOUBT = "doubt"  # A contradiction by a weaker sign, or across topics. Its entries are not marked as disputed.
    DUPLICATE = "duplicate"
    REPEATS = "repeats"  # All the texts that some topics share, or that one place holds on several dates.
    TOPICS = "topics"  # Two topics that may be one.
    STALE = "stale"
    VAGUE = "vague"
    PROPOSAL = "proposal"


_URGENCY = {kind.value: at for at, kind in enumerate(Kind)}
_FOR_A_PAIR = ("same", "replaces", "keep-both", "rewrite", "drop")
_VERDICTS = {
    Kind.REPEATS: ("same", "keep-both"),
    Kind.TOPICS: ("same", "keep-both"),
    Kind.STALE: ("still-true", "rewrite", "drop"),
    Kind.VAGUE: ("still-true", "rewrite", "drop"),
    Kind.PROPOSAL: ("accept", "rewrite", "drop"),
}


class Item(NamedTuple):
    kind: Kind
    reason: str
    entries: tuple[Entry, ...]  # What would stay by default comes last: of a pair, the newer.
    topics: tuple[str, ...] = ()  # For a question about topics, of which `entries` is then a sample.

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.topics or tuple(entry.key for entry in self.entries)

    @property
    def id(self) -> str:
        return short_hash("review", *sorted(self.subjects))

    @property
    def ids(self) -> str:
        return " ".join(self.topics or (entry.id for entry in self.entries))

    @property
    def record(self) -> Record:
        return (self.kind.value, self.reason, *self.subjects)

    @property
    def verdicts(self) -> tuple[str, ...]:
        return _VERDICTS.get(self.kind, _FOR_A_PAIR)

    @property
    def groups(self) -> list[tuple[Entry, ...]]:
        """The entries that may be one fact."""
        if self.kind != Kind.REPEATS:
            return [self.entries]
        return [tuple(copies) for _, copies in groupby(self.entries, lambda entry: plain_words(entry.text))]

    @property
    def keeping_all(self) -> list[Record]:
        """The decisions by which this is not asked again."""
        if self.topics:
            return [(KEEP_BOTH, *sorted(self.topics))]
        return [keep_both(group) for group in self.groups]

    def to_json(self) -> dict[str, Any]:
        entries = [{**e.to_json(), "date": str(e.tags.as_of) if e.tags.as_of else None} for e in self.entries]
        kind = Kind.CONTRADICTION if self.kind == Kind.DOUBT else self.kind
        shown = {"id": self.id, "kind": kind.value, "reason": self.reason, "entries": entries}
        return shown | {"topics": self.topics, "verdicts": self.verdicts}


def pair_record(old: Entry, new: Entry, relation: Relation) -> Record:
    kind = {"reworded": Kind.DUPLICATE, "doubt": Kind.DOUBT}.get(relation.kind, Kind.CONTRADICTION)
    return Item(kind, relation.reason, (old, new)).record


def about_single_entries(topics: Cache) -> Iterator[Record]:
    for entry in topics.marked(Mark.STALE):
        yield Item(Kind.STALE, "it has not been confirmed for a while", (entry,)).record
    for entry in topics.with_terms(terms(lexicon.VAGUE_HINTS), _VAGUE_CHARS):
        if re.search(lexicon.VAGUE, entry.text):
            yield Item(Kind.VAGUE, "it is too unsure to act on", (entry,)).record


def about_repeats(entries: Iterable[Entry], sizes: dict[str, int], decided: Decisions) -> Iterator[Record]:
    """One question for all the texts that the same topics share. The copy in the largest topic comes last."""
    batches: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for copies in _same_words(entries):
        if not decided.say(KEEP_BOTH, copies):
            copies.sort(key=lambda entry: (sizes.get(entry.topic, 0), entry.topic, entry.tags.as_of or date.min))
            batches[tuple(dict.fromkeys(entry.topic for entry in copies))] += copies
    for topics, batch in batches.items():
        reason = "the same words stand in several topics" if len(topics) > 1 else "the same words have several dates"
        yield Item(Kind.REPEATS, reason, tuple(batch)).record


def _same_words(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """The sets of copies that may be one fact. Those that someone has put under different headings are not."""
    by_words: dict[tuple[str, str], dict[tuple[str, ...], list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if not introduces_a_list(entry):
            by_words[entry.project, plain_words(entry.text)][entry.place[1]].append(entry)
    for by_headings in by_words.values():
        groups = list(by_headings.values())
        if len(groups) == 2 and () in by_headings:
            first, second = ({entry.topic for entry in group} for group in groups)
            if first.isdisjoint(second):
                groups = [groups[0] + groups[1]]
        yield from (group for group in groups if len(group) > 1)


def items_of(topics: Cache, records: Iterable[Record], decided: Decisions) -> list[Item]:
    """The records that are still open questions, most urgent first. Of two on one subject, the earlier counts."""
    records = [record for record in records if record[0] in _URGENCY and len(record) > 2]
    today = date.today()
    named = topics.named(key for record in records for key in record[2:])
    live = {key: entry for key, entry in named.items() if not entry.tags.expired(today)}
    items: dict[str, Item] = {}
    for kind, reason, *subjects in records:
        if kind == Kind.TOPICS:
            item = _about_topics(topics, reason, subjects, decided)
        else:
            item = _about_entries(Kind(kind), reason, subjects, live, decided)
        if item:
            items.setdefault(item.id, item)
    return sorted(items.values(), key=lambda item: (_URGENCY[item.kind], item.record))


def _about_topics(topics: Cache, reason: str, names: list[str], decided: Decisions) -> Item | None:
    samples = [topics.in_file(topic_path(name))[:_SHOWN_OF_A_TOPIC] for name in names]
    item = Item(Kind.TOPICS, reason, tuple(entry for sample in samples for entry in sample), tuple(names))
    is_open = len(names) == 2 and all(samples) and decided.records.isdisjoint(item.keeping_all)
    return item if is_open else None


def _about_entries(kind: Kind, reason: str, keys: list[str], live: dict[str, Entry], decided: Decisions) -> Item | None:
    entries = tuple(live[key] for key in keys if key in live)
    item = Item(kind, reason, entries)
    if kind == Kind.REPEATS:
        groups = [group for group in item.groups if len(group) > 1 and not decided.say(KEEP_BOTH, group)]
        return item._replace(entries=sum(groups, ())) if groups else None
    if len(entries) < len(keys):
        return None
    if kind == Kind.STALE:
        return item if entries[0].tags.stale else None
    if kind == Kind.VAGUE:
        return None if decided.say(STILL_TRUE, entries) else item
    if len(entries) != 2 or decided.say(KEEP_BOTH, entries):
        return None
    return item._replace(entries=in_recorded_order(entries[0], entries[1], keys[0]))
