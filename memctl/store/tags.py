"""The bracketed tags at the end of an entry's first line."""

import datetime
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from memctl.errors import MemctlError
from memctl.store.dates import parse_date, require_date

STALE_AFTER_DAYS = 60
DEFAULT_PRIORITY, DEFAULT_CONFIDENCE = 5, 0.8
CUES = ("when", "files", "commands")


class Tags(NamedTuple):
    date: datetime.date | None = None
    persistent: bool = False
    temporal: datetime.date | None = None
    expires: datetime.date | None = None
    derivable: bool = False
    pinned: bool = False
    stale: bool = False
    not_secret: bool = False  # Someone has ruled that what looks like a credential in it is not one.
    priority: int | None = None
    confidence: float | None = None
    kind: str | None = None
    keys: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    # Cues: the tasks for which it will be needed, and the paths and commands that it is about.
    when: str | None = None
    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    branch: str | None = None  # On which a temporal entry was written.
    # When an entry with keys enters the context, and where.
    also: tuple[str, ...] = ()
    match: tuple[str, ...] = ()
    sticky: int | None = None
    cooldown: int | None = None
    delay: int | None = None
    position: str | None = None
    # Only in archive.md.
    archived: datetime.date | None = None
    topic: str | None = None
    under: tuple[str, ...] = ()
    reason: str | None = None
    by: str | None = None
    id: str | None = None
    cause: str | None = None
    spot: tuple[str, ...] = ()
    # Tags with a bad value, kept as typed so that a rewrite does not lose them.
    unread: tuple[str, ...] = ()
    # A date as it was typed, if it has a time of day, which a rewrite must not lose either.
    timed: str | None = None

    @property
    def as_of(self) -> datetime.date | None:
        return self.temporal or self.date

    @property
    def lasting(self) -> bool:
        return not (self.temporal or self.expires or self.derivable)

    def expired(self, today: datetime.date) -> bool:
        return self.expires is not None and self.expires < today

    def may_be_stale(self, today: datetime.date) -> bool:
        return self.stale or (self.temporal is not None and (today - self.temporal).days > STALE_AFTER_DAYS)

    def warning(self) -> str:
        """What a reader should know before relying on the entry."""
        if self.archived:
            return "archived"
        if self.expired(datetime.date.today()):
            return f"expired on {self.expires}"
        stale = ["may be stale"] * self.may_be_stale(datetime.date.today())
        return ", ".join(stale + [f"until {self.expires}"] * (self.expires is not None))

    def __str__(self) -> str:
        return _render(self)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}

    def to_json(self) -> dict[str, Any]:
        given = self._replace(timed=None).given()
        return {name: str(value) if isinstance(value, datetime.date) else value for name, value in given.items()}


def _number(kind: Callable[[str], float], low: int, high: int) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if low <= (value := kind(text.replace(",", "."))) <= high:
                return value
        except ValueError:
            pass
        raise ValueError(f"{text} is not a number from {low} to {high}; give one that is")

    return read


def _list(text: str) -> tuple[str, ...]:
    # A comma inside a /regular expression/ does not end it.
    parts = re.findall(r"\s*(/(?:\\.|[^/])+/[gimsuy]*(?=\s*(?:[,，]|$))|[^,，]+)", text)
    return tuple(unquote(part.strip()) for part in parts if part.strip())


def _plain_list(text: str) -> tuple[str, ...]:
    return tuple(unquote(part.strip()) for part in re.split("[,，]", text) if part.strip())


def _match(text: str) -> tuple[str, ...]:
    if not _MATCH_OPTIONS.issuperset(words := _list(text.lower())):
        raise ValueError(f"{text} is not among {', '.join(sorted(_MATCH_OPTIONS))}; give some of those")
    return words


def _position(text: str) -> str:
    if not re.fullmatch(r"first|last|[0-9]{1,4}", text.lower()):
        raise ValueError(f"{text} is not first, last or a number of messages; give one of those")
    return text.lower()


_FLAGS = {name: name for name in ("persistent", "derivable", "pinned")} | {
    "stale?": "stale",
    "not-secret": "not_secret",
}
_FLAG_TAGS = {field: tag for tag, field in _FLAGS.items()}
_MATCH_OPTIONS = frozenset(("any", "all", "none", "not-all", "case", "substring", "direct", "chained", "final"))
_ARCHIVE_ONLY = ("topic", "under", "reason", "by", "id", "cause", "spot")
_READERS: dict[str, Callable[[str], Any]] = {
    "temporal": require_date,
    "expires": require_date,
    "priority": _number(int, 1, 10),
    "confidence": _number(float, 0, 1),
    "kind": unquote,
    "keys": _list,
    "source": _list,
    "when": unquote,
    "files": _plain_list,
    "commands": _plain_list,
    "branch": unquote,
    "also": _list,
    "match": _match,
    "sticky": _number(int, 0, 100_000),
    "cooldown": _number(int, 0, 100_000),
    "delay": _number(int, 0, 100_000),
    "position": _position,
    "archived": require_date,
    "topic": unquote,
    "under": _list,
    "reason": unquote,
    "by": unquote,
    "id": unquote,
    "cause": unquote,
    "spot": _list,
}
VALUE_TAGS = tuple(name for name in ("date", *_READERS) if name not in ("archived", *_ARCHIVE_ONLY))


def _read(tag: str) -> tuple[str, Any] | None:
    """The field and value of one tag, or None if it is ordinary bracketed text."""
    name, colon, value = tag.partition(":")
    name = name.strip().lower()
    if not colon and name in _FLAGS:
        return _FLAGS[name], True
    if colon and name in _READERS:
        return name, _READERS[name](value.strip())
    return ("date", day) if (day := parse_date(tag)) else None


def split_tags(line: str, ordinary: Collection[str] = ()) -> tuple[str, Tags]:
    """Separate a line into its text and its trailing tags."""
    found: dict[str, Any] = {}
    line = line.rstrip()
    end = len(line)
    while line.endswith("]", 0, end) and (start := line.rfind("[", 0, end)) >= 0:
        if "]" in line[start + 1 : end - 1]:
            # Only a regular expression typed by hand can put brackets inside a tag.
            start = max(line.rfind("[keys:", 0, end), line.rfind("[also:", 0, end))
            if start < 0 or not re.fullmatch(r"(?:[^\[\]]|\[[^\[\]]*\])*", line[start + 1 : end - 1]):
                break
        tag = line[start + 1 : end - 1]
        if start and line[start - 1].isascii() and line[start - 1].isalnum():
            break
        try:
            pair = _read(tag)
        except ValueError:
            found["unread"] = (tag, *found.get("unread", ()))
        else:
            if pair is None or pair[0] in found or pair[0] in ordinary:
                break
            found[pair[0]] = pair[1]
            if pair[0] == "date" and ":" in tag:
                found["timed"] = tag
        end = start
        while end and line[end - 1].isspace():
            end -= 1
    if "archived" not in found and not found.keys().isdisjoint(_ARCHIVE_ONLY):
        return split_tags(line, _ARCHIVE_ONLY)
    return line[:end], Tags(**found)


@lru_cache(maxsize=4096)
def read_tags(rendered: str) -> Tags:
    return split_tags(rendered)[1]


def tag_problem(tag: str) -> str:
    """Why a tag in `Tags.unread` could not be read."""
    try:
        _read(tag)
    except ValueError as error:
        return f"[{tag}] is ignored: {error}"
    return ""


def make_tags(values: Mapping[str, Any]) -> Tags:
    """Tags from a caller's values, checked as they would be in a file."""
    checked: dict[str, Any] = {}
    for name, value in values.items():
        if value is None or value is False or value == "":
            continue
        try:
            if name in _FLAGS.values():
                checked[name] = bool(value)
            elif name not in VALUE_TAGS:
                raise ValueError("no such tag; leave it out")
            elif isinstance(value, list | tuple):
                checked[name] = _READERS.get(name, require_date)(_joined(name, map(str, value)))
            else:
                checked[name] = _READERS.get(name, require_date)(_escape(str(value)))
        except ValueError as error:
            raise MemctlError(f"{name}: {error}.") from None
    return Tags(**checked)


def merge_tags(base: Tags, ours: Tags, theirs: Tags) -> Tags:
    """Each tag as the side that changed it has it. Of two new dates, the later."""
    merged: list[object] = []
    for was, mine, other in zip(base, ours, theirs, strict=True):
        if was not in (mine, other) and isinstance(mine, datetime.date) and isinstance(other, datetime.date):
            merged.append(max(mine, other))
        else:
            merged.append(other if mine == was else mine)
    return Tags._make(merged)


def stronger(kept: Tags, other: Tags) -> Tags:
    """The tags for an entry that two were merged into: the longer life, the higher standing, and both sources."""
    both = (kept, other)
    numbers: dict[str, Any] = {
        name: max((value for tags in both if (value := getattr(tags, name)) is not None), default=None)
        for name in ("date", "temporal", "expires", "priority", "confidence")
    }
    if not all(tags.expires for tags in both):
        numbers["expires"] = None
    if not all(tags.temporal for tags in both) and not numbers["expires"]:
        numbers["temporal"] = None
    return kept._replace(
        **numbers,
        persistent=kept.persistent or other.persistent,
        derivable=kept.derivable and other.derivable,
        pinned=kept.pinned or other.pinned,
        stale=kept.stale and other.stale,
        not_secret=kept.not_secret or other.not_secret,
        kind=kept.kind or other.kind,
        keys=tuple(dict.fromkeys(kept.keys + other.keys)),
        source=tuple(dict.fromkeys(kept.source + other.source)),
        when=kept.when or other.when,
        files=tuple(dict.fromkeys(kept.files + other.files)),
        commands=tuple(dict.fromkeys(kept.commands + other.commands)),
    )


def _escape(text: str, also: str = "") -> str:
    text = re.sub("%(?=[0-9a-fA-F]{2})", "%25", text.strip())
    return re.sub(rf"[\[\]\x00-\x1f{also}]", lambda found: "%" + found[0].encode().hex("%").upper(), text)


def _joined(name: str, parts: Iterable[str]) -> str:
    escaped = [_escape(part, ",，") for part in parts]
    # Two paths such as /a and b/ would otherwise read back as one regular expression.
    if name not in CUES and len(_list(", ".join(escaped))) != len(escaped):
        escaped = [re.sub("^/", "%2F", part) for part in escaped]
    return ", ".join(escaped)


@lru_cache(maxsize=4096)
def _render(tags: Tags) -> str:
    parts = []
    for name, value in tags.given().items():
        if name == "unread":
            parts += value
        elif name == "date":
            parts.append(tags.timed if tags.timed and parse_date(tags.timed) == value else str(value))
        elif name == "timed":
            continue
        elif value is True:
            parts.append(_FLAG_TAGS[name])
        elif isinstance(value, tuple):
            parts.append(f"{name}:{_joined(name, value)}")
        else:
            parts.append(f"{name}:{_escape(str(value))}")
    return " ".join(f"[{part}]" for part in parts)
