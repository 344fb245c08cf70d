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
    room, at = 0, start  # The room is what the last passage can still take.
    for cut in (*(found.end() for found in re.compile(_BREAKS[level]).finditer(text, start, end)), end):
        length = len(text[at:cut].encode())
        if length > PASSAGE_BYTES:
            spans += _split(text, at, cut, level + 1)
            room = 0
        elif length <= room and spans:
            spans[-1] = (spans[-1][0], cut)
            room -= length
        else:
            spans.append((at, cut))
            room = PASSAGE_BYTES - length
        at = cut
    return spans
