"""Turns what the readers found into entries that are ready to file: topics, dates, provenance and redaction."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from memctl.cache.cache import Cache
from memctl.errors import MemctlError
from memctl.importers.batch import Batch, Format
from memctl.importers.known import same_file
from memctl.importers.walking import Walk
from memctl.store.archive import revived
from memctl.store.entry import Entry, clean_text, one_line, topic_path
from memctl.store.layout import Store
from memctl.store.names import slug
from memctl.store.purged import load_fingerprints
from memctl.store.secrets import redact
from memctl.store.tags import read_tags
from memctl.workspace.workspace import Workspace
from memctl.writing.blocks import GLOBAL_BLOCKS
from memctl.writing.placement import named_topic

# File names that say nothing about the content, so that the folder names the topic.
_GENERIC = ("memory", "index", "readme", "claude", "agents", "gemini", "notes")
_GENERIC_FOLDERS = ("", "memory", "memory-bank", "agent-memory", "claude")
_MAX_LABEL = 300


@dataclass
class Prepared:
    entries: list[Entry] = field(default_factory=list)
    # From an export. They keep their topics and tags, and only an identical entry counts as a repeat.
    exact: list[Entry] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    headers: dict[str, dict[str, Any]] = field(default_factory=dict)
    formats: set[str] = field(default_factory=set)
    unused_fields: set[str] = field(default_factory=set)
    skipped: list[dict[str, str]] = field(default_factory=list)
    redacted: int = 0
    topic_chosen: bool = False

    def skip(self, record: str, reason: str) -> None:
        self.skipped.append({"record": redact(record), "reason": reason})


def prepare(workspace: Workspace, path: Path, topic: str | None, global_: bool) -> Prepared:
    prepared, project = Prepared(topic_chosen=bool(topic)), "" if global_ else workspace.caller.project
    batches, purged = _read(workspace.store, path, prepared), load_fingerprints(workspace.store)
    places: dict[tuple[str, str], str] = {}

    def place(batch: Batch, hint: str, default: str) -> str:
        if batch.format is Format.EXPORT and not topic:
            return hint
        is_block = batch.is_block(hint)
        name = topic if topic and not is_block else slug(redact(hint)) or default
        scope = "" if is_block and name in GLOBAL_BLOCKS else project
        if (name, scope) not in places:
            places[name, scope] = named_topic(workspace.caches.topics, name, scope)
        return places[name, scope]

    for source, default in _topic_names(list(batches), path.is_dir()).items():
        batch, exact = batches[source], batches[source].format is Format.EXPORT
        if not topic and _holds_another_file(
            workspace.caches.topics, named_topic(workspace.caches.topics, default, project), source
        ):
            default = slug(redact(str(source.with_suffix(""))))
        homes = {hint: place(batch, hint, default) for hint in {entry.topic for entry in batch.entries}}
        for hint, home in homes.items():
            if (title := batch.titles.get(hint)) and not topic:
                folder = "" if exact else "/".join(source.parts[1:-1])
                prepared.titles.setdefault(
                    home, redact(one_line(f"{folder}: {title}" if folder else title, _MAX_LABEL))
                )
            if (header := batch.headers.get(hint)) and (not topic or batch.is_block(hint)):
                prepared.headers[home] = {
                    key: redact(value) if isinstance(value, str) else value for key, value in header.items()
                }
        for entry in batch.entries:
            try:
                entry = _safe(entry._replace(topic=homes[entry.topic], text=clean_text(entry.text)), prepared)
            except MemctlError as error:
                prepared.skip(f"{source}:{entry.line}", str(error))
                continue
            if purged.has(entry.text):
                prepared.skip(f"{source}:{entry.line}", "it has been purged; `memctl add` stores it again")
            elif exact:
                prepared.exact.append(entry)
            else:
                sources = tuple(dict.fromkeys((*entry.tags.source, redact(str(source)))))
                prepared.entries.append(revived(entry).retagged(source=sources))
    return prepared


def _holds_another_file(topics: Cache, topic: str, source: PurePosixPath) -> bool:
    """alice/facts.md and bob/facts.md are about different things, whether they are imported together or not."""
    imported = [entry for entry in topics.in_file(topic_path(topic)) if entry.is_from_document]
    return bool(imported) and not any(same_file(str(source), entry) for entry in imported)


def _safe(entry: Entry, prepared: Prepared) -> Entry:
    tags = str(entry.tags)
    safe = entry._replace(text=_redacted_text(entry), headings=tuple(map(redact, entry.headings)))
    if redact(tags) != tags:
        # Each tag by itself, or a credential at the end of one would take its bracket along.
        safe = safe._replace(tags=read_tags(re.sub(r"[^\[\]]+", lambda found: redact(found[0]), tags)))
    if safe.text != entry.text:
        # A persona's keys are pieces of its text, and a piece by itself may not look like a credential.
        safe = safe.retagged(keys=tuple(key for key in safe.tags.keys if key in safe.text or key not in entry.text))
    if safe != entry:
        prepared.redacted += 1
    return safe


def _redacted_text(entry: Entry) -> str:
    """Judged under its heading, which may be all that says that it is a password."""
    label = one_line(entry.context[-1]).rstrip(":") if entry.context else ""
    _, _, text = redact(f"{label}:\n{entry.text}", entry.tags.not_secret).partition(":\n")
    return text or redact(entry.text)


def _read(store: Store, path: Path, prepared: Prepared) -> dict[PurePosixPath, Batch]:
    batches = {source.label: source.batch for source in Walk(path, store.root, prepared.skip).sources()}
    for label, batch in batches.items():
        prepared.formats.add(batch.format.value)
        prepared.unused_fields |= set(map(redact, batch.unused_fields))
        for record, reason in batch.skipped:
            prepared.skip(f"{label}: {record}", reason)
    if not batches and not prepared.skipped:
        raise MemctlError(f"{path} holds nothing to import. Give a file, or a folder of notes.")
    return batches


def _topic_names(sources: list[PurePosixPath], in_folder: bool) -> dict[PurePosixPath, str]:
    """A name from each file's own and its folder's, with more folders where two would clash."""

    def name(source: PurePosixPath, depth: int) -> str:
        stem = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", redact(source.stem)))
        folders = [slug(part) for part in source.parts[:-1] if slug(part) not in _GENERIC_FOLDERS]
        if stem in _GENERIC and folders and (in_folder or stem != "notes"):
            return "-".join(folders[-depth:])
        # A name of several words says enough, and every word costs tokens each time that it is shown.
        inner = [] if depth == 1 and stem.count("-") > 1 else folders[1:][-depth:]
        return "-".join([*inner, stem]).strip("-")

    counts = Counter(name(source, 1) for source in sources)
    return {source: name(source, 1 if counts[name(source, 1)] == 1 else 3) or "notes" for source in sources}
