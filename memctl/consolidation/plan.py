"""Runs the passes and applies what they propose to a draft. The draft's owner decides whether it is written."""

from collections.abc import Iterable
from datetime import date

from memctl.consolidation import neighbours, review, rules
from memctl.consolidation.links import propose_links
from memctl.consolidation.moves import Mover
from memctl.consolidation.rules import Change, Revision
from memctl.consolidation.vetoes import vetoed_keys
from memctl.search.cache import Mentions
from memctl.search.wikilinks import resolve_links
from memctl.store.entry import short_hash, topic_path
from memctl.store.records import DECISIONS, KEEP, KEEP_BOTH, LINKS, REVIEW, Decisions
from memctl.writing.draft import Draft

# One pass can open the way for another. They repeat, so that a second run finds nothing to do.
_MAX_ROUNDS = 12


class Plan:
    def __init__(self, draft: Draft, held_back: Iterable[str] = ()) -> None:
        self.draft, self.workspace, self.cache = draft, draft.workspace, draft.workspace.topics
        self.changes: list[Change] = []
        self.successors: dict[str, str] = {}  # The id of a merged entry, to that of the one kept.
        self._vetoed, self._decisions = vetoed_keys(draft), Decisions(draft.records(DECISIONS))
        outlines = self.cache.outlines().values()
        self._untouchable = {found.name for found in outlines if found.limit or topic_path(found.name) in held_back}

    def allows(self, revision: Revision) -> bool:
        entry, by = revision.entry, revision.by
        decided = self._decisions.say(KEEP, [entry]) or (by and self._decisions.say(KEEP_BOTH, [entry, by]))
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
                self.successors[revision.entry.text_id] = revision.by.text_id
        review.merge_tags_into_kept(self.draft, applied)
        self.draft.preview()
        return bool(applied)

    def tidy(self) -> None:
        for _ in range(_MAX_ROUNDS):
            self.revise(rules.repeats(self.cache.sharing_words()))
            dated = self.cache.entries("instr(tags, '[temporal:') OR instr(tags, '[expires:') OR instr(tags, '[deriv')")
            self.revise(rules.by_calendar(dated, date.today()))
            self.workspace.complete_vectors(self.cache)
            pairs = neighbours.related_pairs(self.workspace)
            if not (self.revise(rules.overturned(pairs)) or Mover(self.draft, self.may_touch, self.record).reshape()):
                break
        self._link()
        self._ask(pairs)

    def _link(self) -> None:
        rows = self.cache.query("SELECT name, entities, capitalised FROM mentions JOIN files USING (no) WHERE size")
        wanted = propose_links(
            {name: Mentions(*row) for name, *row in rows if self.may_touch(name)}, resolve_links(self.cache)
        )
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
        known = self.draft.records(REVIEW)
        records = known | review.doubts(self.workspace, undecided)
        items = review.items_of(self.workspace, records, self.draft.records(DECISIONS))
        return [item for item in items if item.record in known or all(self.may_touch(e.topic) for e in item.entries)]

    def _ask(self, pairs: review.Pairs) -> None:
        known = self.draft.records(REVIEW)
        items = [
            item
            for item in self.questions(pairs)
            if item.record in known or self.record("to review", f"{item.kind} {item.ids}: {item.reason}", item.id)
        ]
        self.draft.set_records(REVIEW, {item.record for item in items})
