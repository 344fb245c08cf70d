"""Takes records out of the archive, and puts their entries back where they were."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from memctl.cache.cache import Cache
from memctl.cache.lookup import archived_entry
from memctl.errors import MemctlError
from memctl.store.archive import archived_entries, revived
from memctl.store.entry import BY_COPY, TEAM, Entry
from memctl.store.layout import ARCHIVE, is_tracked
from memctl.store.merge.fates import UNCHANGED, follow
from memctl.store.records import DECISIONS, KEEP
from memctl.store.secrets import excerpt, refuse_secret
from memctl.store.spots import Spot, line_mark, put_back, read_spot
from memctl.store.topic import read_topic
from memctl.workspace.workspace import Workspace
from memctl.writing import checks
from memctl.writing.changes import as_stored
from memctl.writing.draft import Draft
from memctl.writing.transaction import commit, writing


def restore(workspace: Workspace, reference: str) -> Entry:
    workspace.caches.archive.refresh()
    archived_entry(workspace.caches.archive, reference)  # A wrong id must not create a store.
    with writing(workspace) as draft:
        workspace.caches.archive.refresh()
        record = archived_entry(workspace.caches.archive, reference)
        entry = revived(record)
        is_valid = entry.is_team if workspace.caller.project == TEAM else is_tracked(entry.path)
        if not is_valid:
            raise MemctlError(f"{ARCHIVE}:{record.line} names no valid topic. Correct its [topic:…] tag.")
        refuse_secret(entry.text, entry.tags.not_secret)
        if entry.tags.expired(date.today()):
            entry = entry.retagged(expires=None)
        known = _added_since(workspace.caches.topics, entry, record)
        if not known:
            checks.question_conflicts(draft, entry, checks.nearest(workspace.caches.topics, entry))
        bring_back(draft, {record: None if known else entry})
        entry = known or entry
        # The owner wants it, so no rule takes it away again.
        draft.add_records(DECISIONS, [(KEEP, entry.key)])
        commit(draft, f"Restore {entry.id} in {entry.topic}: {excerpt(entry.text)}")
        return as_stored(workspace.caches, entry)


def _added_since(topics: Cache, entry: Entry, record: Entry) -> Entry | None:
    """The same text in the same place. If there were several when it was removed, only one of its own date counts."""
    one_of_several = len(record.tags.id or "") == BY_COPY
    copy = checks.stored_copy(topics, entry, dated=one_of_several)
    return copy if copy and copy.text == entry.text else None


def bring_back(draft: Draft, returning: Mapping[Entry, Entry | None]) -> None:
    """Withdraw each record, and put the entry given for it back."""
    if not returning:
        return
    text = draft.read(ARCHIVE) or ""
    records = archived_entries(text)
    withdrawn, _ = follow(list(returning), records, UNCHANGED)
    draft.write(ARCHIVE, read_topic("archive", text).replaced({r.line: None for r in withdrawn.values()}).text)
    for record, entry in returning.items():
        if entry:
            topic = put_back(draft.topic(entry.topic), entry, list(_spots(record, records)))
            draft.set_topic(topic)


def _spots(record: Entry, records: Sequence[Entry]) -> Iterator[Spot]:
    """Its own spot, then that of the entry above it if that has been removed too, and so on."""
    beside = {line_mark(other.text.rpartition("\n")[2]): other for other in records if other.topic == record.topic}
    current: Entry | None = record
    while current and (spot := read_spot(current.tags.spot)):
        yield spot
        current = beside.pop(spot.after, None)
