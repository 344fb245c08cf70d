"""What became of each entry between two versions, and so what a merge of two sides must hold."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple, TypeVar

from memctl.store.entry import Entry, Place
from memctl.store.tags import merge_tags, stronger

T = TypeVar("T", bound=Hashable)
Likeness = Callable[[Entry], Hashable]
# Ways in which an entry is known again, the surest first.
UNCHANGED: tuple[Likeness, ...] = (lambda entry: (entry.text, entry.place, entry.tags),)
SAME_DATE = (*UNCHANGED, lambda entry: (entry.text, entry.place, entry.tags.as_of))
IN_PLACE = (*SAME_DATE, lambda entry: (entry.text, entry.place))
ANYWHERE = (
    *IN_PLACE,
    lambda entry: (entry.text, entry.topic),
    lambda entry: (entry.text, entry.tags),
    lambda entry: entry.text,
)


class Side(NamedTuple):
    entries: Sequence[Entry]
    # The full ids of those that its history shows to be new, though the base has the same words.
    added: Collection[str] = ()


class Fate(NamedTuple):
    """An entry of the base, as each side now has it."""

    base: Entry
    ours: Entry | None
    theirs: Entry | None

    @property
    def result(self) -> Entry | None:
        if self.ours is None or self.theirs is None:
            return None
        placed = self.theirs if self.ours.place == self.base.place else self.ours
        return placed._replace(tags=merge_tags(self.base.tags, self.ours.tags, self.theirs.tags))


class Survey(NamedTuple):
    fates: list[Fate]
    our_new: list[Entry]
    their_new: list[Entry]
    wanted: list[Entry]

    @property
    def moves(self) -> set[tuple[Place, Place]]:
        return {(fate.base.place, side.place) for fate in self.fates for side in (fate.ours, fate.theirs) if side}


def follow(
    before: Sequence[Entry], after: Sequence[Entry], likenesses: Sequence[Likeness] = ANYWHERE
) -> tuple[dict[Entry, Entry], list[Entry]]:
    """What each entry that is still there has become, and the entries that are new."""
    return paired(before, after, likenesses)


def paired(
    before: Sequence[T], after: Sequence[T], likenesses: Sequence[Callable[[T], Hashable]]
) -> tuple[dict[T, T], list[T]]:
    """Pairs by each likeness in turn, and within one in order. Also gives those of `after` that are left."""
    became: dict[T, T] = {}
    lost, new = list(before), list(after)
    for likeness in likenesses:
        if not lost or not new:
            break
        alike: dict[Hashable, deque[T]] = defaultdict(deque)
        for entry in new:
            alike[likeness(entry)].append(entry)
        for entry in lost:
            if candidates := alike.get(likeness(entry)):
                became[entry] = candidates.popleft()
        taken = set(became.values())
        lost = [entry for entry in lost if entry not in became]
        new = [entry for entry in new if entry not in taken]
    return became, new


def survey(base: Sequence[Entry], ours: Side, theirs: Side, likenesses: Sequence[Likeness] = ANYWHERE) -> Survey:
    mine, our_new = _since(base, ours, likenesses)
    other, their_new = _since(base, theirs, likenesses)
    fates = [Fate(entry, mine.get(entry), other.get(entry)) for entry in base]
    wanted = [result for fate in fates if (result := fate.result)]
    added_by_both, only_theirs = follow(our_new, their_new, [way for way in likenesses if way in SAME_DATE])
    for entry in our_new:
        twice = added_by_both.get(entry, entry)
        if twice.tags != entry.tags:
            entry = entry._replace(tags=stronger(entry.tags, twice.tags))
        wanted.append(entry)
    return Survey(fates, our_new, their_new, wanted + only_theirs)


def _since(base: Sequence[Entry], side: Side, likenesses: Sequence[Likeness]) -> tuple[dict[Entry, Entry], list[Entry]]:
    added = {entry for entry in side.entries if entry.full_id in side.added} if side.added else set()
    became, _ = follow(base, [entry for entry in side.entries if entry not in added], likenesses)
    kept = set(became.values())
    return became, [entry for entry in side.entries if entry not in kept]
