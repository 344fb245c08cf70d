"""Runs the owner's retrieval tests, and adds to them."""

from memctl.errors import MemctlError
from memctl.search.regression import Outcome, RetrievalTest, parse_tests, run_test, with_tests
from memctl.store import secrets
from memctl.store.entry import clean_text, one_line
from memctl.store.layout import TESTS
from memctl.workspace.workspace import Workspace
from memctl.writing.transaction import commit, writing


def run_tests(workspace: Workspace) -> list[Outcome]:
    if tests := parse_tests(workspace.store.read(TESTS) or ""):
        workspace.caches.fresh().complete_vectors()
    return [run_test(workspace.ranker, test) for test in tests]


def add_test(workspace: Workspace, test: RetrievalTest) -> Outcome:
    if not test.topics and not test.keywords:
        raise MemctlError("Say what the query should find, with --keyword WORD or --topic NAME.")
    test = test._replace(query=clean_text(test.query))
    secrets.refuse_secret(" ".join((test.query, *test.topics, *test.keywords)))
    with writing(workspace) as draft:
        draft.write(TESTS, with_tests(draft.read(TESTS) or "", [test]))
        commit(draft, f"Add a retrieval test: {one_line(test.query, 50)}")
    return run_test(workspace.ranker, test)
