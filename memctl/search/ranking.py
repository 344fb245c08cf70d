"""The one ranking: relevance decides what matches, and standing only orders the matches."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from memctl.cache.cache import Cache
from memctl.cache.schema import Files
from memctl.cache.wikilinks import resolve_links
from memctl.search.conversations import in_conversation
from memctl.search.disputes import COMPARED, newer_first, open_disputes
from memctl.search.relevance import DEPTH, NEARLY, UNASKED, Ranked, above_chance, candidates, relevance
from memctl.search.signals import Signals
from memctl.store.entry import Entry
from memctl.store.records import LINKS
from memctl.store.tags import DEFAULT_CONFIDENCE, DEFAULT_PRIORITY
from memctl.text.repeats import is_repeat, plain_words
from memctl.workspace.workspace import Workspace

_SPOKEN_DEPTH = 100
_PROJECT, _PRIORITY, _LINKED, _DECAY = 0.03, 0.01, 0.012, 0.01
_HALF_LIFE_DAYS = 120
# A match this far below the best one is noise beside it.
_BEHIND = 0.25


class Ranking(NamedTuple):
    matches: list[Ranked]
    catching_up: bool = False


def rank(
    workspace: Workspace,
    cache: Cache,
    text: str,
    files: Files | None = None,
    limit: int = 5,
    scope: Collection[str] | None = None,
) -> Ranking:
    """`scope` keeps to some projects, where one file holds several, as the archive does."""
    if cache is workspace.transcripts:
        found, evidence = candidates(workspace, cache, text, files, max(_SPOKEN_DEPTH, limit))
        return Ranking(
            _without_repeats(in_conversation(found, cache.size(), text), anywhere=True), evidence.catching_up
        )
    found, evidence = candidates(workspace, cache, text, files, max(DEPTH, 3 * limit))
    today, size = date.today(), cache.size()
    if scope is not None:
        found = [(entry, signals) for entry, signals in found if entry.project in scope]
    if cache is workspace.topics:
        found = [(entry, signals) for entry, signals in found if not entry.tags.expired(today)]
    if not any(above_chance(signals, size) >= 1 for _, signals in found[:5]):
        return Ranking([], evidence.catching_up)
    floor = relevance(found[0][1]) - _BEHIND
    close = [entry for entry, s in found if relevance(s) >= floor and above_chance(s, size, UNASKED) >= NEARLY]
    disputes = open_disputes(workspace, close[:COMPARED]) if cache is workspace.topics else set()
    # Whoever is shown one side of a dispute is shown the other.
    wanted = {*close, *(entry for pair in disputes for entry in pair)}
    if not (found := [(entry, s) for entry, s in found if entry in wanted]):
        return Ranking([], evidence.catching_up)
    matches = _without_repeats(sorted(_scored(workspace, found, today), key=lambda ranked: -ranked.score))
    return Ranking(newer_first(matches, disputes) if cache is workspace.topics else matches, evidence.catching_up)


def _scored(workspace: Workspace, found: list[tuple[Entry, Signals]], today: date) -> list[Ranked]:
    settings, project = workspace.settings, workspace.project
    recalled = workspace.local.last_recalls(entry.text_id for entry, _ in found)
    linked = _linked_topics(workspace, found[0][0])
    scored = []
    for entry, signals in found:
        tags = entry.tags
        last_seen = max(tags.as_of or today, recalled.get(entry.text_id, date.min))
        age = 0 if tags.pinned else max((today - last_seen).days, 0)
        confidence = DEFAULT_CONFIDENCE if tags.confidence is None else tags.confidence
        parts = {
            "similarity": settings.similarity_weight * relevance(signals),
            "confidence": settings.confidence_weight * confidence,
            "priority": _PRIORITY * ((tags.priority or DEFAULT_PRIORITY) - DEFAULT_PRIORITY),
            "project": _PROJECT * (1 if entry.project == project else -1) if project and entry.project else 0,
            "linked": _LINKED * (entry.topic in linked),
            "decay": _DECAY * (0.5 ** (age / _HALF_LIFE_DAYS) - 1),
        }
        scored.append(Ranked(entry, signals, parts))
    return scored


def _linked_topics(workspace: Workspace, best: Entry) -> set[str]:
    """The topics to which the best match points. Its own is included, so that no link outranks it."""
    linked = {name for link in workspace.store.records(LINKS, [best.topic]) for name in link}
    linked |= {link.target for link in resolve_links(workspace.topics, best.topic) if link.target}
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
