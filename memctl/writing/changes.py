"""Changes to entries that exist: edit, forget, restore, confirm and pin."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from memctl.errors import MemctlError
from memctl.search.lookup import archived_entry, live_entry
from memctl.search.workspace import Workspace
from memctl.store import secrets
from memctl.store.archive import revived
from memctl.store.entry import Entry, clean_text, one_line, topic_path
from memctl.store.layout import ARCHIVE, is_tracked
from memctl.store.records import DECISIONS, KEEP
from memctl.store.tags import Tags
from memctl.store.topic import read_topic
from memctl.writing.draft import Draft
from memctl.writing.transaction import commit, writing


def _revise(workspace: Workspace, reference: str, verb: str, change: Callable[[Entry], Entry]) -> Entry:
    live_entry(workspace.fresh(), reference)  # A wrong id must not create a store.
    with writing(workspace) as draft:
        entry = live_entry(workspace.topics, reference)
        rewrite(draft, entry, new := change(entry), "edited")
        commit(draft, f"{verb} {entry.id} in {entry.topic}: {one_line(new.text, 50)}")
        return as_stored(workspace, new)


def as_stored(workspace: Workspace, entry: Entry) -> Entry:
    """An entry that has just been written, with the id and line that it got."""
    workspace.refresh_vectors()
    twins = workspace.topics.with_text_ids([entry.text_id])
    here = [twin for twin in twins if (twin.place, twin.tags.as_of) == (entry.place, entry.tags.as_of)]
    return next((twin for twin in here if twin.copy == entry.copy), entry)


def rewrite(draft: Draft, entry: Entry, new: Entry, reason: str) -> None:
    if new.text != entry.text:
        draft.archive(entry, reason, by=new, in_place=new)
    elif new != entry:
        draft.replace(entry, new)


def edit(workspace: Workspace, reference: str, text: str | None, tags: Tags) -> Entry:
    wording = None if text is None else clean_text(text)
    secrets.refuse_secret(f"{wording} {tags}")
    given = tags.given()
    if tags.temporal or tags.expires:
        given |= {"persistent": False, "stale": False}
    return _revise(workspace, reference, "Edit", lambda e: e.reworded(wording or e.text).retagged(**given))


def confirmed(entry: Entry) -> Entry:
    """The entry as true today."""
    today, tags = date.today(), entry.tags
    renewed = {"temporal": today} if tags.temporal else {"date": today}
    return entry.retagged(**renewed, stale=False, expires=None if tags.expired(today) else tags.expires)


def confirm(workspace: Workspace, reference: str) -> Entry:
    return _revise(workspace, reference, "Confirm", confirmed)


def pin(workspace: Workspace, reference: str, pinned: bool) -> Entry:
    return _revise(workspace, reference, "Pin" if pinned else "Unpin", lambda entry: entry.retagged(pinned=pinned))


def forgettable(workspace: Workspace, topic: str | None) -> list[Entry]:
    """The entries of a topic, or of all topics, without those that are pinned or in a core block."""
    cache = workspace.fresh()
    blocks = {found.name for found in cache.outlines().values() if found.limit}
    if topic is None:
        return [entry for entry in cache.entries() if not entry.tags.pinned and entry.topic not in blocks]
    names = sorted(workspace.topics_named(topic).values())
    names = [name for name in names if topic_path(name) == topic] or names
    if len(names) > 1 and not all(name.startswith(f"{topic}/") for name in names):
        raise MemctlError(f"Several topics have that name. Give one of: {', '.join(map(topic_path, names[:6]))}")
    return [entry for name in names for entry in cache.in_file(topic_path(name)) if not entry.tags.pinned]


def forget(
    workspace: Workspace, references: Sequence[str], topic: str | None, everything: bool, dry_run: bool
) -> list[Entry]:
    if bool(references) + (topic is not None) + everything != 1:
        raise MemctlError("Say what to forget: ids, or --topic NAME, or --all.")

    def select() -> list[Entry]:
        named = [live_entry(workspace.fresh(), reference) for reference in references]
        return list(dict.fromkeys(named)) if references else forgettable(workspace, topic)

    if not (entries := select()) or dry_run:
        return entries
    with writing(workspace) as draft:
        entries = select()
        for entry in entries:
            draft.archive(entry, "forgotten")
        for name in () if references else {entry.topic for entry in entries}:
            if not draft.topic(name).entries:
                draft.write(topic_path(name), None)
        what = ", ".join(entry.id for entry in entries) if 0 < len(entries) < 5 else f"{len(entries)} entries"
        commit(draft, f"Forget {what}" + (f" in {topic}" if topic else ""))
    workspace.topics.refresh()
    return entries


def restore(workspace: Workspace, reference: str) -> Entry:
    workspace.archive.refresh()
    archived_entry(workspace.archive, reference)
    with writing(workspace) as draft:
        workspace.archive.refresh()
        archived = archived_entry(workspace.archive, reference)
        entry = revived(archived)
        if not is_tracked(entry.path):
            raise MemctlError(f"{ARCHIVE}:{archived.line} names no valid topic. Correct its [topic:…] tag.")
        if entry.tags.expired(date.today()):
            entry = entry.retagged(expires=None)
        draft.write(ARCHIVE, read_topic("archive", draft.read(ARCHIVE) or "").replaced({archived.line: None}).text)
        live = workspace.topics.with_text_ids([entry.text_id])
        if not any((old.topic, old.context) == (entry.topic, entry.headings) for old in live):
            draft.append(entry)
        # The owner wants it, so no rule takes it away again.
        draft.add_records(DECISIONS, [(KEEP, entry.key)])
        commit(draft, f"Restore {entry.id} in {entry.topic}: {one_line(entry.text, 50)}")
        return as_stored(workspace, entry)


def stronger(kept: Tags, other: Tags) -> Tags:
    """The tags for an entry that two were merged into: the longer life, the higher standing, and both sources."""
    both = (kept, other)
    numbers: dict[str, Any] = {
        name: max((value for tags in both if (value := getattr(tags, name)) is not None), default=None)
        for name in ("date", "temporal", "expires", "priority", "confidence")
    }
    if not all(tags.expires for tags in both):
        numbers["expires"] = None
    if not all(tags.temporal for tags in both) and not numbers["expires"]:
        numbers["temporal"] = None
    return kept._replace(
        **numbers,
        persistent=kept.persistent or other.persistent,
        derivable=kept.derivable and other.derivable,
        pinned=kept.pinned or other.pinned,
        stale=kept.stale and other.stale,
        kind=kept.kind or other.kind,
        keys=tuple(dict.fromkeys(kept.keys + other.keys)),
        source=tuple(dict.fromkeys(kept.source + other.source)),
    )
