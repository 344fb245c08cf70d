"""Runs the passes and applies what they propose to a draft. The draft's owner decides whether it is written."""

from collections.abc import Iterable
from datetime import date

from memctl.cache.schema import Mark
from memctl.cache.wikilinks import resolve_links
from memctl.consolidation import neighbours, questions, review, rules
from memctl.consolidation.links import propose_links
from memctl.consolidation.moves import Mover
from memctl.consolidation.questions import Item, Kind
from memctl.consolidation.rules import Change, Revision
from memctl.consolidation.vetoes import vetoed_keys
from memctl.store.entry import BY_TEXT, one_line, short_hash, topic_path
from memctl.store.records import DECISIONS, KEEP, KEEP_BOTH, LINKS, REVIEW, Decisions, Record
from memctl.writing.draft import Draft

# One pass can open the way for another. They repeat, so that a second run finds nothing to do.
_MAX_ROUNDS = 12


class Plan:
    def __init__(self, draft: Draft, held_back: Iterable[str] = ()) -> None:
        self.draft, self.cache = draft, draft.caches.topics
        self.changes: list[Change] = []
        self.successors: dict[str, str] = {}  # The id of a merged entry, to that of the one kept.
        self._vetoed, self._decisions = vetoed_keys(draft), Decisions(draft.records(DECISIONS))
        outlines = self.cache.outlines()
        self._untouchable = {found.name for found in outlines if found.is_block or topic_path(found.name) in held_back}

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
        mover = Mover(self.draft, self.may_touch, self.record)
        for _ in range(_MAX_ROUNDS):
            self.revise(rules.repeats(self.cache.sharing_words()))
            dated = self.cache.marked(Mark.LIMITED_LIFE)
            self.revise(rules.by_calendar(dated, date.today()))
            self.cache.complete_vectors()
            pairs = neighbours.related_pairs(self.cache)
            if self.revise(rules.overturned(pairs)):
                continue
            # Before any move, so that a question records the order in which its entries stood.
            self._ask(pairs, mover.similar_topics())
            if not mover.reshape():
                break
        self._link()

    def _link(self) -> None:
        mentions = {name: found for name, found in self.cache.mentions().items() if self.may_touch(name)}
        wanted = propose_links(mentions, resolve_links(self.cache))
        links = self.draft.records(LINKS)
        for pair in sorted(links - wanted.keys()):
            if self.record("unlinked", " and ".join(pair), *pair):
                links.remove(pair)
        for pair in sorted(wanted.keys() - links):
            if self.record("linked", f"{' and '.join(pair)}: {wanted[pair]}", *pair):
                links.add(pair)
        self.draft.set_records(LINKS, links)

    def open_questions(self, pairs: questions.Pairs, topics: Iterable[Record]) -> list[Item]:
        """What is still open, and what is newly in doubt."""
        decided = Decisions(self.draft.records(DECISIONS))
        sizes = {found.name: found.size for found in self.cache.outlines()}
        twins = [entry for entry in self.cache.sharing_words() if self.may_touch(entry.topic)]
        raised = [*topics, *questions.about_single_entries(self.cache), *questions.about_repeats(twins, sizes, decided)]
        for old, new, relation in pairs:
            if relation.kind != "replaces" and self.allows(Revision("", old, "", by=new)):
                raised.append(questions.pair_record(old, new, relation))
        standing = sorted(filter(_stands, self.draft.records(REVIEW)))
        kept = {item.id for item in questions.items_of(self.cache, standing, decided)}
        items = questions.items_of(self.cache, [*standing, *raised], decided)
        return [item for item in items if item.id in kept or all(self.may_touch(e.topic) for e in item.entries)]

    def _ask(self, pairs: questions.Pairs, topics: Iterable[Record]) -> None:
        known = {item.id for item in review.still_open(self.draft, self.draft.records(REVIEW))}
        records = set()
        for item in self.open_questions(pairs, topics):
            description = f"{item.kind} {one_line(item.ids)}: {item.reason}"
            if item.id in known or self.record("to review", description, item.id):
                records.add(item.record)
        self.draft.set_records(REVIEW, records)


def _stands(record: Record) -> bool:
    """Whether a question stays open until it is answered. The others are asked anew, or not, by each run."""
    if record[0] == Kind.REPEATS:
        return False  # Its batch may have grown.
    # Format 1 named entries by their text alone, and took weak signs for a contradiction.
    return record[0] in (Kind.EDITED, Kind.TOPICS) or len(record[-1]) > BY_TEXT
