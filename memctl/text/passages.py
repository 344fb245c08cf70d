"""Cuts a long entry into passages, so that any part of it can be found and shown."""

import re

PASSAGE_BYTES = 240
# Where to cut, best first: paragraphs and list items, sentences, lines, clauses, words.
_BREAKS = (
    r"\n\s*\n|\n(?= *(?:[-*+|]|\d+[.)]) )",
    r"(?<=[.!?])\s+|(?<=[。！？])",
    r"\n",
    r"(?<=[,;:])\s+|(?<=[、，])",
    r"\s+",
)


def split_passages(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage."""
    if len(text.encode()) <= PASSAGE_BYTES:
        return [(0, len(text))]
    return [(start, end) for start, end in _split(text, 0, len(text), 0) if text[start:end].strip()]


def _split(text: str, start: int, end: int, level: int) -> list[tuple[int, int]]:
    if level == len(_BREAKS):
        step = PASSAGE_BYTES if text[start:end].isascii() else PASSAGE_BYTES // 3
        return [(at, min(at + step, end)) for at in range(start, end, step)]
    spans: list[tuple[int, int]] = []
    size, at = PASSAGE_BYTES, start
    for cut in (*(found.end() for found in re.compile(_BREAKS[level]).finditer(text, start, end)), end):
        length = len(text[at:cut].encode())
        if length > PASSAGE_BYTES:
            spans += _split(text, at, cut, level + 1)
            size = PASSAGE_BYTES
        elif size + length <= PASSAGE_BYTES and spans:
            spans[-1], size = (spans[-1][0], cut), size + length
        else:
            spans.append((at, cut))
            size = length
        at = cut
    return spans
