"""Runs the passes and applies what they propose to a draft. The draft's owner decides whether it is written."""

import re
from collections.abc import Iterable
from datetime import date

from memctl.consolidation import neighbours, reshape, review, rules
from memctl.consolidation.links import propose_links
from memctl.consolidation.rules import Change, Revision
from memctl.search.cache import Mentions, file_range
from memctl.search.encoder import unit
from memctl.store.entry import Entry, one_line, short_hash, topic_path
from memctl.store.history import POST
from memctl.store.layout import LOG
from memctl.store.names import slug
from memctl.store.records import DECISIONS, LINKS, REVIEW, keep_both
from memctl.store.topic import new_topic
from memctl.writing.draft import Draft
from memctl.writing.placement import WORK_LOG

# One pass can open the way for another. They repeat, so that a second run finds nothing to do.
_MAX_ROUNDS = 12
# In the title of a topic that was split off, between the old title and the theme.
_THEME = " · "


def vetoed_keys(draft: Draft) -> set[str]:
    """The changes that a run made and a revert took back, which also took them out of the log."""
    made = draft.store.git("log", "--format=%b", f"--grep=^{POST}", check=False) if draft.store.exists() else ""
    key = r"(?m)^- .* \[(\w{8})\]\r?$"
    return set(re.findall(key, made)) - set(re.findall(key, draft.read(LOG) or ""))


class Plan:
    def __init__(self, draft: Draft, held_back: Iterable[str] = ()) -> None:
        self.draft, self.workspace, self.cache = draft, draft.workspace, draft.workspace.topics
        self.changes: list[Change] = []
        self.successors: dict[str, str] = {}  # The id of a merged entry, to that of the one kept.
        self._vetoed, self._decisions = vetoed_keys(draft), draft.records(DECISIONS)
        outlines = self.cache.outlines().values()
        self._untouchable = {found.name for found in outlines if found.limit or topic_path(found.name) in held_back}

    def allows(self, revision: Revision) -> bool:
        entry, by = revision.entry, revision.by
        decided = ("keep", entry.id) in self._decisions or (by and keep_both(entry.id, by.id) in self._decisions)
        touchable = all(self.may_touch(touched.topic) for touched in revision.entries)
        return not decided and touchable and revision.change.key not in self._vetoed

    def may_touch(self, topic: str) -> bool:
        return topic not in self._untouchable

    def record(self, kind: str, description: str, *subjects: str) -> bool:
        """Note a change to topics or links, unless it was undone before."""
        change = Change(kind, description, short_hash(kind, *subjects))
        if change.key not in self._vetoed:
            self.changes.append(change)
        return change.key not in self._vetoed

    def revise(self, revisions: Iterable[Revision]) -> bool:
        applied: list[Revision] = []
        gone, needed = set(), set()
        for revision in filter(self.allows, revisions):
            # An entry never goes on the strength of one that is going too.
            if revision.entry not in gone and revision.entry not in needed and revision.by not in gone:
                gone.add(revision.entry)
                needed.add(revision.by)
                applied.append(revision)
        for revision in applied:
            review.apply_revision(self.draft, revision)
            self.changes.append(revision.change)
            if revision.kind == "merged" and revision.by:
                self.successors[revision.entry.id] = revision.by.id
        review.merge_tags_into_kept(self.draft, applied)
        self.draft.preview()
        return bool(applied)

    def tidy(self) -> None:
        for _ in range(_MAX_ROUNDS):
            self.revise(rules.repeats(neighbours.possible_repeats(self.workspace), self.allows))
            dated = self.cache.entries("instr(tags, '[temporal:') OR instr(tags, '[expires:') OR instr(tags, '[deriv')")
            self.revise(rules.by_calendar(dated, date.today()))
            self.workspace.complete_vectors(self.cache)
            pairs = neighbours.related_pairs(self.workspace)
            if not (self.revise(rules.overturned(pairs)) or self._reshape()):
                break
        self._link()
        self._ask(pairs)

    def _reshape(self) -> bool:
        count = len(self.changes)
        outlines = {
            no: found
            for no, found in self.cache.outlines().items()
            if found.name not in self._untouchable and found.name.rpartition("/")[2] != WORK_LOG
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
            linked_to = any(name == slug(source.rpartition("/")[2]) for name, _ in targets)
            fits = sizes[source] + sizes[target] <= reshape.MAX_ENTRIES
            if used.isdisjoint((source, target)) and fits and not linked_to and self._join(source, target, reason):
                used |= {source, target}
        self.draft.preview()
        return len(self.changes) > count

    def _link_targets(self) -> set[tuple[str, str]]:
        """The (topic, heading) of every link in the store. The heading is "" for a link to a whole topic."""
        rows = self.cache.query("SELECT text FROM entries WHERE instr(text, '[[') OR instr(text, '.md')")
        pattern = r"(?:\[\[|\]\()(?:[^\[\]()#|\n]*/)?([^\[\]()#|/\n]+?)(?:\.md)?(?:#([^\[\]()|\n]+))?[\])|]"
        named = {
            (name, "") for (links,) in self.cache.query("SELECT wikilinks FROM mentions") for name in links.split()
        }
        return named | {(slug(name), slug(part)) for (text,) in rows for name, part in re.findall(pattern, text)}

    def _split(self, name: str, title: str, entries: dict[int, Entry], targets: set[tuple[str, str]]) -> None:
        anchored = {part for topic, part in targets if part and topic == slug(name.rpartition("/")[2])}
        movable = {no: e for no, e in entries.items() if anchored.isdisjoint(map(slug, e.headings))}
        if not movable:
            return
        parts = reshape.split(list(movable.values()), neighbours.points(self.workspace, list(movable)).vectors)
        # The first part stays, so that links to the topic still lead somewhere.
        moving = (
            parts[1:] if len(parts[0]) + len(entries) - len(movable) <= reshape.MAX_ENTRIES or not anchored else parts
        )
        if not moving or short_hash("split", name) in self._vetoed:
            return
        created = []
        for part, theme in zip(moving, reshape.themes(parts, title)[-len(moving) :], strict=True):
            created.append(new := self._free_name(name, theme))
            self.draft.start_topic(new, title.partition(_THEME)[0] + _THEME + theme)
            for entry in part:
                self.draft.replace(entry, None)
                self.draft.append(entry._replace(topic=new))
        emptied = {entry.headings for part in moving for entry in part}
        self.draft.change_topic(name, lambda topic: topic.without_sections(emptied))
        self.record("split", f"{name} into {one_line(', '.join(created), 300)}", name)

    def _free_name(self, name: str, theme: str) -> str:
        folder, slash, stem = name.rpartition("/")
        # Only the start of the old name is kept, so that names do not grow with every split.
        wanted = folder + slash + slug(f"{'-'.join(slug(stem).split('-')[:2])} {theme}")
        candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in range(1, 10**6))
        return next(new for new in candidates if self.draft.read(topic_path(new)) is None)

    def _join(self, source: str, target: str, reason: str) -> bool:
        topic = self.draft.topic(source)
        # Frontmatter, comments and lead-ins have no place in the other file.
        plain = not topic.header.length and "<!--" not in topic.text and not any(e.lead for e in topic.entries)
        if not plain or not self.record("joined", f"{source} into {target}: {reason}", *sorted((source, target))):
            return False
        # The old name goes along as a heading, since it may be what an entry is about.
        title = (topic.title or new_topic(source).title).partition(_THEME)[0]
        shared = reshape.same_name(source, target) or title == self.draft.topic(target).title.partition(_THEME)[0]
        heading = () if shared else (title,)
        for entry in topic.entries:
            self.draft.append(entry._replace(topic=target, headings=(*heading, *entry.headings)[-5:]))
        self.draft.write(topic_path(source), None)
        return True

    def _link(self) -> None:
        rows = self.cache.query(
            "SELECT name, entities, capitalised, wikilinks FROM mentions JOIN files USING (no) WHERE size"
        )
        wanted = propose_links({name: Mentions(*row) for name, *row in rows if name not in self._untouchable})
        links = self.draft.records(LINKS)
        for pair in sorted(links - wanted.keys()):
            if self.record("unlinked", " and ".join(pair), *pair):
                links.remove(pair)
        for pair in sorted(wanted.keys() - links):
            if self.record("linked", f"{' and '.join(pair)}: {wanted[pair]}", *pair):
                links.add(pair)
        self.draft.set_records(LINKS, links)

    def questions(self, pairs: review.Pairs) -> list[review.Item]:
        """What is still open, and what is newly in doubt."""
        undecided = [(old, new, r) for old, new, r in pairs if self.allows(Revision("", old, "", by=new))]
        records = self.draft.records(REVIEW) | review.doubts(self.workspace, undecided)
        items = review.items_of(self.workspace, records, self.draft.records(DECISIONS))
        return [item for item in items if self._untouchable.isdisjoint(entry.topic for entry in item.entries)]

    def _ask(self, pairs: review.Pairs) -> None:
        known = self.draft.records(REVIEW)
        items = [
            item
            for item in self.questions(pairs)
            if item.record in known or self.record("to review", f"{item.kind} {item.ids}: {item.reason}", item.id)
        ]
        self.draft.set_records(REVIEW, {item.record for item in items})
