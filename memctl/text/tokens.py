"""Counts that are never below that of tiktoken's cl100k_base tokens, and need no vocabulary."""

import math
import re
from collections.abc import Callable, Sequence

Measure = Callable[[Sequence[str]], list[int]]
# Close to the way tiktoken splits text before it merges bytes.
PIECES = r"'(?i:[sdmt]|ll|ve|re)|(?:[^\r\n\w]|_)?[^\W\d_]+|\d{1,3}| ?(?:[^\s\w]|_)+[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s"
# Fewer than tiktoken packs into one token, of an ordinary word and of white space.
_LETTERS_PER_TOKEN, _SPACES_PER_TOKEN = 3, 8


def estimate(text: str) -> int:
    total = 0
    for piece in re.findall(PIECES, text):
        word = piece.removeprefix(" ")
        if not piece.isascii():
            total += len(piece.encode())
        elif word.isdigit() or not word.strip():
            total += 1 + len(word) // _SPACES_PER_TOKEN
        elif re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]", word) and not re.search("[^aeiouy]{4}|[jqxz]", word):
            total += math.ceil(len(word) / _LETTERS_PER_TOKEN)
        else:
            total += len(word)
    return total


def count_bytes(texts: Sequence[str]) -> list[int]:
    """Never less than the count of tokens, and needs nothing loaded."""
    return [len(text.encode()) for text in texts]
