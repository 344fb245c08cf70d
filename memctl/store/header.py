"""Frontmatter, read leniently and changed one key at a time."""

import json
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from memctl import files
from memctl.errors import MemctlError

_KEY = r"[\w\"'][\w\"' -]*:(?:\s|$)"
# Beside a summary that the judge wrote: what the topic held then.
SUMMARISED = "summarised-entries"


class Header(NamedTuple):
    values: dict[str, Any]
    length: int = 0  # In lines, both fences included.
    problem: str = ""

    def text(self, key: str) -> str:
        value = self.values.get(key)
        return " ".join(value.split()) if isinstance(value, str) else ""

    @property
    def see_also(self) -> list[str]:
        """The topics under `see-also`, each as a wikilink, however they were written."""
        return [f"[[{name.strip()}]]" for name in re.findall(r"\w[\w/. -]*", str(self.values.get("see-also", "")))]


def read_header(lines: list[str]) -> Header:
    """Read the frontmatter from lines that have no line ends."""
    start = next((n for n, line in enumerate(lines) if line.strip()), None)
    if start is None or lines[start].rstrip() != "---":
        return Header({})
    end = next((n for n in range(start + 1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)
    body = lines[start + 1 : end]
    # Facts between two rules are not frontmatter.
    if not re.match(_KEY, next((line for line in body if line.strip() and line[0] != "#"), "")):
        return Header({})
    # Nor are the facts between an unclosed header and a later rule.
    if end is None or any(not a.strip() and re.match(r"[-*+] ", b) for a, b in pairwise(body)):
        return Header({}, 0, "its frontmatter has no closing `---` and is read as text; add one")
    problem = ""
    try:
        values = files.load_yaml("\n".join(body), "frontmatter")
    except MemctlError:
        values = None
    if not isinstance(values, dict):
        pairs = (line.strip().partition(":") for line in body if re.match(_KEY, line.strip()))
        values = {key: value.strip() for key, _, value in pairs}
        problem = "its frontmatter is not valid YAML and is read line by line; quote values that hold `: `"
    return Header({key.strip().lower(): value for key, value in values.items()}, end + 1, problem)


def _typed(value: object) -> object:
    """Values are read as text. Written back as text, `true` and `500` would gain quotes."""
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, str) and re.fullmatch("true|false|0|[1-9][0-9]{0,9}", value):
        return json.loads(value)
    return value


def with_values(lines: list[str], values: Mapping[str, object]) -> list[str]:
    """Header lines with these keys set, and every other line as it was."""
    from frontmatter.default_handlers import YAMLHandler

    *opening, closing = lines or ["---", "---"]
    kept, replacing = [], False
    for line in opening:
        if not line[:1].isspace():
            replacing = line.partition(":")[0].strip().lower() in values
        if not replacing:
            kept.append(line)
    typed = {key: _typed(value) for key, value in values.items()}
    return [*kept, *YAMLHandler().export(typed, width=2**20, sort_keys=False).split("\n"), closing]
