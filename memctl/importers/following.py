"""Plans an import by comparing three things: what the files say, what they said last time, and what the store holds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from memctl.cache.caches import Caches
from memctl.importers.history import adopted_lines
from memctl.importers.known import is_within_reach, known_as, not_restored, settled_in
from memctl.importers.ledger import Line, State, line_of, marks_of, with_cues, with_new_tags
from memctl.importers.origins import has_label, same_file
from memctl.importers.preparing import Prepared
from memctl.importers.sparing import DOUBTS, Holds, Spared, ends_midway, is_too_many
from memctl.importers.successors import likeliest_pairs
from memctl.importers.whereabouts import headings_added, labelled, locate
from memctl.store.entry import BY_TEXT, TEAM, Entry, as_headings
from memctl.store.merge.fates import paired
from memctl.store.tags import Tags

_IN_PLACE = (lambda line: (line.place, line.words, line.tags), lambda line: (line.place, line.words))
_MOVED = (lambda line: (line.file, line.words), lambda line: (line.headings, line.words), lambda line: line.words)


@dataclass
class Plan:
    new: list[Entry] = field(default_factory=list)  # Without successors.
    replaced: dict[Entry, Entry] = field(default_factory=dict)
    updated: dict[Entry, Entry] = field(default_factory=dict)  # The same text, with other tags or in another place.
    archived: list[Entry] = field(default_factory=list)
    spared: dict[Entry, Spared] = field(default_factory=dict)
    rivals: list[tuple[Entry, Entry]] = field(default_factory=list)  # A spared entry, and what its file now says.
    ledger: list[Line] = field(default_factory=list)

    @property
    def arriving(self) -> list[Entry]:
        return [*self.new, *dict.fromkeys(self.replaced.values())]


def plan_import(caches: Caches, prepared: Prepared, ledger: Sequence[Line], prune: bool) -> Plan:
    """With `prune`, nothing is spared out of doubt about its file."""
    caches.archive.refresh()
    plan = _Comparison(caches, prepared, ledger, prune).make_plan()
    texts = [entry.text for entry in prepared.exact]
    plan.new[:0] = not_restored(prepared.exact, caches.topics.with_words(*texts) + caches.archive.with_words(*texts))
    return plan


class _Comparison:
    def __init__(self, caches: Caches, prepared: Prepared, ledger: Sequence[Line], prune: bool) -> None:
        self._caches, self._prepared, self._prune = caches, prepared, prune
        self._files = {file.origin.key: file for file in prepared.files}
        self._said: dict[Line, Entry] = {}
        for key, file in self._files.items():
            for entry in file.entries:
                self._said.setdefault(line_of(entry, file.origin.label, key), entry)
        self._places = {line.place for line in self._said}
        self._plan = Plan(ledger=[line for line in ledger if line.file not in self._files])
        lines = [line for line in ledger if line.file in self._files]
        self._live = locate(caches.topics, lines, ledger)
        self._labelled = labelled(caches.topics, (file.origin.label for file in prepared.files))
        adopted = adopted_lines(prepared, self._labelled, ledger)
        if prepared.project == TEAM:
            # Git has given the folder another import's result, so what it lacks was not deleted by hand.
            outdated = {line.file for line in adopted}
            lines = [line for line in lines if line in self._live or line.file not in outdated]
        self._live |= adopted
        # Whoever deletes a whole topic by hand and imports again wants it back.
        topics = set(caches.topics.names())
        self._before = [line for line in (*lines, *adopted) if line in self._live or line.topic in topics]
        self._before.sort(key=lambda line: self._live[line].line if line in self._live else 0)
        self._holds = Holds(caches, prepared)

    def make_plan(self) -> Plan:
        same, new = paired(self._before, list(self._said), _IN_PLACE)
        for old, line in same.items():
            self._carry_on(old, line)
        self._holds.note_claims(self._plan.ledger)
        moved, new = paired([old for old in self._before if old not in same and self._may_move(old)], new, _MOVED)
        for old, line in moved.items():
            self._carry_on(old, line)
        fresh = self._without_known(new)
        self._holds.note_claims(self._plan.ledger)
        gone = [old for old in self._before if old not in same and old not in moved] + self._of_earlier_imports()
        successors = self._successors(gone, fresh)
        if not self._prune:
            gone = self._without_doubts(gone, [*same, *moved], successors)
        self._file_fresh(fresh, self._let_go(gone, successors))
        self._note_strays()
        return self._plan

    def _carry_on(self, old: Line, line: Line) -> None:
        """The file still has these words. Their entry follows its changes of tags and place."""
        said, entry, marks = self._said[line], self._live.get(old), line.marks
        if "date" in old.marks and not self._files[line.file].dates(said):
            marks["date"] = old.marks["date"]
        kept = line.with_marks(marks)._replace(entry=old.entry)
        if old.state == State.OWN:
            kept = kept._replace(state=old.state)
        if entry and has_label(entry, old.label):
            new = with_new_tags(entry, old.marks, marks, said.tags)
            if line.place != old.place:
                new = _moved(new, old, line, said)
            if new != entry:
                self._plan.updated[entry] = new
                kept = kept._replace(entry=new.full_id)
        self._plan.ledger.append(kept)

    def _may_move(self, old: Line) -> bool:
        """The same words elsewhere may be another fact. So what the owner has touched moves only with its heading."""
        entry, place_is_gone = self._live.get(old), old.place not in self._places
        if old.state != State.FOLLOWED:
            return False
        if entry is None:
            return place_is_gone
        if not has_label(entry, old.label) or self._holds.is_shared(old, entry):
            return False
        return place_is_gone or not self._holds.reason(old, entry)

    def _without_known(self, new: Sequence[Line]) -> dict[Line, Entry]:
        """The lines that the store lacks, each with the first entry of this import that says it."""
        caches, updated = self._caches, self._plan.updated
        incoming = {self._said[line]: line for line in new}
        texts = [entry.text for entry in incoming]
        live = caches.topics.with_words(*texts)
        accounted_for = {line.entry for line in self._before}
        accounted_for |= {entry.full_id for entry in (*self._live.values(), *updated.values())}
        stored = [updated.get(entry, entry) for entry in live] + settled_in(caches.archive, texts)
        known = known_as(list(incoming), stored, accounted_for, self._prepared.topic_chosen)
        imported = {line.entry for line in (*self._plan.ledger, *self._before) if line.state != State.OWN}
        fresh, untouched = {}, set(live)
        for said, line in incoming.items():
            entry = known.get(said, said)
            if entry in incoming:
                fresh[line] = entry
                continue
            old = line.with_marks(marks_of(Tags(entry.tags.date)))._replace(entry=entry.full_id)
            if not has_label(entry, line.label) and entry.full_id not in imported:
                old = old._replace(state=State.OWN.value)
            elif entry in untouched:
                self._live[old] = entry
            self._carry_on(old, line)
        return fresh

    def _of_earlier_imports(self) -> list[Line]:
        """For a file that is new to this machine, the entries that bear its name and are not in it."""
        seen, found = set(self._live.values()), []
        for key, file in self._files.items():
            if not file.is_new:
                continue
            for entry in self._labelled[file.origin.label]:
                if entry not in seen and is_within_reach(entry, self._prepared.project, file.chosen_topic):
                    line = line_of(entry.retagged(pinned=False), file.origin.label, key)
                    line = line._replace(entry=entry.full_id, state=State.EARLIER.value)
                    self._live[line] = entry
                    seen.add(entry)
                    found.append(line)
        return found

    def _successors(self, gone: Sequence[Line], fresh: Collection[Line]) -> dict[Line, Line]:
        """In the same place first, then anywhere in the file for a line whose heading has gone too."""
        lost = [old for old in gone if old in self._live and (self._prune or not old.in_doubt)]
        found = self._pair_within(lost, fresh, whole_file=False)
        homeless = [old for old in lost if old not in found and old.place not in self._places]
        taken = set(found.values())
        return found | self._pair_within(homeless, [line for line in fresh if line not in taken], whole_file=True)

    def _pair_within(self, lost: Sequence[Line], fresh: Collection[Line], whole_file: bool) -> dict[Line, Line]:
        groups: dict[object, tuple[list[Line], list[Line]]] = defaultdict(lambda: ([], []))
        for side, lines in enumerate((lost, fresh)):
            for line in lines:
                groups[line.file if whole_file else line.place][side].append(line)
        found = {}
        for olds, news in groups.values():
            if len(olds) == len(news) == 1 and self._is_one_record(olds[0], news[0]):
                found[olds[0]] = news[0]
            elif olds and news:
                texts = [self._live[old].text for old in olds], [self._said[line].text for line in news]
                found |= {olds[was]: news[now] for was, now in likeliest_pairs(*texts)}
        return found

    def _is_one_record(self, old: Line, new: Line) -> bool:
        """A block, or a file that holds one memory, is the same thing however it is rewritten."""
        return self._files[new.file].is_one_memory or (old.topic == new.topic and self._prepared.is_block(new.topic))

    def _without_doubts(
        self, gone: Sequence[Line], carried: Sequence[Line], successors: dict[Line, Line]
    ) -> list[Line]:
        """A line in doubt stays in the ledger, marked, so that a later import does not take the doubt for settled."""
        incomplete = self._incomplete(gone, carried, successors)
        sure = []
        for old in gone:
            may_be_there = old.file in incomplete or (self._files[old.file].is_damaged and old not in successors)
            if old.state == State.OWN or not (old.in_doubt or may_be_there):
                sure.append(old)
                continue
            line = old._replace(state=old.state or State.CUT.value)
            self._plan.ledger.append(line)
            if entry := self._live.get(old):
                self._plan.spared[entry] = self._holds.reason(old, entry) or DOUBTS[line.state]
        return sure

    def _incomplete(self, gone: Sequence[Line], carried: Sequence[Line], successors: dict[Line, Line]) -> set[str]:
        """The files that may have been cut short or overwritten, rather than edited."""
        kept = Counter(old.file for old in (*carried, *successors))
        leaving = [old for old in gone if old in self._live and old not in successors and not old.in_doubt]
        lost = Counter(old.file for old in leaving if not self._holds.reason(old, self._live[old]))
        deleted = {key for key in lost if self._files[key].is_deleted}
        found = {key for key in lost.keys() - deleted if not kept[key] or is_too_many(lost[key], kept[key])}
        for old, line in successors.items():
            if lost[old.file] and ends_midway(self._files[old.file].entries, self._live[old]):
                found.add(line.file)
        if all(file.is_deleted for file in self._files.values()) or is_too_many(len(deleted), len(kept)):
            found |= deleted
        return found

    def _let_go(self, gone: Sequence[Line], successors: dict[Line, Line]) -> dict[Line, tuple[Line, Entry]]:
        """Archives or spares. Gives the lines that succeed another, with that line and its entry."""
        plan, succeeding = self._plan, {}
        leaving = {old: self._live[old] for old in gone if old in self._live}
        for old, entry in leaving.items():
            if reason := self._holds.reason(old, entry):
                plan.spared[entry] = reason
                plan.ledger.append(old)  # Only its tags show a later import that the entry was renewed.
            elif self._holds.is_shared(old, entry):
                plan.spared[entry] = Spared.SHARED
            if old in successors:
                succeeding[successors[old]] = old, entry
        succeeded = {entry for _, entry in succeeding.values()}
        plan.archived = [e for e in dict.fromkeys(leaving.values()) if e not in succeeded and e not in plan.spared]
        return succeeding

    def _file_fresh(self, fresh: dict[Line, Entry], succeeding: dict[Line, tuple[Line, Entry]]) -> None:
        plan, filed = self._plan, {}
        # Successors first, since two files may bring one entry.
        for line in sorted(fresh, key=lambda line: line not in succeeding):
            said = fresh[line]
            old, entry = succeeding.get(line, (line, None))
            if said not in filed:
                filed[said] = said if said.tags.as_of else said.retagged(date=date.today())
                if entry and entry not in plan.spared and entry not in plan.replaced:
                    filed[said] = _successor(filed[said], line, entry, old)
            if entry and entry in plan.spared:
                plan.rivals.append((entry, filed[said]))
            elif entry:
                plan.replaced.setdefault(entry, filed[said])
            marks = marks_of(Tags(filed[said].tags.date)) | line.marks
            plan.ledger.append(line.with_marks(marks)._replace(entry=filed[said].full_id))
        successors = set(plan.replaced.values())
        plan.new = [filed[said] for said in dict.fromkeys(fresh.values()) if filed[said] not in successors]

    def _note_strays(self) -> None:
        """Entries that bear a file's name, though no file has said them as they now are."""
        plan = self._plan
        named = {line.entry[:BY_TEXT] for line in plan.ledger}
        seen = set(self._live.values())
        for file in self._files.values():
            for entry in self._labelled[file.origin.label]:
                is_stray = entry not in seen and entry.text_id not in named
                if is_stray and is_within_reach(entry, self._prepared.project, file.chosen_topic):
                    plan.spared[entry] = Spared.PINNED if entry.tags.pinned else Spared.CHANGED


def _moved(entry: Entry, old: Line, line: Line, said: Entry) -> Entry:
    sources = (line.label if same_file(source, old.label) else source for source in entry.tags.source)
    entry = entry.retagged(source=tuple(dict.fromkeys(sources)))
    if line.topic != old.topic:
        return entry._replace(topic=said.topic, headings=said.headings, lead="")
    above = headings_added(old, entry)
    if above is None or line.headings == old.headings:
        return entry
    return entry._replace(headings=as_headings((*above, *said.headings)), lead="")


def _successor(new: Entry, line: Line, entry: Entry, old: Line) -> Entry:
    """It stands where the entry does now, if the file has it where it had the entry."""
    new = with_cues(new, entry, old)
    if line.place == old.place:
        return new._replace(topic=entry.topic, headings=entry.headings, lead=entry.lead)
    return new
