"""Adds one memory, unless it is known already or the caller has something to decide."""

from datetime import date
from typing import Any, Literal, NamedTuple

from memctl.errors import MemctlError
from memctl.search.compare import compare, standing_out
from memctl.search.lookup import live_entry
from memctl.search.relevance import candidates
from memctl.search.signals import READABLE, Signals
from memctl.search.suspicion import Relation
from memctl.search.workspace import Workspace
from memctl.store import secrets
from memctl.store.entry import Entry, bare_name, clean_text, in_project, one_line, project_of
from memctl.store.records import DECISIONS, keep_both
from memctl.store.tags import Tags
from memctl.writing import health, placement
from memctl.writing.changes import as_stored
from memctl.writing.derivable import shown_by
from memctl.writing.draft import Draft
from memctl.writing.transaction import commit, writing

_COMPARED = 12


class Related(NamedTuple):
    id: str
    text: str
    topic: str
    reason: str


class Added(NamedTuple):
    status: Literal["added", "known", "conflict"]
    id: str | None
    topic: str | None
    related: list[Related]
    derivable_from: str | None = None
    warning: str = ""

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "related": [related._asdict() for related in self.related]}


class Choices(NamedTuple):
    """What the caller has decided in advance."""

    topic: str | None = None
    global_: bool = False
    replace: str | None = None
    keep_both: bool = False
    force: bool = False


def add(workspace: Workspace, text: str, tags: Tags, choices: Choices) -> Added:
    text = clean_text(text)
    for part in (text, str(tags), choices.topic or ""):
        secrets.refuse_secret(part)
    if choices.replace and choices.keep_both:
        raise MemctlError("--replace and --keep-both contradict each other. Give one.")
    project = "" if choices.global_ else workspace.project
    if choices.topic is not None:
        workspace.fresh()
        project = project_of(placement.named_topic(workspace, choices.topic, project))
    source = (
        shown_by(checkout, text) if (checkout := workspace.checkout) and not (tags.pinned or tags.temporal) else None
    )
    if source and not choices.force:
        return Added("conflict", None, None, [], source)
    workspace.encoder  # noqa: B018 - loaded now, so that other writers do not wait for it
    with writing(workspace) as draft:
        result = _add(draft, Entry(text, tags._replace(derivable=bool(source))), project, choices)
    for warning in health.warnings(workspace):
        workspace.warn(warning)
    return result


def stamped(tags: Tags) -> Tags:
    """The tags as they are written for a new entry."""
    return tags._replace(date=tags.date or (None if tags.temporal else date.today()), persistent=tags.lasting)


def _add(draft: Draft, given: Entry, project: str, choices: Choices) -> Added:
    workspace = draft.workspace
    old = live_entry(workspace.topics, choices.replace) if choices.replace else None
    topic = placement.named_topic(workspace, choices.topic, project) if choices.topic else None
    if old and not topic:
        topic = placement.named_topic(workspace, bare_name(old.topic), "") if choices.global_ else old.topic
    project = project_of(topic) if topic else project
    new = Entry(given.text, stamped(given.tags), topic or in_project(project, ""))
    near, _ = candidates(workspace, workspace.topics, new.text, workspace.visible_files(project))
    relations = [(entry, relation) for entry, relation in _relations(workspace, new, near) if entry != old]
    known = next((entry for entry, relation in relations if relation.kind == "same"), None)
    conflicts = [pair for pair in relations if pair[1].kind in ("conflict", "replaces")]
    if known:
        new, relations = known._replace(tags=_renewed(known.tags, given.tags)), []
        if new != known:
            draft.replace(known, new)
    elif conflicts and not (old or choices.keep_both or choices.force):
        return Added("conflict", None, conflicts[0][0].topic, _related(conflicts))
    elif old:
        kept = {name: getattr(old.tags, name) for name in ("pinned", "priority", "kind", "keys")}
        new = new.retagged(**{name: value for name, value in kept.items() if not getattr(new.tags, name)})
    else:
        rival = next((entry.topic for entry, _ in conflicts if entry.project == project), None)
        new = new._replace(topic=topic or rival or placement.best_topic(workspace, new.text, project, near))
        if choices.keep_both:
            draft.add_records(DECISIONS, [keep_both((entry, new)) for entry, _ in conflicts])
    in_place = old is not None and not known and old.topic == new.topic
    if old:
        draft.archive(old, "replaced", by=new, in_place=new if in_place else None)
    if not known and not in_place:
        draft.append(new)
    if old or new != known:
        verb = f"Replace {old.id} with" if old else "Update" if known else "Add"
        commit(draft, f"{verb} {new.id} in {new.topic}: {one_line(new.text, 50)}")
    new = as_stored(workspace, new)
    unapplied = (given.tags.expires or given.tags.temporal) and not (new.tags.expires or new.tags.temporal)
    warning = "it stays a lasting fact; `memctl edit` changes that" if unapplied else new.tags.warning()
    return Added("known" if known else "added", new.id, new.topic, _related(relations), None, warning)


def file_as_new(draft: Draft, entry: Entry) -> None:
    """Place an entry that a judge has accepted. If it contradicts another, consolidation will ask."""
    workspace = draft.workspace
    near, _ = candidates(workspace, workspace.topics, entry.text, workspace.visible_files(entry.project))
    unplaced = entry._replace(topic=in_project(entry.project, ""))
    if not any(relation.kind == "same" for _, relation in _relations(workspace, unplaced, near)):
        topic = placement.best_topic(workspace, entry.text, entry.project, near)
        draft.append(Entry(entry.text, stamped(entry.tags), topic))


def _relations(workspace: Workspace, new: Entry, near: list[tuple[Entry, Signals]]) -> list[tuple[Entry, Relation]]:
    cosines: dict[Entry, float | None] = {}
    for entry, signals in near[:_COMPARED]:
        others = [other.sentence for _, other in near if other is not signals]
        cosines[entry] = standing_out(signals.sentence, others) if signals.readable > READABLE else None
    # Looked up by id as well, since a text of symbols or small words has nothing to search by.
    for entry in workspace.topics.with_text_ids([new.text_id, new._replace(topic="").text_id]):
        cosines.setdefault(entry, None)
    found = [(entry, relation) for entry, cosine in cosines.items() if (relation := compare(entry, new, cosine))]
    today = date.today()
    return [(entry, relation) for entry, relation in found if relation.kind == "same" or not entry.tags.expired(today)]


def _renewed(known: Tags, given: Tags) -> Tags:
    """A repeat brings its own tags along, and says that the fact is true today."""
    today = date.today()
    if known.expired(today):
        known = known._replace(expires=None)
    if known.may_be_stale(today):
        known = known._replace(stale=False, temporal=known.temporal and today)
    updates = given.given()
    if not (known.temporal or known.expires):
        # A repeat never shortens the life of a lasting fact.
        updates = {name: value for name, value in updates.items() if name not in ("temporal", "expires", "derivable")}
    return known._replace(**updates)


def _related(relations: list[tuple[Entry, Relation]]) -> list[Related]:
    return [Related(entry.id, entry.text, entry.topic, relation.reason) for entry, relation in relations[:3]]
