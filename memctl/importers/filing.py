"""Files what the readers found: topics, dates, provenance, redaction, repeats and conflicts, in one commit."""

import re
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any

from memctl.consolidation import neighbours, review
from memctl.errors import MemctlError, explain
from memctl.importers.batch import Batch
from memctl.importers.sources import read_source, source_files
from memctl.search import vectors
from memctl.search.wording import is_repeat, same_statement, wording
from memctl.search.workspace import Workspace
from memctl.store import secrets
from memctl.store.entry import Entry, clean_text, one_line, topic_path
from memctl.store.names import slug
from memctl.store.records import REVIEW
from memctl.writing.draft import Draft
from memctl.writing.placement import named_topic
from memctl.writing.transaction import commit, writing

# File names that say nothing about the content, so that the folder names the topic.
_GENERIC = ("memory", "index", "readme", "claude", "agents", "gemini", "notes")
_GENERIC_FOLDERS = ("", "memory", "memory-bank", "agent-memory", "claude")


@dataclass
class Imported:
    imported: int = 0
    known: int = 0
    redacted: int = 0
    to_review: int = 0
    topics: dict[str, int] = field(default_factory=dict)
    formats: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    unused_fields: list[str] = field(default_factory=list)
    commit: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class _Intake:
    entries: list[Entry] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    headers: dict[str, dict[str, Any]] = field(default_factory=dict)


def import_path(workspace: Workspace, path: Path, topic: str | None, global_: bool, dry_run: bool) -> Imported:
    workspace.fresh()
    report = Imported()
    path = Path(path).expanduser().resolve()
    intake = _gather(workspace, _read(workspace, path, report), path, topic, global_, report)
    if dry_run or not intake.entries:
        _file(Draft(workspace), intake, report)
        return report
    with writing(workspace):
        pass  # Creates the store, whose cache then takes the vectors without the lock.
    if workspace.encoder:
        vectors.encode_ahead(workspace.topics, workspace.encoder, intake.entries)
    with writing(workspace) as draft, workspace.topics.database.transaction():
        fresh = _file(draft, intake, report)
        draft.preview()
        workspace.complete_vectors(workspace.topics)
        ids = {entry.id for entry in fresh}
        pairs = [pair for pair in neighbours.related_pairs(workspace) if pair[0].id in ids or pair[1].id in ids]
        conflicts = [review.pair_record(*pair) for pair in pairs if pair[2].kind in ("conflict", "replaces")]
        draft.add_records(REVIEW, conflicts)
        report.to_review = len(conflicts)
        if fresh and commit(draft, f"Import {len(fresh)} entries from {one_line(path.name)}"):
            report.commit = workspace.store.git.head()
    workspace.topics.refresh()
    return report


def _read(workspace: Workspace, path: Path, report: Imported) -> dict[PurePosixPath, Batch]:
    """Each file's batch, by its path from the folder above the import."""
    if path == workspace.store.root:
        raise MemctlError("That is the store itself. Give the folder that holds the notes to bring in.")
    batches = {}
    for file in source_files(path, workspace.store.root):
        shown = file.relative_to(path.parent if path.is_dir() else path.parent.parent).as_posix()
        shown = shown.encode(errors="replace").decode()
        try:
            batches[PurePosixPath(shown)] = batch = read_source(file)
        except (MemctlError, OSError) as error:
            if file == path:
                raise
            report.skipped.append({"record": shown, "reason": explain(error)})
            continue
        report.skipped += [{"record": f"{shown}: {record}", "reason": reason} for record, reason in batch.skipped]
    if not batches and not report.skipped:
        raise MemctlError(f"{path} holds nothing to import. Give a file, or a folder with markdown files.")
    report.formats = sorted({batch.format for batch in batches.values()})
    report.unused_fields = sorted({name for batch in batches.values() for name in batch.unused_fields})
    return batches


def _topic_names(sources: list[PurePosixPath], in_folder: bool) -> dict[PurePosixPath, str]:
    """A name from each file's own and its folder's, with more folders where two would clash."""

    def name(source: PurePosixPath, depth: int) -> str:
        stem = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", source.stem))
        folders = [slug(part) for part in source.parts[:-1] if slug(part) not in _GENERIC_FOLDERS]
        if stem in _GENERIC and folders and (in_folder or stem != "notes"):
            return "-".join(folders[-depth:])
        # A name of several words says enough, and every word costs tokens each time that it is shown.
        inner = [] if depth == 1 and stem.count("-") > 1 else folders[1:][-depth:]
        return "-".join([*inner, stem]).strip("-")

    counts = Counter(name(source, 1) for source in sources)
    return {source: name(source, 1 if counts[name(source, 1)] == 1 else 3) or "notes" for source in sources}


def _gather(
    workspace: Workspace,
    batches: dict[PurePosixPath, Batch],
    path: Path,
    topic: str | None,
    global_: bool,
    report: Imported,
) -> _Intake:
    project, intake = "" if global_ else workspace.project, _Intake()
    for source, default in _topic_names(list(batches), path.is_dir()).items():
        batch, places = batches[source], {}
        for hint in {entry.topic for entry in batch.entries}:
            places[hint] = place = named_topic(
                workspace, topic or slug(secrets.redact(hint or default)) or default, project
            )
            title = ": ".join(filter(None, ("/".join(source.parts[1:-1]), batch.titles.get(hint))))
            if not topic and batch.titles.get(hint):
                intake.titles.setdefault(place, secrets.redact(one_line(title, 200)))
            if not topic and hint in batch.headers:
                intake.headers[place] = {
                    k: secrets.redact(v) if isinstance(v, str) else v for k, v in batch.headers[hint].items()
                }
        for entry in batch.entries:
            try:
                text = clean_text(entry.text)
            except MemctlError as error:
                report.skipped.append({"record": f"{source}:{entry.line}", "reason": str(error)})
                continue
            safe = entry._replace(text=secrets.redact(text), headings=tuple(map(secrets.redact, entry.headings)))
            report.redacted += (safe.text, safe.headings) != (text, entry.headings)
            day = entry.tags.date or (None if entry.tags.temporal else date.today())
            sources = tuple(dict.fromkeys(map(secrets.redact, (*entry.tags.source, str(source)))))
            keys = tuple(map(secrets.redact, entry.tags.keys))
            intake.entries.append(
                safe._replace(topic=places[entry.topic]).retagged(date=day, source=sources, keys=keys)
            )
    return intake


def _file(draft: Draft, intake: _Intake, report: Imported) -> list[Entry]:
    """Put the entries that are new into the draft."""
    workspace = draft.workspace
    workspace.archive.refresh()
    stored = defaultdict(list)
    this_run: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    # Archived entries count as known, or each import would bring back what was merged or forgotten.
    for entry in workspace.topics.entries() + workspace.archive.entries("instr(tags, '[source:')"):
        stored[wording(entry.text).tokens].append(entry)
    fresh = []
    for entry in intake.entries:
        key = wording(entry.text).tokens
        earlier = [old for old in stored.get(key, ()) if old.project in ("", entry.project)]
        if any(_is_known(old, entry) for old in earlier) or any(is_repeat(old, entry) for old in this_run[key]):
            report.known += 1
        else:
            this_run[key].append(entry)
            fresh.append(entry)
    report.imported, report.topics = len(fresh), dict(Counter(entry.topic for entry in fresh))
    for name in report.topics:
        if not draft.read(topic_path(name)):
            draft.start_topic(name, intake.titles.get(name, ""))
            if name in intake.headers:
                draft.write(topic_path(name), draft.topic(name).with_header(intake.headers[name]).text)
    for entry in fresh:
        draft.append(entry)
    return fresh


def _is_known(old: Entry, new: Entry) -> bool:
    # The same file may come again from another folder, and its entries may since have gained a heading.
    same_file = PurePosixPath(new.tags.source[-1]).name in (PurePosixPath(source).name for source in old.tags.source)
    same_place = same_file and old.headings[len(old.headings) - len(new.headings) :] == new.headings
    return same_statement(old.text, new.text) if same_place else not old.tags.archived and is_repeat(old, new)
