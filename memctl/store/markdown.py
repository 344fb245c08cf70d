"""Finds the blocks of a markdown text, with their line positions."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from memctl.store.entry import FANCY_BULLETS
from memctl.store.tags import Tags, split_tags

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# A numbered list longer than this is a catalogue, not one procedure.
_PROCEDURE_CHARS = 4000
_COMMENT = r"(?s)<!--(?:(?!-->).)*-->"
# A longer line that ends no sentence has probably been wrapped.
_UNWRAPPED_CHARS = 60


class Chunk(NamedTuple):
    kind: Literal["heading", "item", "paragraph", "other", "break"]
    start: int
    end: int
    lines: list[str]  # Without the bullet and its indent, or the heading marks.
    level: int = 0


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only top-level positions are needed, so inline parsing is off.
    # Link references stay paragraphs, because the parser would otherwise drop a line like `[port]: 8443`.
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "reference", "text_join"])


def find_chunks(lines: list[str], start: int) -> Iterator[Chunk]:
    """The top-level blocks from line `start` on. Rules and comments are breaks."""
    lines = [line if line.isascii() else _plain_marker(line) for line in lines]
    tokens = _parser().parse("\n" * start + "\n".join(lines[start:]) + "\n")
    whole_until = 0
    for at, token in enumerate(tokens):
        top_level = 1 if token.type == "list_item_open" else 0  # An item is inside its list.
        if token.map is None or token.level > top_level or token.map[0] < whole_until:
            continue
        first, end = token.map[0], min(token.map[1], len(lines))
        while end > first + 1 and not lines[end - 1].strip(" \t"):
            end -= 1
        body = lines[first:end]
        if token.type == "heading_open":
            yield Chunk("heading", first, end, [" ".join(tokens[at + 1].content.split())], int(token.tag[1]))
        elif token.type == "list_item_open":
            yield Chunk("item", first, end, _without_marker(body))
        elif token.type == "ordered_list_open":
            if _is_procedure(body):
                whole_until = end
                yield Chunk("other", first, end, body)
        elif token.type == "hr" or (token.type == "html_block" and re.fullmatch(_COMMENT, token.content.strip())):
            yield Chunk("break", first, end, [])
        elif token.type == "paragraph_open" and _is_a_fact_a_line(body):
            yield from (Chunk("paragraph", line, line + 1, [lines[line]]) for line in range(first, end))
        elif token.type == "paragraph_open":
            yield Chunk("paragraph", first, end, body)
        elif token.type != "bullet_list_open":
            yield Chunk("other", first, end, body)


def _plain_marker(line: str) -> str:
    """Word processors have bullets of their own, and put no-break spaces after markers."""
    line = re.sub(rf"^( ?)[{FANCY_BULLETS}]\s", r"\1- ", line)
    return re.sub(r"^( ?(?:[-*+]|#{1,6}|\d+[.)]))\xa0", r"\1 ", line)


def _is_procedure(lines: list[str]) -> bool:
    """Whether a numbered list is one entry. Items with tags are separate facts that someone numbered."""
    steps = [line for line in lines if line.lstrip()[:1].isdigit()]
    return sum(map(len, lines)) <= _PROCEDURE_CHARS and all(split_tags(step)[1] == Tags() for step in steps)


def _is_a_fact_a_line(lines: list[str]) -> bool:
    """Whether a paragraph is a list without bullets, in which one line's tags must not decide the fate of another."""
    return (
        all(line[:1].isupper() and not line.startswith(("Why", "How to")) for line in lines)
        and any(split_tags(line)[1] != Tags() for line in lines[1:])
        and all(len(split_tags(line)[0]) <= _UNWRAPPED_CHARS or line.rstrip()[-1] in ".!?]" for line in lines[:-1])
    )


def _without_marker(lines: list[str]) -> list[str]:
    marker = re.match(r" *(?:[-*+]|\d+[.)])(?: {1,4}(?! )|[ \t]?)", lines[0])
    width = marker.end() if marker else 0
    rest = [line[min(width, len(line) - len(line.lstrip(" "))) :] for line in lines[1:]]
    return [lines[0][width:], *rest]
