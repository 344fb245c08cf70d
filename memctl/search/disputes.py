"""Matches that contradict each other: which are in dispute, and which comes first."""

from memctl.search.relevance import Ranked
from memctl.search.workspace import Workspace
from memctl.store.entry import Entry
from memctl.store.records import REVIEW

COMPARED = 10


def open_disputes(workspace: Workspace, entries: list[Entry]) -> set[frozenset[str]]:
    records = workspace.store.records(REVIEW, [entry.id for entry in entries])
    pairs = {frozenset(record[2:]) for record in records if record[0] in ("contradiction", "edited")}
    live = {entry.id for entry in workspace.topics.with_ids(id for pair in pairs for id in pair)} if pairs else set()
    return {pair for pair in pairs if pair <= live}


def rival_of(id: str, disputes: set[frozenset[str]]) -> str:
    return min((other for pair in disputes if id in pair for other in pair - {id}), default="")


def newer_first(matches: list[Ranked], disputes: set[frozenset[str]]) -> list[Ranked]:
    """Of two matches that contradict each other, put the newer first, and mark both while review is open."""
    top = matches[:COMPARED]
    ids = [ranked.entry.id for ranked in top] if disputes else []
    for at, id in enumerate(ids):
        if rival := rival_of(id, disputes):
            top[at] = top[at]._replace(disputed_by=rival)
    for at in range(len(top)):
        for later in range(at + 1, len(top)):
            if _gives_way(top[at], top[later], disputes):
                top.insert(at, top.pop(later))
    return top + matches[COMPARED:]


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
