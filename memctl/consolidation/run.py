"""One consolidation: a plan, checked against the retrieval tests, and applied between two commits."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memctl import files
from memctl.cache import pairs
from memctl.consolidation import judge, neighbours, review
from memctl.consolidation.moves import Mover
from memctl.consolidation.plan import Plan
from memctl.consolidation.questions import Item
from memctl.consolidation.review import Verdict
from memctl.consolidation.rules import Change
from memctl.errors import MemctlError, explain
from memctl.store import tests_file
from memctl.store.entry import one_line, short_hash
from memctl.store.history import POST
from memctl.store.index import is_index_path
from memctl.store.journal import Changes
from memctl.store.layout import LOG, TESTS
from memctl.store.leaks import find_leaks
from memctl.store.lock import try_lock
from memctl.store.records import REVIEW
from memctl.transcripts.keeping import retry_summaries
from memctl.transcripts.shelf import FOLDER
from memctl.workspace.workspace import Workspace
from memctl.writing import health, testing
from memctl.writing.draft import Draft
from memctl.writing.testing import Outcome
from memctl.writing.transaction import commit_after_snapshot, writing


class Consolidation(NamedTuple):
    summary: str = "nothing to do"
    changes: Sequence[Change] = ()
    commit: str | None = None
    diff: str = ""  # Only for a dry run.
    failing_tests: Sequence[str] = ()
    open_items: int = 0

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "changes": [change._asdict() for change in self.changes]}


class Advice(NamedTuple):
    verdicts: list[tuple[Item, Verdict]]
    summaries: dict[str, str]


def consolidate(workspace: Workspace, dry_run: bool) -> Consolidation:
    store = workspace.store
    store.check_format()
    if workspace.caches.warn_if_absent():
        return Consolidation()
    if dry_run:
        return _dry_run(workspace)
    try:
        with writing(workspace):
            pass  # Recovers from a crash, and fails early if the store cannot be written.
        with try_lock(store.private / "consolidate.lock", 3600) as held:
            if not held:
                raise MemctlError("Another consolidation has been running for an hour. Stop it and try again.")
            result = _run(workspace)
    except Exception as error:
        health.record_run(store, explain(error) or type(error).__name__)
        raise
    health.record_run(store, "", summary=result.summary, commit=result.commit, failing_tests=result.failing_tests)
    return result


def _prepare(workspace: Workspace) -> Advice:
    """The slow work, which needs no lock."""
    workspace.caches.fresh().complete_vectors()
    neighbours.look_for_pairs(workspace.caches.topics)
    if not workspace.settings.uses_model_command:
        return Advice([], {})
    plan = Plan(Draft(workspace))
    similar = Mover(plan.draft, plan.may_touch, plan.record).similar_topics()
    items = plan.open_questions(neighbours.related_pairs(workspace.caches.topics), similar)
    return Advice(judge.ask_verdicts(workspace, items), judge.ask_summaries(workspace))


def _dry_run(workspace: Workspace) -> Consolidation:
    advice = _prepare(workspace)
    draft = Draft(workspace, workspace.store.uncommitted() if workspace.store.git.folder.is_dir() else ())
    with workspace.caches.topics.previewing(keep=False):
        result, changes = _plan(draft, advice, ())
    diffs = (files.diff(path, old or "", new or "") for path, (old, new) in sorted(changes.items()))
    return result._replace(diff="".join(diffs))


def _run(workspace: Workspace) -> Consolidation:
    store, advice = workspace.store, _prepare(workspace)
    # The cache keeps the previewed topics. It checks them against the files later, as it does everything.
    with writing(workspace) as draft, workspace.caches.topics.previewing():
        leaks = find_leaks(store, draft.uncommitted)
        for message in leaks.values():
            workspace.warn(message)
        result, changes = _plan(draft, advice, list(leaks))
        if blocked := leaks.keys() & changes.keys():
            raise MemctlError(leaks[min(blocked)])
        edited = [path for path in draft.uncommitted if path not in leaks]
        message = f"{POST}: {result.summary}\n\n" + "\n".join(map(str, result.changes))
        if commit_after_snapshot(draft, message, edited):
            result = result._replace(commit=store.git.head())
        elif edited:
            result = result._replace(summary="recorded hand edits")
    workspace.caches.topics.refresh()
    pairs.drop_stale(workspace.caches.topics)
    workspace.caches.topics.drop_unused_vectors()
    workspace.caches.local.drop_old_notes()
    if (store.root / FOLDER).is_dir():
        retry_summaries(workspace)
        workspace.caches.transcripts.refresh()
        workspace.caches.transcripts.complete_vectors()
    store.git("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", check=False)
    return result


def _plan(draft: Draft, advice: Advice, held_back: Sequence[str]) -> tuple[Consolidation, Changes]:
    workspace = draft.workspace
    try:
        tests = tests_file.parse_tests(draft.read(TESTS) or "")
        unreadable = []
    except MemctlError as error:
        workspace.warn(f"The retrieval tests were not run: {error}")
        tests, unreadable = [], [TESTS]
    before = [testing.run_test(workspace.ranker, test) for test in tests]
    plan = Plan(draft, held_back)
    if count := draft.adopt_index_notes():  # Only in a dry run: a write has moved them by now.
        plan.changes.append(Change("moved", f"{count} entries from the index", short_hash("moved")))
        draft.preview()
    _take_advice(plan, advice)
    plan.tidy()
    after = _check_tests(plan, before) if plan.changes else before
    changes = draft.changes()
    kinds = Counter(change.kind for change in plan.changes)
    summary = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    if changes:
        summary = summary or ("index rebuilt" if any(map(is_index_path, changes)) else "review list updated")
        entry = f"\n## {datetime.now():%Y-%m-%d %H:%M}: {summary}\n" + "\n".join(["", *map(str, plan.changes), ""])
        draft.write(LOG, (draft.read(LOG) or "# Consolidation log\n") + entry.rstrip("\n") + "\n")
        changes = draft.changes()
    failing = unreadable + [outcome.test.query for outcome in after if outcome.missing]
    result = Consolidation(summary or "nothing to do", plan.changes, failing_tests=failing)
    return result._replace(open_items=len(draft.records(REVIEW))), changes


def _take_advice(plan: Plan, advice: Advice) -> None:
    draft, workspace = plan.draft, plan.draft.workspace
    size = sum(found.size for found in workspace.caches.topics.outlines())
    for asked, verdict in advice.verdicts:
        # Looked up again: an entry that was edited, pinned or removed meanwhile is no longer the one that was judged.
        for item in review.still_open(draft, [asked.record]):
            if judge.is_acceptable(item, verdict):
                _follow_verdict(plan, item, verdict)
    removed = size - sum(found.size for found in workspace.caches.topics.outlines())
    if removed > max(workspace.settings.max_removed_share * size, 1):
        raise MemctlError(
            f"Not applied: the model would remove {removed} of {size} entries. Run `MEMCTL_MODEL_COMMAND=none memctl "
            "consolidate` and judge them with `memctl review`, or raise max_removed_share."
        )
    for name, summary in advice.summaries.items():
        topic = draft.topic(name)
        by_hand = topic.header.text("summary") and not topic.header.text(judge.SUMMARISED)
        if topic.entries and not by_hand and plan.may_touch(name) and plan.record("summarised", name, name):
            values = {"summary": summary, judge.SUMMARISED: len(topic.entries)}
            draft.write(topic.entries[0].path, topic.with_header(values).text)
    draft.preview()


def _follow_verdict(plan: Plan, item: Item, verdict: Verdict) -> None:
    if revisions := review.revisions_for(item, verdict, "the model"):
        if all(map(plan.allows, revisions)):
            plan.revise(revisions)
        return
    kind = "kept both" if verdict.verdict == "keep-both" else "joined"
    if all(map(plan.may_touch, item.topics)) and plan.record(kind, one_line(item.ids), item.id):
        review.settle(plan.draft, item, verdict)
        plan.draft.preview()


def _check_tests(plan: Plan, before: Sequence[Outcome]) -> list[Outcome]:
    """Run the tests on the planned store. They follow entries that moved, and none that passed may fail."""
    workspace = plan.draft.workspace
    if before:
        workspace.caches.topics.complete_vectors()
    after, renames = [], {}
    for old in before:
        new = testing.run_test(workspace.ranker, old.test)
        for name in set(old.test.topics) & set(new.missing):
            ids = [plan.successors.get(e.text_id, e.text_id) for e in old.found if tests_file.is_topic(name, e.topic)]
            if home := next((entry.topic for entry in new.found if entry.text_id in ids), None):
                renames[old.test.query, name] = home
                new.missing.remove(name)
        if new.missing and not old.missing:
            raise MemctlError(
                f"Not applied: it would break the retrieval test {old.test.query!r}, which would no longer find "
                f"{', '.join(new.missing)}. Confirm or pin the entry that it needs, or change the test in {TESTS}."
            )
        after.append(new)
    if renames:
        plan.draft.write(TESTS, tests_file.with_topics_renamed(plan.draft.read(TESTS) or "", renames))
    return after
