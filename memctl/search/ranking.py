"""The one ranking: relevance decides what matches, and standing only orders the matches."""

import math
from collections import defaultdict
from collections.abc import Collection
from datetime import date
from operator import mul
from typing import NamedTuple

from memctl.search.cache import DEFAULT_CONFIDENCE, DEFAULT_PRIORITY, Cache
from memctl.search.signals import Evidence, Signals, gather
from memctl.search.terms import terms
from memctl.search.wikilinks import resolve_links
from memctl.search.workspace import Workspace
from memctl.store.entry import Entry
from memctl.store.records import LINKS, REVIEW

_DEPTH, _SPOKEN_DEPTH = 64, 100
_PROJECT, _PRIORITY, _LINKED, _DECAY = 0.03, 0.01, 0.012, 0.01
_HALF_LIFE_DAYS = 120
# A match this far below the best one is noise beside it.
_BEHIND = 0.25
# Once one passage shows that the store knows the subject, others need come only this close to the mark.
_NEARLY = 0.65
_COMPARED = 10
# What a message gains from those at these distances from it, and from its conversation's best two.
_NEIGHBOURS, _CONVERSATION = {-2: 0.25, -1: 0.22, 1: 0.25}, (0.6, 0.12)
_SPEAKER, _IN_PASSING = 0.12, 0.45


class Ranked(NamedTuple):
    entry: Entry
    signals: Signals
    parts: dict[str, float]  # They add up to the score.
    disputed_by: str = ""

    @property
    def score(self) -> float:
        return sum(self.parts.values())


class Ranking(NamedTuple):
    matches: list[Ranked]
    catching_up: bool = False


def relevance(signals: Signals) -> float:
    by_keyword = signals.keywords * (0.75 + 0.25 * 8 / (8 + signals.length))
    by_meaning = 0.4 * signals.focus + 0.6 * signals.words
    return signals.readable * by_meaning + (1 - signals.readable) * by_keyword


def above_chance(signals: Signals, size: int, least: float = 0.33) -> float:
    """From 1 up, the passage is about what was asked. The more passages there are, the closer one comes by chance."""
    chance = min(math.log(size), 10)
    keywords = signals.keywords * (signals.substance >= 0.8)
    by_meaning = (signals.sentence + 0.25 * signals.words) / max(least, 0.27 + 0.023 * chance)
    either = max(by_meaning, keywords / max(0.22, 0.1 + 0.065 * chance))
    return signals.readable * either + (1 - signals.readable) * keywords / 0.22


def candidates(
    workspace: Workspace, cache: Cache, text: str, files: Collection[int] | None, depth: int = _DEPTH
) -> tuple[list[tuple[Entry, Signals]], Evidence]:
    """Entries by the relevance of their best passage, whether or not they are relevant enough to show."""
    spoken = cache is workspace.transcripts
    while True:
        version = cache.query("PRAGMA data_version")
        evidence = gather(cache, workspace.encoder if cache.size() else None, text, date.today(), files, depth, spoken)
        best: dict[int, Signals] = {}
        for signals in sorted(evidence.signals, key=relevance, reverse=True):
            if spoken or len(best) < depth * 3 // 4:
                best.setdefault(signals.entry, signals)
        with cache.database.transaction(write=False):
            entries = cache.numbered("no IN (SELECT value FROM json_each(?))", set(best))
            # Another process may have renumbered a file's passages meanwhile.
            if version == cache.query("PRAGMA data_version") or _unchanged(cache, best.values()):
                return [(entries[no], signals) for no, signals in best.items()], evidence


def _unchanged(cache: Cache, found: Collection[Signals]) -> bool:
    sql = "SELECT no, entry, key FROM passages WHERE no IN (SELECT value FROM json_each(?))"
    return set(cache.query(sql, [s.passage for s in found])) == {(s.passage, s.entry, s.key) for s in found}


def rank(
    workspace: Workspace, cache: Cache, text: str, files: Collection[int] | None = None, limit: int = 5
) -> Ranking:
    if cache is workspace.transcripts:
        found, evidence = candidates(workspace, cache, text, files, max(_SPOKEN_DEPTH, limit))
        return Ranking(_in_conversation(found, cache.size(), text), evidence.catching_up)
    found, evidence = candidates(workspace, cache, text, files, max(_DEPTH, 3 * limit))
    today, size = date.today(), cache.size()
    if cache is workspace.topics:
        found = [(entry, signals) for entry, signals in found if not entry.tags.expired(today)]
    if not any(above_chance(signals, size) >= 1 for _, signals in found[:5]):
        return Ranking([], evidence.catching_up)
    floor = relevance(found[0][1]) - _BEHIND
    close = [entry for entry, s in found if relevance(s) >= floor and above_chance(s, size) >= _NEARLY]
    disputes = open_disputes(workspace, close[:_COMPARED]) if cache is workspace.topics else set()
    # Whoever is shown one side of a dispute is shown the other.
    wanted, disputed = set(close), {id for pair in disputes for id in pair}
    if not (found := [(entry, s) for entry, s in found if entry in wanted or (disputed and entry.id in disputed)]):
        return Ranking([], evidence.catching_up)
    matches = _without_repeats(sorted(_scored(workspace, found, today), key=lambda ranked: -ranked.score))
    return Ranking(_newer_first(matches, disputes) if cache is workspace.topics else matches, evidence.catching_up)


def _in_conversation(found: list[tuple[Entry, Signals]], size: int, question: str) -> list[Ranked]:
    """A message counts for more beside a relevant one, as an answer does after its question."""
    if not any(above_chance(signals, size) >= _NEARLY for _, signals in found[:5]):
        return []
    # Chat is wordy, so single words say more than a message's vector does.
    own = {signals.entry: (3 * relevance(signals) + max(signals.words, signals.keywords)) / 4 for _, signals in found}
    base = sorted(own.values(), reverse=True)[:200][-1]
    above = {no: max(value - base, 0) for no, value in own.items()}
    best: dict[str, list[float]] = defaultdict(list)
    for entry, signals in found:
        best[entry.topic].append(above[signals.entry])
    talks = {topic: sum(map(mul, _CONVERSATION, sorted(values, reverse=True))) for topic, values in best.items()}
    top = max(above.values())
    asked = set(terms(question[:1000]))
    speakers = {entry.headings for entry, _ in found}
    named = {names for names in speakers if names and not asked.isdisjoint(terms(names[0]))}
    matches = []
    for entry, signals in found:
        parts = {
            "similarity": own[signals.entry],
            "neighbours": sum(share * above.get(signals.entry + step, 0) for step, share in _NEIGHBOURS.items()),
            "conversation": talks[entry.topic],
            "speaker": _SPEAKER * (entry.headings in named),
        }
        if (
            above_chance(signals, size) >= _IN_PASSING
            or max(above.get(signals.entry + s, 0) for s in (-1, 1)) >= top / 2
        ):
            matches.append(Ranked(entry, signals, parts))
    return _without_repeats(sorted(matches, key=lambda ranked: -ranked.score))


def open_disputes(workspace: Workspace, entries: list[Entry]) -> set[frozenset[str]]:
    records = workspace.store.records(REVIEW, [entry.id for entry in entries])
    pairs = {frozenset(record[2:]) for record in records if record[0] in ("contradiction", "edited")}
    live = {entry.id for entry in workspace.topics.with_ids(id for pair in pairs for id in pair)} if pairs else set()
    return {pair for pair in pairs if pair <= live}


def rival_of(id: str, disputes: set[frozenset[str]]) -> str:
    return min((other for pair in disputes if id in pair for other in pair - {id}), default="")


def _scored(workspace: Workspace, found: list[tuple[Entry, Signals]], today: date) -> list[Ranked]:
    settings, project = workspace.settings, workspace.project
    recalled = workspace.local.last_recalls(entry.id for entry, _ in found)
    linked = _linked_topics(workspace, found[0][0])
    scored = []
    for entry, signals in found:
        tags = entry.tags
        last_seen = max(tags.as_of or today, recalled.get(entry.id, date.min))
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


def _without_repeats(matches: list[Ranked]) -> list[Ranked]:
    kept: list[Ranked] = []
    by_terms: dict[str, list[Entry]] = defaultdict(list)
    for ranked in matches:
        if alike := by_terms[ranked.signals.terms]:
            from memctl.search.wording import is_repeat

            if any(entry.project == ranked.entry.project and is_repeat(entry, ranked.entry) for entry in alike):
                continue
        kept.append(ranked)
        alike.append(ranked.entry)
    return kept


def _newer_first(matches: list[Ranked], disputes: set[frozenset[str]]) -> list[Ranked]:
    """Of two matches that contradict each other, put the newer first, and mark both while review is open."""
    top = matches[:_COMPARED]
    ids = [ranked.entry.id for ranked in top] if disputes else []
    for at, id in enumerate(ids):
        if rival := rival_of(id, disputes):
            top[at] = top[at]._replace(disputed_by=rival)
    for at in range(len(top)):
        for later in range(at + 1, len(top)):
            if _gives_way(top[at], top[later], disputes):
                top.insert(at, top.pop(later))
    return top + matches[_COMPARED:]


def _gives_way(first: Ranked, second: Ranked, disputes: set[frozenset[str]]) -> bool:
    disputed = bool(first.disputed_by) and frozenset((first.entry.id, second.entry.id)) in disputes
    a, b = set(first.signals.terms.split()), set(second.signals.terms.split())
    if not disputed and (
        len(a & b) * 4 < max(len(a), len(b))
        or len(a & b) * 2 < min(len(a), len(b))
        or first.entry.project != second.entry.project
    ):
        return False
    from memctl.search.compare import compare, in_order, same_frame

    if in_order(first.entry, second.entry)[1] is not second.entry:
        return False
    if disputed:
        return True
    # Someone who asks about the older one's own words wants that one.
    if first.signals.keywords > second.signals.keywords or first.parts["confidence"] > second.parts["confidence"]:
        return False
    relation = compare(first.entry, second.entry, 0)
    return same_frame(first.entry, second.entry) or (relation is not None and relation.kind in ("conflict", "replaces"))
