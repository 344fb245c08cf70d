"""The verdicts that settle questions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memctl.cache.caches import Caches
from memctl.consolidation.questions import Item, Kind, items_of
from memctl.consolidation.rules import Revision, merged_tags
from memctl.errors import MemctlError
from memctl.store import secrets
from memctl.store.archive import Cause
from memctl.store.entry import Entry, bare_name, clean_text, one_line
from memctl.store.records import DECISIONS, REVIEW, STILL_TRUE, Decisions, Record
from memctl.store.tags import stronger
from memctl.transcripts import capture
from memctl.workspace.workspace import Workspace
from memctl.writing.add import file_as_new
from memctl.writing.changes import confirmed, rewrite
from memctl.writing.draft import Draft
from memctl.writing.refiling import can_be_joined, join_topics
from memctl.writing.transaction import commit, writing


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


def open_items(caches: Caches) -> list[Item]:
    store = caches.store
    items = items_of(caches.fresh(), sorted(store.records(REVIEW)), Decisions(store.records(DECISIONS)))
    return items + proposal_items(capture.proposals(store))


def still_open(draft: Draft, records: Iterable[Record]) -> list[Item]:
    """As of the draft's last preview."""
    return items_of(draft.caches.topics, records, Decisions(draft.records(DECISIONS)))


def proposal_items(proposals: Iterable[tuple[Entry, str]]) -> list[Item]:
    return [Item(Kind.PROPOSAL, reason, (entry,)) for entry, reason in proposals]


def _chosen(item: Item, keep: str | None) -> Entry:
    if not keep:
        return item.entries[-1]
    chosen = [entry for entry in item.entries if entry.full_id.startswith(keep)]
    if item.kind in (Kind.REPEATS, Kind.TOPICS) and not chosen:
        chosen = [entry for entry in item.entries if keep in (entry.topic, bare_name(entry.topic))][-1:]
    if len(chosen) != 1:
        raise MemctlError(f"{keep!r} is not one entry of {item.id}. Keep one of: {one_line(item.ids, 200)}.")
    return chosen[0]


def revisions_for(item: Item, verdict: Verdict, who: str) -> list[Revision]:
    """What a verdict does to the entries."""
    kept = _chosen(item, verdict.keep)
    others = [entry for entry in item.entries if entry is not kept]
    match verdict.verdict:
        case "same" if not item.topics:
            return [revision for group in item.groups for revision in _merged(group, kept, who)]
        case "replaces":
            reason = f"judged replaced by {who}"
            return [Revision("superseded", entry, reason, by=kept, cause=Cause.SUPERSEDED) for entry in others]
        case "drop":
            dropped = others if verdict.keep else item.entries
            return [Revision("dropped", entry, f"dropped by {who}", cause=Cause.DROPPED) for entry in dropped]
        case "still-true":
            return [Revision("confirmed", kept, f"judged still true by {who}", new=confirmed(kept))]
        case "rewrite":
            return _rewritten(kept, others, clean_text(verdict.text or ""), who)
    return []


def _merged(group: Sequence[Entry], chosen: Entry, who: str) -> list[Revision]:
    """In a batch, each text stays in the topic of the chosen entry."""
    kept = max(reversed(group), key=lambda entry: (entry is chosen, entry.topic == chosen.topic))
    reason = f"judged the same by {who}"
    return [Revision("merged", entry, reason, by=kept, cause=Cause.SAME) for entry in group if entry is not kept]


def _rewritten(kept: Entry, others: Sequence[Entry], text: str, who: str) -> list[Revision]:
    new = kept.reworded(text)
    for other in others:
        new = new._replace(tags=stronger(new.tags, other.tags))
    if new.tags.stale:
        new = confirmed(new)
    reason = f"rewritten by {who}"
    dropped = [Revision("rewritten", entry, reason, by=new, cause=Cause.REWRITTEN) for entry in others]
    return [Revision("rewritten", kept, reason, new=new, cause=Cause.REWRITTEN), *dropped]


def settle(draft: Draft, item: Item, verdict: Verdict) -> None:
    """Apply the part of a verdict that revises no entry."""
    if verdict.verdict == "keep-both":
        draft.add_records(DECISIONS, item.keeping_all)
    elif verdict.verdict == "still-true" and item.kind == Kind.VAGUE:
        draft.add_records(DECISIONS, [(STILL_TRUE, *item.subjects)])
    elif verdict.verdict == "same" and item.topics:
        target = _chosen(item, verdict.keep).topic
        [source] = set(item.topics) - {target}
        if not can_be_joined(draft.topic(source)):
            raise MemctlError(f"{source} has frontmatter or comments, which would be lost. Join the two by hand.")
        join_topics(draft, source, target)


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
    offered = open_items(workspace.caches)
    wanted = [(_answered(offered, verdict), verdict) for verdict in verdicts]
    if not wanted:
        return []
    applied = []
    with writing(workspace) as draft, workspace.caches.topics.previewing(keep=False):
        for asked, verdict in wanted:
            for item in [asked] if asked.kind == Kind.PROPOSAL else still_open(draft, [asked.record]):
                archived = _apply(draft, item, verdict)
                draft.preview()
                applied.append(verdict._replace(id=item.id, archived=archived))
        draft.set_records(REVIEW, {item.record for item in still_open(draft, sorted(draft.records(REVIEW)))})
        summary = "\n".join(f"- {verdict.id}: {verdict.verdict}" for verdict in applied)
        commit(draft, f"Review {len(applied)} items\n\n{summary}")
    capture.settle(workspace.store, [item.entries[0] for item, _ in wanted if item.kind == Kind.PROPOSAL])
    workspace.caches.refresh_vectors()
    return applied


def _apply(draft: Draft, item: Item, verdict: Verdict) -> tuple[str, ...]:
    """Give the ids that it archives."""
    if item.kind == Kind.PROPOSAL:
        [entry] = item.entries
        if verdict.verdict == "rewrite":
            entry = entry.reworded(clean_text(verdict.text or ""))
        if verdict.verdict != "drop":
            file_as_new(draft, entry)
        return ()
    revisions = revisions_for(item, verdict, "review")
    for revision in revisions:
        apply_revision(draft, revision)
    merge_tags_into_kept(draft, revisions)
    settle(draft, item, verdict)
    return tuple(r.entry.id for r in revisions if r.new is None or r.new.text != r.entry.text)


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
