"""Reads and edits the owner's retrieval tests, in .meta/retrieval-test.yaml."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memctl import files
from memctl.errors import MemctlError
from memctl.store.entry import bare_name, topic_name
from memctl.store.layout import TESTS
from memctl.store.names import slug


class RetrievalTest(NamedTuple):
    query: str
    topics: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


def parse_tests(text: str) -> list[RetrievalTest]:
    data = files.load_yaml(text, TESTS) or {}
    rows = ({key.lower(): value for key, value in data.items()}.get("tests") or []) if isinstance(data, dict) else data
    if not isinstance(rows, list) or (data and not rows and "tests" not in map(str.lower, data)):
        raise MemctlError(f"{TESTS} must hold a `tests:` list. Correct it.")
    tests = []
    for number, row in enumerate(rows, 1):
        fields = {key.lower().replace("-", "_"): value for key, value in row.items()} if isinstance(row, dict) else {}
        topics, keywords = (_strings(fields.get(key)) for key in ("expected_topics", "expected_keywords"))
        if row and not (isinstance(fields.get("query"), str) and (topics or keywords)):
            raise MemctlError(f"{TESTS}: test {number} needs a `query`, and `expected_topics` or `expected_keywords`.")
        if row:
            tests.append(RetrievalTest(fields["query"], topics, keywords))
    return tests


def _strings(value: object) -> tuple[str, ...]:
    return tuple(item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str))


def is_topic(expected: str, topic: str) -> bool:
    return slug(topic_name(expected)) in (slug(topic), slug(bare_name(topic)))


def with_tests(text: str, tests: Sequence[RetrievalTest]) -> str:
    """The file with these tests added, and its comments and layout as they were."""
    known = parse_tests(text)
    fresh = [test for test in dict.fromkeys(tests) if test not in known]
    text = re.sub(r"(?m)^tests:\s*\[\s*\]", "tests:", text).rstrip("\n") + "\n" if text.strip() else ""
    if not known and not re.search(r"(?mi)^\W?tests:", text):
        text += "tests:\n"
    indent = found[1] if (found := re.search(r"(?m)^( *)- ", text)) else "  "
    for query, topics, keywords in fresh:
        fields = {"query": query, "expected_topics": topics, "expected_keywords": keywords}
        rows = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items() if value]
        text += f"{indent}- " + f"\n{indent}  ".join(rows) + "\n"
    if parse_tests(text) != known + fresh:
        raise MemctlError(f"Cannot add to {TESTS} as it is laid out. Make its `tests:` list the last thing in it.")
    return text


def _rows(text: str) -> list[Any]:
    """Each test as a YAML node, which knows where in the text it stands."""
    import yaml

    root: Any = yaml.compose(text, yaml.BaseLoader)
    lists = [root] if isinstance(root, yaml.SequenceNode) else [v for k, v in root.value if k.value.lower() == "tests"]
    return [row for node in lists for row in node.value if isinstance(row, yaml.MappingNode) and row.value]


def without_tests(text: str, unwanted: Collection[RetrievalTest | None]) -> str:
    """The file without these tests, and with its comments and layout as they were where that can be done."""
    known = parse_tests(text)
    wanted = [test for test in known if test not in unwanted]
    if wanted == known:
        return text
    text = files.plain(text)
    lines = text.split("\n")
    for test, row in reversed(list(zip(known, _rows(text), strict=True))):
        if test in unwanted:
            last = row.value[-1][1]
            while isinstance(last.value, list) and last.value and not last.flow_style:
                last = last.value[-1]
            del lines[row.start_mark.line : last.end_mark.line + 1]
    with suppress(MemctlError):
        if parse_tests(shorter := "\n".join(lines)) == wanted:
            return shorter
    return with_tests("", wanted)


def with_topics_renamed(text: str, renames: Mapping[tuple[str, str], str]) -> str:
    """The file with the expected topic of each (query, topic) changed in place."""
    import yaml

    text = files.plain(text)
    edits = []
    for row in _rows(text):
        fields = {key.value.lower().replace("-", "_"): value for key, value in row.value}
        topics = fields.get("expected_topics")
        for node in topics.value if isinstance(topics, yaml.SequenceNode) else filter(None, [topics]):
            if new := renames.get((fields["query"].value, str(node.value))):
                edits.append((node.start_mark.index, node.end_mark.index, json.dumps(new, ensure_ascii=False)))
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
