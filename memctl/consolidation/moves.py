"""Carries out the splits and joins that `reshape` proposes, without breaking a link."""

import re
from collections.abc import Callable

from memctl.consolidation import neighbours, reshape
from memctl.search.cache import file_range
from memctl.search.encoder import unit
from memctl.search.wikilinks import resolve_links
from memctl.store.entry import Entry, bare_name, topic_path
from memctl.store.names import slug
from memctl.store.topic import new_topic
from memctl.writing.draft import Draft
from memctl.writing.placement import WORK_LOG

# In the title of a topic that was split off, between the old title and the theme.
_THEME = " · "


class Mover:
    def __init__(self, draft: Draft, may_touch: Callable[[str], bool], record: Callable[..., bool]) -> None:
        self.draft, self.workspace, self.cache = draft, draft.workspace, draft.workspace.topics
        self._may_touch, self._record = may_touch, record

    def reshape(self) -> bool:
        """Make one round of moves, and say whether there were any."""
        outlines = {
            no: found
            for no, found in self.cache.outlines().items()
            if self._may_touch(found.name) and bare_name(found.name) != WORK_LOG
        }
        large = {no: found for no, found in outlines.items() if found.size > reshape.MAX_ENTRIES}
        targets = self._link_targets()
        for no, found in sorted(large.items(), key=lambda item: item[1].name):
            self._split(found.name, found.title, self.cache.numbered("no BETWEEN ? AND ?", *file_range(no)), targets)
        tiny = {no: found for no, found in outlines.items() if 0 < found.size < reshape.MIN_ENTRIES}
        numbers = [file_range(no)[0] + at for no, found in tiny.items() for at in range(found.size)]
        vectors, start, centres = neighbours.points(self.workspace, numbers).vectors, 0, {}
        for found in tiny.values():
            centres[found.name], start = unit(vectors[start : start + found.size].sum(axis=0)), start + found.size
        sizes = {found.name: found.size for no, found in outlines.items() if found.size and no not in large}
        used: set[str] = set()
        for source, target, reason in reshape.joins(sizes, centres):
            linked_to = any(name == slug(bare_name(source)) for name, _ in targets)
            fits = sizes[source] + sizes[target] <= reshape.MAX_ENTRIES
            if used.isdisjoint((source, target)) and fits and not linked_to and self._join(source, target, reason):
                used |= {source, target}
        return self.draft.preview()

    def _link_targets(self) -> set[tuple[str, str]]:
        """The (topic, heading) of every link in the store. The heading is "" for a link to a whole topic."""
        rows = self.cache.query("SELECT text FROM entries WHERE instr(text, '[[') OR instr(text, '.md')")
        pattern = r"(?:\[\[|\]\()(?:[^\[\]()#|\n]*/)?([^\[\]()#|/\n]+?)(?:\.md)?(?:#([^\[\]()|\n]+))?[\])|]"
        named = {(slug(bare_name(link.target)), "") for link in resolve_links(self.cache) if link.target}
        return named | {(slug(name), slug(part)) for (text,) in rows for name, part in re.findall(pattern, text)}

    def _split(self, name: str, title: str, entries: dict[int, Entry], targets: set[tuple[str, str]]) -> None:
        anchored = {part for topic, part in targets if part and topic == slug(bare_name(name))}
        movable = {no: e for no, e in entries.items() if anchored.isdisjoint(map(slug, e.headings))}
        if not movable:
            return
        parts = reshape.split(list(movable.values()), neighbours.points(self.workspace, list(movable)).vectors)
        # The first part stays, so that links to the topic still lead somewhere.
        moving = (
            parts[1:] if len(parts[0]) + len(entries) - len(movable) <= reshape.MAX_ENTRIES or not anchored else parts
        )
        if not moving or not self._record("split", f"{name} into {len(moving) + 1} topics", name):
            return
        for part, theme in zip(moving, reshape.themes(parts, title)[-len(moving) :], strict=True):
            new = self._free_name(name, theme)
            self.draft.start_topic(new, title.partition(_THEME)[0] + _THEME + theme)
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

    def _join(self, source: str, target: str, reason: str) -> bool:
        topic = self.draft.topic(source)
        # Frontmatter and comments have no place in the other file.
        plain = not topic.header.length and "<!--" not in topic.text
        if not plain or not self._record("joined", f"{source} into {target}: {reason}", *sorted((source, target))):
            return False
        # The old name goes along as a heading, since it may be what an entry is about.
        title = (topic.title or new_topic(source).title).partition(_THEME)[0]
        shared = reshape.same_name(source, target) or title == self.draft.topic(target).title.partition(_THEME)[0]
        heading = () if shared else (title,)
        for entry in topic.entries:
            self.draft.append(moved := entry.moved(target, *heading))
            self.draft.follow(entry, moved)
        self.draft.write(topic_path(source), None)
        return True
