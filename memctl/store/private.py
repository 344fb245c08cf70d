"""Takes out what stands between <private> tags."""

import re
from collections.abc import Mapping
from typing import Any

# Attributes need their `=`, so that a placeholder such as <private key> is ordinary text.
_TAG = re.compile(r"(?i)<\s{0,9}(/?)\s{0,9}private(?:\s[^<>=]{1,99}=[^<>]{0,200})?\s{0,9}>")


def holds_private(text: str) -> bool:
    return "<" in text and any(not tag[1] for tag in _TAG.finditer(text))


def split_private(text: str, depth: int = 0) -> tuple[str, int]:
    """The public part of a text that starts inside so many tags, and how many are open at its end."""
    parts, done = [], 0
    for tag in _TAG.finditer(text):
        if not tag[1]:
            if not depth:
                parts.append(text[done : tag.start()])
            depth += 1
        elif depth:
            depth, done = depth - 1, tag.end()
            # One space remains where there was one on each side.
            if not depth and text.startswith(" ", done) and parts and parts[-1].endswith(" "):
                done += 1
    if not depth:
        parts.append(text[done:])
    return "".join(parts), depth


def without_private(text: str) -> str:
    """Tags may nest, and one that is never closed reaches to the end."""
    return split_private(text)[0] if "<" in text else text


def public_data(value: Any) -> Any:
    """The same for every string in a JSON value."""
    if isinstance(value, str):
        return without_private(value)
    if isinstance(value, Mapping):
        return {public_data(key): public_data(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [public_data(inner) for inner in value]
    if isinstance(value, tuple):
        return tuple(public_data(inner) for inner in value)
    return value
