"""Files an import: skips repeats, sends conflicts to review, seeds tests, and makes one commit."""

from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memctl.cache import vectors
from memctl.cache.caches import Caches
from memctl.cache.vocabulary import count_tokens
from memctl.consolidation import neighbours, questions
from memctl.errors import MemctlError
from memctl.importers.known import not_imported, not_restored
from memctl.importers.preparing import Prepared, prepare
from memctl.store import tests_file
from memctl.store.entry import BY_TEXT, Entry, topic_path
from memctl.store.layout import TESTS
from memctl.store.records import REVIEW
from memctl.store.secrets import excerpt
from memctl.workspace.workspace import Workspace
from memctl.writing import testing
from memctl.writing.blocks import DEFAULT_LIMIT
from memctl.writing.draft import Draft, block_text
from memctl.writing.transaction import commit, writing

_SEEDED_TESTS = 5
# What is left of the default context after its markers.
_CONTEXT_TOKENS = 1950


class Imported(NamedTuple):
    imported: int
    known: int
    redacted: int
    skipped: list[dict[str, str]]
    topics: dict[str, int]
    formats: list[str]
    unused_fields: list[str]
    to_review: int = 0
    commit: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def import_path(workspace: Workspace, path: Path, topic: str | None, global_: bool, dry_run: bool) -> Imported:
    is_new = not workspace.caches.fresh().size()
    path = path.expanduser().resolve()
    prepared = prepare(workspace, path, topic, global_)
    if dry_run or not (prepared.entries or prepared.exact):
        return _report(prepared, _unknown(workspace.caches, prepared))
    with writing(workspace):
        pass  # Creates the store, whose cache then takes the vectors without the lock.
    if encoder := workspace.caches.encoder.get():
        vectors.encode_ahead(workspace.caches.topics, encoder, prepared.entries + prepared.exact)
    with writing(workspace) as draft, workspace.caches.topics.previewing():
        report = _report(prepared, fresh := _unknown(workspace.caches, prepared))
        if not fresh:
            return report
        _file(draft, prepared, fresh)
        draft.preview()
        workspace.caches.topics.complete_vectors()
        ids = {entry.text_id for entry in fresh} - ({entry.text_id for entry in prepared.exact} if is_new else set())
        pairs = [
            pair
            for pair in neighbours.related_pairs(workspace.caches.topics)
            if pair[0].text_id in ids or pair[1].text_id in ids
        ]
        conflicts = [questions.about_a_pair(*pair).record for pair in pairs if pair[2].kind.opposes]
        draft.add_records(REVIEW, conflicts)
        if is_new:
            _seed_tests(draft, fresh, {key[:BY_TEXT] for record in conflicts for key in record[2:]})
        commit(draft, f"Import {len(fresh)} entries from {excerpt(path.name)}")
        report = report._replace(to_review=len(conflicts), commit=workspace.store.git.head())
    workspace.caches.topics.refresh()
    return report


def _report(prepared: Prepared, fresh: list[Entry]) -> Imported:
    known, topics = len(prepared.entries) + len(prepared.exact) - len(fresh), Counter(entry.topic for entry in fresh)
    lists = sorted(prepared.formats), sorted(prepared.unused_fields)
    return Imported(len(fresh), known, prepared.redacted, prepared.skipped, dict(topics), *lists)


def _unknown(caches: Caches, prepared: Prepared) -> list[Entry]:
    caches.archive.refresh()
    texts = [entry.text for entry in (*prepared.exact, *prepared.entries)]
    # Archived entries count as known, or each import would bring back what was merged or forgotten.
    stored = caches.topics.with_words(*texts) + caches.archive.with_words(*texts)
    return not_restored(prepared.exact, stored) + not_imported(prepared.entries, stored, prepared.topic_chosen)


def _file(draft: Draft, prepared: Prepared, fresh: list[Entry]) -> None:
    by_topic = defaultdict(list)
    for entry in fresh:
        if entry.tags.archived:
            draft.copy_to_archive(entry)
        else:
            by_topic[entry.topic].append(entry)
    for name, entries in by_topic.items():
        is_new, header = not draft.read(topic_path(name)), prepared.headers.get(name, {})
        draft.start_topic(name, prepared.titles.get(name, ""))
        topic = draft.topic(name).appended(entries)
        if header.get("pinned") is True:
            # A block arrives whole, so its limit makes room for it.
            size = count_tokens(block_text(topic))
            header = {**header, "limit": max(topic.limit or DEFAULT_LIMIT, size * 5 // 4)}
            if size > _CONTEXT_TOKENS:
                draft.workspace.warn(
                    f"Block {name} has {size} tokens, too many for hooks. Shorten it with `memctl block`."
                )
        draft.write(
            topic_path(name), (topic.with_header(header) if header and (is_new or "limit" in header) else topic).text
        )


def _seed_tests(draft: Draft, fresh: list[Entry], disputed: set[str]) -> None:
    """A few tests that pass today, so that a new store's first consolidations are checked against something."""
    lasting = [e for e in fresh if e.tags.lasting and not e.tags.archived]
    tests: list[tests_file.RetrievalTest] = []
    for entry in lasting[:: len(lasting) // (2 * _SEEDED_TESTS) + 1]:
        test = testing.seeded_test(entry.text)
        is_wanted = entry.text_id not in disputed and len(tests) < _SEEDED_TESTS
        if test and is_wanted and not testing.run_test(draft.workspace.ranker, test).missing:
            tests.append(test)
    with suppress(MemctlError):  # The owner's own file is not for this to mend.
        if tests and not tests_file.parse_tests(text := draft.read(TESTS) or ""):
            draft.write(TESTS, tests_file.with_tests(text, tests))
