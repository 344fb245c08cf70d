"""How a tag's value is spelled. Each reader raises a ValueError that says what to write instead."""

import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote

Reader = Callable[[str], Any]
_MATCH_OPTIONS = frozenset(("any", "all", "none", "not-all", "case", "substring", "direct", "chained", "final"))


def read_text(text: str) -> str:
    return unquote(text)


def number_reader(kind: Callable[[str], float], low: int, high: int) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if low <= (value := kind(text.replace(",", "."))) <= high:
                return value
        except ValueError:
            pass
        raise ValueError(f"{text} is not a number from {low} to {high}; give one that is")

    return read


def read_list(text: str) -> tuple[str, ...]:
    # A comma inside a /regular expression/ does not end it.
    parts = re.findall(r"\s*(/(?:\\.|[^/])+/[gimsuy]*(?=\s*(?:[,，]|$))|[^,，]+)", text)
    return tuple(unquote(part.strip()) for part in parts if part.strip())


def read_plain_list(text: str) -> tuple[str, ...]:
    return tuple(unquote(part.strip()) for part in re.split("[,，]", text) if part.strip())


def read_match(text: str) -> tuple[str, ...]:
    if not _MATCH_OPTIONS.issuperset(words := read_list(text.lower())):
        raise ValueError(f"{text} is not among {', '.join(sorted(_MATCH_OPTIONS))}; give some of those")
    return words


def read_position(text: str) -> str:
    if not re.fullmatch(r"first|last|[0-9]{1,4}", text.lower()):
        raise ValueError(f"{text} is not first, last or a number of messages; give one of those")
    return text.lower()


def spell(value: object, read: Reader) -> str:
    """The value as it stands after the colon, such that `read` gives it back."""
    if isinstance(value, list | tuple):
        return _joined(map(str, value), read)
    return _escape(str(value))


def _escape(text: str, also: str = "") -> str:
    text = re.sub("%(?=[0-9a-fA-F]{2})", "%25", text.strip())
    return re.sub(rf"[\[\]\x00-\x1f{also}]", lambda found: "%" + found[0].encode().hex("%").upper(), text)


def _joined(parts: Iterable[str], read: Reader) -> str:
    escaped = [_escape(part, ",，") for part in parts]
    # Two paths such as /a and b/ would otherwise read back as one regular expression.
    if read is read_list and len(read_list(", ".join(escaped))) != len(escaped):
        escaped = [re.sub("^/", "%2F", part) for part in escaped]
    return ", ".join(escaped)
