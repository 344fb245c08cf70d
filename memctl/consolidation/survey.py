"""All that the passes know of the store. It is read here, so that they need no cache, disk or clock."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from memctl.cache.cache import Cache
from memctl.cache.documents import Mentions, Outline
from memctl.cache.schema import Mark
from memctl.cache.wikilinks import ResolvedLink, resolve_links
from memctl.comparison import lexicon
from memctl.consolidation import alike, neighbours
from memctl.consolidation.changes import Join
from memctl.consolidation.limits import Limits
from memctl.consolidation.neighbours import RelatedPair
from memctl.consolidation.questions import Item, items_of
from memctl.encoder.model import Floats, unit
from memctl.store.entry import Entry, bare_name, topic_name, topic_path
from memctl.store.links import find_links
from memctl.store.names import THEME, slug
from memctl.store.records import DECISIONS, LINKS, REVIEW, Decisions, Record
from memctl.text.terms import terms
from memctl.writing.draft import Draft
from memctl.writing.placement import WORK_LOG
from memctl.writing.refiling import can_be_joined

# A topic with more entries is split, and one with fewer may be joined to another.
MAX_ENTRIES, MIN_ENTRIES = 50, 5
_VAGUE_CHARS = 240


class Crowded(NamedTuple):
    """A topic that is too large."""

    outline: Outline
    entries: list[Entry]  # Without those under a heading that a link points to.
    vectors: Floats


class Survey(NamedTuple):
    today: date
    limits: Limits
    sizes: dict[str, int]  # Of every topic.
    twins: list[Entry]  # The entries that have the same words as another.
    dated: list[Entry]  # Those that are stale or will not last.
    hedged: list[Entry]  # Those with a word such as "somewhere".
    pairs: list[RelatedPair]
    crowded: list[Crowded]
    alike: list[Join]  # The topics that may be one, and that can be joined without loss.
    mentions: dict[str, Mentions]
    wikilinks: list[ResolvedLink]
    links: set[Record]
    questions: list[Item]  # Those in the queue that are still open.


def take_survey(draft: Draft, limits: Limits) -> Survey:
    """As of the draft's last preview."""
    cache = draft.caches.topics
    cache.complete_vectors()
    limits = limits._replace(decisions=Decisions(draft.records(DECISIONS)))
    outlines, wikilinks = cache.outlines(), resolve_links(cache)
    movable = [found for found in outlines if found.size and limits.may_touch(found.name)]
    movable = [found for found in movable if bare_name(found.name) != WORK_LOG]
    targets = _link_targets(cache, wikilinks)
    return Survey(
        today=date.today(),
        limits=limits,
        sizes={found.name: found.size for found in outlines},
        twins=cache.sharing_words(),
        dated=cache.marked(Mark.LIMITED_LIFE | Mark.STALE),
        hedged=cache.with_terms(terms(lexicon.VAGUE_HINTS), _VAGUE_CHARS),
        pairs=neighbours.related_pairs(cache),
        crowded=[_crowded(cache, found, targets) for found in movable if found.size > MAX_ENTRIES],
        alike=_alike(draft, movable, targets),
        mentions=cache.mentions(),
        wikilinks=wikilinks,
        links=draft.records(LINKS),
        questions=items_of(cache, sorted(draft.records(REVIEW)), limits.decisions),
    )


def _link_targets(cache: Cache, wikilinks: Sequence[ResolvedLink]) -> dict[str, set[str]]:
    """The topics that links lead to, by name, each with the headings that they lead to."""
    targets: dict[str, set[str]] = {slug(bare_name(link.target)): set() for link in wikilinks if link.target}
    for entry in cache.marked(Mark.LINKS):
        for link in find_links(entry.text):
            targets.setdefault(slug(bare_name(topic_name(link.name))), set()).add(slug(link.heading))
    return targets


def _crowded(cache: Cache, outline: Outline, targets: Mapping[str, set[str]]) -> Crowded:
    anchored = targets.get(slug(bare_name(outline.name)), set()) - {""}
    entries = cache.numbered_in_file(topic_path(outline.name))
    free = {no: entry for no, entry in entries.items() if anchored.isdisjoint(map(slug, entry.headings))}
    return Crowded(outline, list(free.values()), neighbours.points(cache, list(free)).vectors)


def _alike(draft: Draft, outlines: Sequence[Outline], targets: Mapping[str, set[str]]) -> list[Join]:
    sizes = {found.name: found.size for found in outlines}
    whole = {found.name: found.size for found in outlines if THEME not in found.title}
    centres = _centres(draft.caches.topics, {name: size for name, size in whole.items() if size < MIN_ENTRIES})
    found = []
    for join in (*alike.spelt_differently(sizes), *alike.similar(whole, centres)):
        fits = sizes[join.source] + sizes[join.target] <= MAX_ENTRIES
        if fits and slug(bare_name(join.source)) not in targets and can_be_joined(draft.topic(join.source)):
            found.append(join)
    return found


def _centres(cache: Cache, sizes: Mapping[str, int]) -> dict[str, Floats]:
    numbers = [no for name in sizes for no in cache.numbered_in_file(topic_path(name))]
    vectors, start, centres = neighbours.points(cache, numbers).vectors, 0, {}
    for name, size in sizes.items():
        centres[name] = unit(vectors[start : start + size].sum(axis=0))
        start += size
    return centres
