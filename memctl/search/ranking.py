"""The one ranking: relevance decides what matches, and standing only orders the matches."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date

from memctl.cache.cache import Cache
from memctl.cache.caches import Caches
from memctl.cache.schema import Files
from memctl.cache.wikilinks import resolve_links
from memctl.search.conversations import in_conversation
from memctl.search.disputes import COMPARED, newer_first, open_disputes
from memctl.search.relevance import DEPTH, NEARLY, UNASKED, Ranked, above_chance, candidates, relevance
from memctl.search.signals import Signals
from memctl.settings import Settings
from memctl.store.entry import Entry
from memctl.store.projects.project import Project
from memctl.store.records import LINKS
from memctl.store.tags import DEFAULT_CONFIDENCE, DEFAULT_PRIORITY
from memctl.text.repeats import is_repeat, plain_words

_SPOKEN_DEPTH = 100
_PROJECT, _PRIORITY, _LINKED, _DECAY = 0.03, 0.01, 0.012, 0.01
_HALF_LIFE_DAYS = 120
# A match this far below the best one is noise beside it.
_BEHIND = 0.25


Found = list[tuple[Entry, Signals]]


class Ranker:
    """Ranks for a caller in one project."""

    def __init__(self, caches: Caches, settings: Settings, here: Project) -> None:
        self.caches, self._settings, self._here = caches, settings, here

    def topics(self, text: str, files: Files | None = None, limit: int = 5) -> list[Ranked]:
        cache, today = self.caches.topics, date.today()
        found = self._candidates(cache, text, files, max(DEPTH, 3 * limit))
        found = [(entry, signals) for entry, signals in found if not entry.tags.expired(today)]
        if not (close := _matching(found, cache.size())):
            return []
        disputes = open_disputes(cache, close[:COMPARED], self._here.scope)
        # Whoever is shown one side of a dispute is shown the other.
        wanted = {*close, *(entry for pair in disputes for entry in pair)}
        return newer_first(self._in_order(found, wanted), disputes)

    def archive(self, text: str, projects: Collection[str] | None, limit: int) -> list[Ranked]:
        cache = self.caches.archive
        found = self._candidates(cache, text, None, max(DEPTH, 3 * limit))
        found = [(entry, signals) for entry, signals in found if projects is None or entry.project in projects]
        return self._in_order(found, set(_matching(found, cache.size())))

    def transcripts(self, text: str, files: Files | None, limit: int) -> list[Ranked]:
        cache = self.caches.transcripts
        found = self._candidates(cache, text, files, max(_SPOKEN_DEPTH, limit), spoken=True)
        return _without_repeats(in_conversation(found, cache.size(), text), anywhere=True)

    def _candidates(self, cache: Cache, text: str, files: Files | None, depth: int, spoken: bool = False) -> Found:
        found, evidence = candidates(cache, text, files, depth, spoken)
        if evidence.catching_up:
            self.caches.catch_up()
        return found

    def _in_order(self, found: Found, wanted: set[Entry]) -> list[Ranked]:
        if not (found := [(entry, signals) for entry, signals in found if entry in wanted]):
            return []
        recalled = self.caches.local.last_recalls(entry.text_id for entry, _ in found)
        linked = _linked_topics(self.caches.topics, found[0][0])
        scored = [self._scored(entry, signals, recalled.get(entry.text_id), linked) for entry, signals in found]
        return _without_repeats(sorted(scored, key=lambda ranked: -ranked.score))

    def _scored(self, entry: Entry, signals: Signals, recalled: date | None, linked: set[str]) -> Ranked:
        tags, today = entry.tags, date.today()
        last_seen = max(tags.as_of or today, recalled or date.min)
        age = 0 if tags.pinned else max((today - last_seen).days, 0)
        confidence = DEFAULT_CONFIDENCE if tags.confidence is None else tags.confidence
        project = 0.0
        if not self._here.is_plain and entry.project:
            project = _PROJECT if entry.project == self._here.name else -_PROJECT
        parts = {
            "similarity": self._settings.similarity_weight * relevance(signals),
            "confidence": self._settings.confidence_weight * confidence,
            "priority": _PRIORITY * ((tags.priority or DEFAULT_PRIORITY) - DEFAULT_PRIORITY),
            "project": project,
            "linked": _LINKED if entry.topic in linked else 0,
            "decay": _DECAY * (0.5 ** (age / _HALF_LIFE_DAYS) - 1),
        }
        return Ranked(entry, signals, parts)


def _matching(found: Found, size: int) -> list[Entry]:
    """Nothing, unless one of the first few is more than chance. Then, all that come near it."""
    if not any(above_chance(signals, size) >= 1 for _, signals in found[:5]):
        return []
    floor = relevance(found[0][1]) - _BEHIND
    return [entry for entry, s in found if relevance(s) >= floor and above_chance(s, size, UNASKED) >= NEARLY]


def _linked_topics(topics: Cache, best: Entry) -> set[str]:
    """The topics to which the best match points. Its own is included, so that no link outranks it."""
    linked = {name for link in topics.store.records(LINKS, [best.topic]) for name in link}
    linked |= {link.target for link in resolve_links(topics, best.topic) if link.target}
    return linked | {best.topic} if linked else linked


def _without_repeats(matches: list[Ranked], anywhere: bool = False) -> list[Ranked]:
    """The same words in two places are two facts. In conversations, they are said twice `anywhere`."""
    kept: list[Ranked] = []
    by_words: dict[str, list[Entry]] = defaultdict(list)
    for ranked in matches:
        alike = by_words[plain_words(ranked.entry.text)]
        if not any(anywhere or is_repeat(entry, ranked.entry) for entry in alike):
            kept.append(ranked)
            alike.append(ranked.entry)
    return kept
