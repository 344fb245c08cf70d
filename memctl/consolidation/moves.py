"""Carries out the splits and joins that `reshape` proposes, without breaking a link."""

import re
from collections.abc import Callable

from memctl.cache.documents import Outline
from memctl.cache.schema import Mark
from memctl.cache.wikilinks import resolve_links
from memctl.consolidation import neighbours, reshape
from memctl.consolidation.questions import Kind
from memctl.encoder.model import unit
from memctl.store.entry import Entry, bare_name, topic_path
from memctl.store.names import slug
from memctl.store.records import Record
from memctl.writing.draft import Draft
from memctl.writing.placement import WORK_LOG
from memctl.writing.refiling import THEME, can_be_joined, join_topics


class Mover:
    def __init__(self, draft: Draft, may_touch: Callable[[str], bool], record: Callable[..., bool]) -> None:
        self.draft, self.cache = draft, draft.caches.topics
        self._may_touch, self._record = may_touch, record

    def _outlines(self) -> list[Outline]:
        return [
            o for o in self.cache.outlines() if o.size and self._may_touch(o.name) and bare_name(o.name) != WORK_LOG
        ]

    def reshape(self) -> bool:
        """Make one round of moves, and say whether there were any."""
        outlines, targets = self._outlines(), self._link_targets()
        for found in outlines:
            if found.size > reshape.MAX_ENTRIES:
                self._split(found.name, found.title, self.cache.numbered_in_file(topic_path(found.name)), targets)
        sizes = {found.name: found.size for found in outlines if found.size <= reshape.MAX_ENTRIES}
        for source, target in reshape.spelt_differently(sizes):
            names = sorted((source, target))
            joinable = self._may_join(source, target, sizes, targets)
            if joinable and self._record("joined", f"{source} into {target}: the same name", *names):
                join_topics(self.draft, source, target)
        return self.draft.preview()

    def similar_topics(self) -> list[Record]:
        """Questions about topics that may be one. `andre` and `andres` may as well be two people."""
        outlines = [found for found in self._outlines() if THEME not in found.title]
        tiny = [found for found in outlines if found.size < reshape.MIN_ENTRIES]
        numbers = [no for found in tiny for no in self.cache.numbered_in_file(topic_path(found.name))]
        vectors, start, centres = neighbours.points(self.cache, numbers).vectors, 0, {}
        for found in tiny:
            centres[found.name], start = unit(vectors[start : start + found.size].sum(axis=0)), start + found.size
        sizes, targets = {found.name: found.size for found in outlines}, self._link_targets()
        return [
            (Kind.TOPICS.value, reason, source, target)
            for source, target, reason in reshape.joins(sizes, centres)
            if self._may_join(source, target, sizes, targets)
        ]

    def _may_join(self, source: str, target: str, sizes: dict[str, int], targets: set[tuple[str, str]]) -> bool:
        linked_to = any(name == slug(bare_name(source)) for name, _ in targets)
        fits = sizes[source] + sizes[target] <= reshape.MAX_ENTRIES
        return fits and not linked_to and can_be_joined(self.draft.topic(source))

    def _link_targets(self) -> set[tuple[str, str]]:
        """The (topic, heading) of every link in the store. The heading is "" for a link to a whole topic."""
        texts = [entry.text for entry in self.cache.marked(Mark.LINKS)]
        pattern = r"(?:\[\[|\]\()(?:[^\[\]()#|\n]*/)?([^\[\]()#|/\n]+?)(?:\.md)?(?:#([^\[\]()|\n]+))?[\])|]"
        named = {(slug(bare_name(link.target)), "") for link in resolve_links(self.cache) if link.target}
        return named | {(slug(name), slug(part)) for text in texts for name, part in re.findall(pattern, text)}

    def _split(self, name: str, title: str, entries: dict[int, Entry], targets: set[tuple[str, str]]) -> None:
        anchored = {part for topic, part in targets if part and topic == slug(bare_name(name))}
        movable = {no: e for no, e in entries.items() if anchored.isdisjoint(map(slug, e.headings))}
        if not movable:
            return
        parts = reshape.split(list(movable.values()), neighbours.points(self.cache, list(movable)).vectors)
        # The first part stays, so that links to the topic still lead somewhere.
        moving = (
            parts[1:] if len(parts[0]) + len(entries) - len(movable) <= reshape.MAX_ENTRIES or not anchored else parts
        )
        if not moving or not self._record("split", f"{name} into {len(moving) + 1} topics", name):
            return
        for part, theme in zip(moving, reshape.themes(parts, title)[-len(moving) :], strict=True):
            new = self._free_name(name, theme)
            self.draft.start_topic(new, title.partition(THEME)[0] + THEME + theme)
            for entry in part:
                self.draft.move(entry, entry.moved(new))
        emptied = {entry.headings for part in moving for entry in part}
        self.draft.change_topic(name, lambda topic: topic.without_sections(emptied))

    def _free_name(self, name: str, theme: str) -> str:
        folder, slash, stem = name.rpartition("/")
        # Only the start of the old name is kept, so that names do not grow with every split.
        wanted = folder + slash + slug(f"{'-'.join(slug(stem).split('-')[:2])} {theme}")
        candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in range(1, 10**6))
        return next(new for new in candidates if self.draft.read(topic_path(new)) is None)
