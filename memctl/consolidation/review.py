"""Questions that only a judge can settle, and the verdicts that settle them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from memctl.consolidation.rules import Revision, merged_tags
from memctl.errors import MemctlError
from memctl.search import lexicon
from memctl.search.disputes import in_recorded_order
from memctl.search.suspicion import Relation
from memctl.search.terms import terms
from memctl.search.workspace import Workspace
from memctl.store import secrets
from memctl.store.archive import Cause
from memctl.store.entry import Entry, clean_text, short_hash
from memctl.store.records import DECISIONS, KEEP_BOTH, REVIEW, STILL_TRUE, Decisions, Record, keep_both
from memctl.store.tags import stronger
from memctl.transcripts import capture
from memctl.writing.add import file_as_new
from memctl.writing.changes import confirmed, rewrite
from memctl.writing.draft import Draft
from memctl.writing.transaction import commit, writing

Pairs = Sequence[tuple[Entry, Entry, Relation]]
PAIR_VERDICTS = ("same", "replaces", "keep-both", "rewrite", "drop")
SINGLE_VERDICTS = ("still-true", "rewrite", "drop")
_KINDS = ("contradiction", "edited", "doubt", "duplicate", "stale", "vague")
_VAGUE_CHARS = 240


class Item(NamedTuple):
    kind: str
    reason: str
    entries: tuple[Entry, ...]  # The older first.

    @property
    def id(self) -> str:
        return short_hash("review", *sorted(entry.key for entry in self.entries))

    @property
    def ids(self) -> str:
        return " ".join(entry.id for entry in self.entries)

    @property
    def record(self) -> Record:
        return (self.kind, self.reason, *(entry.key for entry in self.entries))

    @property
    def verdicts(self) -> tuple[str, ...]:
        if self.kind == "proposal":
            return ("accept", "rewrite", "drop")
        return PAIR_VERDICTS if len(self.entries) == 2 else SINGLE_VERDICTS

    def to_json(self) -> dict[str, Any]:
        entries = [
            {"id": e.id, "text": e.text, "topic": e.topic, "date": str(e.tags.as_of) if e.tags.as_of else None}
            for e in self.entries
        ]
        return {"id": self.id, "kind": self.kind, "reason": self.reason, "entries": entries, "verdicts": self.verdicts}


class Verdict(NamedTuple):
    id: str
    verdict: str
    text: str | None = None  # For "rewrite".
    keep: str | None = None  # The entry that stays, for "same" and "replaces". By default, the newer.
    archived: tuple[str, ...] = ()  # The ids that it took away, once it has been applied.


def read_verdict(given: object) -> Verdict:
    if not isinstance(given, Mapping) or not all(isinstance(given.get(key), str) for key in ("id", "verdict")):
        raise MemctlError('A verdict looks like {"id": "ITEM", "verdict": "same"}. `memctl review` lists the items.')
    text, keep = (value if isinstance(value := given.get(key), str) else None for key in ("text", "keep"))
    return Verdict(given["id"].strip().lower(), re.sub("[ _]", "-", given["verdict"].strip().lower()), text, keep)


def pair_record(old: Entry, new: Entry, relation: Relation) -> Record:
    kind = {"reworded": "duplicate", "doubt": "doubt"}.get(relation.kind, "contradiction")
    return Item(kind, relation.reason, (old, new)).record


def doubts(workspace: Workspace, pairs: Pairs) -> set[Record]:
    records = {pair_record(*pair) for pair in pairs if pair[2].kind not in ("same", "replaces")}
    for entry in workspace.topics.entries("instr(tags, '[stale?]')"):
        records.add(("stale", "it has not been confirmed for a while", entry.key))
    hinted = "no IN (SELECT entry FROM passages WHERE no IN (SELECT rowid FROM keywords WHERE keywords MATCH ?))"
    hints = " OR ".join(terms(lexicon.VAGUE_HINTS))
    for entry in workspace.topics.entries(f"length(text) <= {_VAGUE_CHARS} AND {hinted}", hints):
        if re.search(lexicon.VAGUE, entry.text):
            records.add(("vague", "it is too unsure to act on", entry.key))
    return records


def items_of(workspace: Workspace, records: Iterable[Record], decisions: set[Record]) -> list[Item]:
    """The records that are still open questions, most urgent first."""
    records = sorted((r for r in records if r[0] in _KINDS and len(r) > 2), key=lambda r: (_KINDS.index(r[0]), r))
    live = workspace.topics.named(key for record in records for key in record[2:])
    decided = Decisions(decisions)
    items: dict[str, Item] = {}
    today = date.today()
    for kind, reason, *ids in records:
        entries = [live[id] for id in ids[:2] if id in live and not live[id].tags.expired(today)]
        if len(entries) < len(ids):
            continue
        if len(entries) == 2:
            item, settled = (
                Item(kind, reason, in_recorded_order(entries[0], entries[1], ids[0])),
                decided.say(KEEP_BOTH, entries),
            )
        else:
            item = Item(kind, reason, (entries[0],))
            settled = not entries[0].tags.stale if kind == "stale" else decided.say(STILL_TRUE, entries)
        if not settled:
            items.setdefault(item.id, item)
    return list(items.values())


def open_items(workspace: Workspace) -> list[Item]:
    workspace.fresh()
    items = items_of(workspace, workspace.store.records(REVIEW), workspace.store.records(DECISIONS))
    return items + proposal_items(capture.proposals(workspace.store))


def proposal_items(proposals: Iterable[tuple[Entry, str]]) -> list[Item]:
    return [Item("proposal", reason, (entry,)) for entry, reason in proposals]


def revisions_for(item: Item, verdict: Verdict, who: str) -> list[Revision]:
    """What a verdict does to the entries."""
    chosen = [entry for entry in item.entries if entry.full_id.startswith(verdict.keep or item.entries[-1].full_id)]
    if len(chosen) != 1:
        raise MemctlError(f"{verdict.keep!r} is not one entry of {item.id}. Keep one of: {item.ids}.")
    kept, others = chosen[0], [entry for entry in item.entries if entry is not chosen[0]]
    if verdict.verdict == "rewrite":
        tags = stronger(kept.tags, others[0].tags) if others else kept.tags
        new = Entry(clean_text(verdict.text or ""), tags, kept.topic, kept.headings, kept.line)
        reason = f"rewritten by {who}"
        dropped = [Revision("rewritten", entry, reason, by=new, cause=Cause.REWRITTEN) for entry in others]
        new = confirmed(new) if tags.stale else new
        return [Revision("rewritten", kept, reason, new=new, cause=Cause.REWRITTEN), *dropped]
    return {
        "same": [Revision("merged", entry, f"judged the same by {who}", by=kept, cause=Cause.SAME) for entry in others],
        "replaces": [
            Revision("superseded", entry, f"judged replaced by {who}", by=kept, cause=Cause.SUPERSEDED)
            for entry in others
        ],
        "drop": [
            Revision("dropped", entry, f"dropped by {who}", cause=Cause.DROPPED)
            for entry in (others if verdict.keep else item.entries)
        ],
        "still-true": [Revision("confirmed", kept, f"judged still true by {who}", new=confirmed(kept))],
        "keep-both": [],
    }[verdict.verdict]


def decision_for(item: Item, verdict: Verdict) -> list[Record]:
    """What must be remembered, so that the question is not asked again."""
    if verdict.verdict == "keep-both":
        return [keep_both(item.entries)]
    return [(STILL_TRUE, item.entries[0].key)] if verdict.verdict == "still-true" and item.kind == "vague" else []


def apply_revision(draft: Draft, revision: Revision) -> None:
    if revision.new:
        rewrite(draft, revision.entry, revision.new, revision.cause, revision.reason)
    else:
        draft.archive(revision.entry, revision.cause, revision.reason, revision.by)


def merge_tags_into_kept(draft: Draft, applied: Iterable[Revision]) -> None:
    for kept, new in merged_tags(revision for revision in applied if revision.kind == "merged").items():
        if new != kept:
            draft.replace(kept, new)


def resolve(workspace: Workspace, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Apply the verdicts as one commit, or none of them. One that an earlier verdict made moot is left out."""
    offered = open_items(workspace)
    wanted = [(_answered(offered, verdict), verdict) for verdict in verdicts]
    if not wanted:
        return []
    applied = []
    with writing(workspace) as draft, workspace.topics.database.transaction(keep=False):
        for asked, verdict in wanted:
            proposed = asked.kind == "proposal"
            for item in [asked] if proposed else items_of(workspace, [asked.record], draft.records(DECISIONS)):
                _apply(draft, item, verdict)
                draft.preview()
                gone = [] if proposed else [e.id for e in item.entries if not workspace.topics.named([e.key])]
                applied.append(verdict._replace(id=item.id, archived=tuple(gone)))
        still_open = items_of(workspace, draft.records(REVIEW), draft.records(DECISIONS))
        draft.set_records(REVIEW, {item.record for item in still_open})
        summary = "\n".join(f"- {verdict.id}: {verdict.verdict}" for verdict in applied)
        commit(draft, f"Review {len(applied)} items\n\n{summary}")
    capture.settle(workspace, [item.entries[0] for item, _ in wanted if item.kind == "proposal"])
    workspace.refresh_vectors()
    return applied


def _apply(draft: Draft, item: Item, verdict: Verdict) -> None:
    if item.kind != "proposal":
        for revision in (revisions := revisions_for(item, verdict, "review")):
            apply_revision(draft, revision)
        merge_tags_into_kept(draft, revisions)
        draft.add_records(DECISIONS, decision_for(item, verdict))
    elif verdict.verdict != "drop":
        [entry] = item.entries
        file_as_new(
            draft, entry._replace(text=clean_text(verdict.text or "")) if verdict.verdict == "rewrite" else entry
        )


def _answered(items: Sequence[Item], verdict: Verdict) -> Item:
    """The item that the verdict answers."""
    found = [item for item in items if verdict.id and item.id.startswith(verdict.id)]
    if len(found) != 1:
        raise MemctlError(f"{verdict.id!r} is not the id of one open item. `memctl review` lists them.")
    [item] = found
    if verdict.verdict not in item.verdicts:
        raise MemctlError(f"{verdict.verdict!r} does not answer {item.id}. Give one of: {', '.join(item.verdicts)}.")
    if verdict.verdict == "rewrite" and not verdict.text:
        raise MemctlError(f"Rewriting {item.id} needs the new text.")
    secrets.refuse_secret(verdict.text or "", stored="\n".join(entry.text for entry in item.entries))
    return item
