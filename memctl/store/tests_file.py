"""Reads and edits the owner's retrieval tests, in .meta/retrieval-test.yaml."""

import io
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from memctl import files
from memctl.errors import MemctlError
from memctl.store.entry import bare_name, topic_name
from memctl.store.layout import TESTS
from memctl.store.names import slug

_NO_WRAPPING = 2**30
_FIELDS = ("query", "expected_topics", "expected_keywords")


class RetrievalTest(NamedTuple):
    query: str
    topics: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


def parse_tests(text: str) -> list[RetrievalTest]:
    """With PyYAML, which every consolidation can afford to load. Only an edit needs ruamel.yaml."""
    rows = files.load_yaml(text, TESTS) or []
    if isinstance(rows, dict) and (key := _key(rows, "tests")):
        rows = rows[key] or []
    if not isinstance(rows, list):
        raise MemctlError(f"{TESTS} must hold a `tests:` list. Correct it.")
    return [_read_test(row, number) for number, row in enumerate(rows, 1) if row]


def _key(mapping: Mapping[Any, Any], name: str) -> Any:
    """The key as someone has spelt it, or None."""
    return next((key for key in mapping if str(key).lower().replace("-", "_") == name), None)


def _read_test(row: object, number: int) -> RetrievalTest:
    fields = row if isinstance(row, dict) else {}
    query, topics, keywords = (fields.get(_key(fields, name)) for name in _FIELDS)
    if not isinstance(query, str) or not (_strings(topics) or _strings(keywords)):
        raise MemctlError(f"{TESTS}: test {number} needs a `query`, and `expected_topics` or `expected_keywords`.")
    return RetrievalTest(query, _strings(topics), _strings(keywords))


def _strings(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(item for item in items if item and isinstance(item, str))


def is_topic(expected: str, topic: str) -> bool:
    return slug(topic_name(expected)) in (slug(topic), slug(bare_name(topic)))


class _Editor:
    """The file's list of tests, to be changed in place. Comments, quotes and indents stay as they were."""

    def __init__(self, text: str) -> None:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        self._newline = "\r\n" if "\r\n" in text else "\n"
        text = files.plain(text)
        if not files.load_yaml(text, TESTS):
            text = "".join(re.findall(r"(?m)^ *#.*\n", f"{text}\n")) + "tests:\n"
        # ruamel.yaml would drop a `---` and the comments above it.
        self._opening = found[0] if (found := re.match(r"(?: *(?:#.*)?\n)*+--- *\n", text)) else ""
        self._body = text.removeprefix(self._opening)
        self._yaml = YAML()
        self._yaml.preserve_quotes, self._yaml.width = True, _NO_WRAPPING
        indent = len(found[1]) if (found := re.search(r"(?m)^( *)- ", text)) else 2
        self._yaml.indent(sequence=indent + 2, offset=indent)
        try:
            self.rows = self._document = self._yaml.load(self._body)
        except (YAMLError, ValueError) as error:
            raise MemctlError(f"Cannot change {TESTS} ({' '.join(str(error).split())}). Correct it.") from None
        if isinstance(self._document, dict):
            key = _key(self._document, "tests")
            self.rows = self._document[key] = self._document[key] or []

    def text(self) -> str:
        self._yaml.dump(self._document, written := io.StringIO())
        return self._whole(written.getvalue())

    def text_without(self, numbers: Sequence[int]) -> str:
        if self.rows.fa.flow_style():
            for at in reversed(numbers):
                del self.rows[at]
            return self.text()
        # By line, since ruamel.yaml takes the comment above a test for a part of the one before.
        lines = re.findall(r".*\n|.+", self._body)
        for at in numbers:
            first, column = self.rows.lc.item(at)
            lines[first] = ""
            for number in range(first + 1, len(lines)):
                margin = lines[number][:column].strip()
                if margin and not margin.startswith("#"):
                    break
                if lines[number].strip() and not margin:
                    lines[number] = ""
        return self._whole("".join(lines))

    def _whole(self, body: str) -> str:
        return (self._opening + body).replace("\n", self._newline)


def with_tests(text: str, tests: Sequence[RetrievalTest]) -> str:
    known = parse_tests(text)
    if not (fresh := [test for test in dict.fromkeys(tests) if test not in known]):
        return text
    editor = _Editor(text)
    editor.rows.extend(map(_as_row, fresh))
    return editor.text()


def _as_row(test: RetrievalTest) -> dict[str, object]:
    from ruamel.yaml.comments import CommentedSeq
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString as Quoted

    row: dict[str, object] = {"query": Quoted(test.query)}
    for name, values in zip(_FIELDS[1:], (test.topics, test.keywords), strict=True):
        if values:
            row[name] = listed = CommentedSeq(map(Quoted, values))
            listed.fa.set_flow_style()
    return row


def without_tests(text: str, unwanted: Collection[RetrievalTest | None]) -> str:
    known = parse_tests(text)
    if not any(test in unwanted for test in known):
        return text
    editor = _Editor(text)
    numbers = [at for at, row in enumerate(editor.rows) if row]
    return editor.text_without([at for at, test in zip(numbers, known, strict=True) if test in unwanted])


def with_topics_renamed(text: str, renames: Mapping[tuple[str, str], str]) -> str:
    """The file with the expected topic of each (query, topic) changed."""
    editor = _Editor(text)
    for row, test in zip(filter(None, editor.rows), parse_tests(text), strict=True):
        key = _key(row, "expected_topics")
        for at, topic in enumerate(test.topics):
            new = renames.get((test.query, topic))
            if new and isinstance(row[key], list):
                row[key][at] = new
            elif new:
                row[key] = new
    return editor.text()
