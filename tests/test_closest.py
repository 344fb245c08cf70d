import shlex

import pytest

from memctl import Memory, reports
from memctl.search.tokens import count_tokens, vocabulary
from memctl.writing.add import Added, Related
from tests.helpers import run, texts


def test_the_command_printed_with_a_similar_entry_replaces_it(tmp_path):
    memory = Memory(tmp_path / "other store")
    memory.add("API tests need Redis", "tests")
    output = run("add", "Redis is required for API tests", "--store", memory.path).stdout
    assert "in tests: API tests need Redis" in output
    run(*shlex.split(output.partition(": memctl ")[2]))
    assert texts(memory.entries()) == ["Redis is required for API tests"]


@pytest.mark.parametrize("text", ["word " * 200, "請求書の発行" * 50, "x9/Q-" * 100, "🙂" * 99])
def test_a_similar_entry_takes_at_most_60_tokens(text):
    if not vocabulary():
        pytest.skip("needs the vocabulary in TIKTOKEN_CACHE_DIR")
    result = Added("added", "k21n0kx8", "notes", [Related("q5z7j1x3", text, "shop-1a2b3c4d/notes", "")])
    shown = reports.added(result, "memctl forget").partition("\n")[2]
    assert text[:3] in shown and shown.endswith("q5z7j1x3")
    assert count_tokens(shown) <= 60
