"""Entries by topic or id, with no search."""

from contextlib import suppress
from datetime import date
from typing import Any

from memctl.errors import MemctlError
from memctl.search.cache import file_range
from memctl.search.lookup import archived_entry, live_entry, matching
from memctl.search.workspace import Workspace
from memctl.store.entry import Entry, bare_name
from memctl.store.records import LINKS


def list_entries(
    workspace: Workspace, topic: str | None, archived: bool, limit: int = 0, offset: int = 0
) -> list[Entry]:
    cache, end = workspace.fresh(), offset + limit if limit else None
    if topic is None:
        workspace.warn_if_absent()
    if archived:
        workspace.archive.refresh()
        entries = workspace.archive.entries("1 ORDER BY no")
        return [entry for entry in entries if topic in (None, entry.topic, bare_name(entry.topic))][offset:end]
    names = (
        workspace.topics_named(topic)
        if topic
        else dict(cache.query("SELECT no, name FROM files ORDER BY instr(name, '/') > 0, name"))
    )
    found: list[Entry] = []
    today = date.today()
    for no in names:
        if end and len(found) >= end:
            break
        in_file = cache.entries("no BETWEEN ? AND ? ORDER BY no", *file_range(no))
        found += [entry for entry in in_file if not entry.tags.expired(today)]
    return found[offset:end]


def look_up(workspace: Workspace, reference: str) -> list[Entry]:
    """A live entry or its twins, else a topic, else an archived entry or a message of a transcript."""
    topics = workspace.fresh()
    found = matching(topics, reference)
    if len(found) > 1 and len({entry.text_id for entry in found}) == 1:
        return found
    try:
        return [live_entry(topics, reference)]
    except MemctlError:
        with suppress(MemctlError):
            return list_entries(workspace, reference or "?", archived=False)
        for cache in (workspace.archive, workspace.transcripts):
            cache.refresh()
            with suppress(MemctlError):
                return [archived_entry(cache, reference)]
        raise


def list_topics(workspace: Workspace) -> dict[str, Any]:
    outlines = sorted(
        (found for found in workspace.fresh().outlines().values() if found.size), key=lambda o: ("/" in o.name, o.name)
    )
    names = {found.name for found in outlines}
    return {
        "topics": [{"name": o.name, "title": o.title, "summary": o.summary, "entries": o.size} for o in outlines],
        "links": sorted(link for link in workspace.store.records(LINKS) if len(link) == 2 and names.issuperset(link)),
    }
