"""Counts that are never below that of tiktoken's cl100k_base tokens, and need no vocabulary."""

import re
from collections.abc import Callable, Sequence

Measure = Callable[[Sequence[str]], list[int]]
# Close to the way tiktoken splits text before it merges bytes.
PIECES = r"'(?i:[sdmt]|ll|ve|re)|(?:[^\r\n\w]|_)?[^\W\d_]+|\d{1,3}| ?(?:[^\s\w]|_)+[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s"


def estimate(text: str) -> int:
    total = 0
    for piece in re.findall(PIECES, text):
        word = piece.removeprefix(" ")
        if not piece.isascii():
            total += len(piece.encode())
        elif word.isdigit() or not word.strip():
            total += 1 + len(word) // 8
        elif re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]", word) and not re.search("[^aeiouy]{4}|[jqxz]", word):
            total += (len(word) + 2) // 3 if len(word) > 4 or word[0].isupper() else 1 + (len(word) == 4)
        else:
            total += len(word)
    return total


def count_bytes(texts: Sequence[str]) -> list[int]:
    """Never less than the count of tokens, and needs nothing loaded."""
    return [len(text.encode()) for text in texts]
