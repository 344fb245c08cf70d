"""Readers for personas, SillyTavern lorebooks and character cards."""

import re
from typing import Any

from memctl.importers.batch import Batch, fields, items

PERSONA_SECTION = r"(?im)^[ \t]*-{3,} ?(FACTS|WORLD) ?-{3,}[ \t]*$"
_PRIORITIES = {"facts": 10, "world": 8}
_LOGIC = {1: "not-all", 2: "none", 3: "all"}
_IN_CHAT, _DEFAULT_DEPTH = 4, 4
# Before the character, after it, and the top and bottom of the author's note.
_POSITIONS = {0: "first", 2: "last", 3: "last"}
_USED = frozenset(
    """uid id key keys keysecondary secondarykeys content comment name disable enabled constant selective
    selectivelogic order insertionorder position depth casesensitive matchwholewords excluderecursion preventrecursion
    delayuntilrecursion sticky cooldown delay useregex displayindex addmemo useprobability""".split()  # noqa: SIM905
)
_DEFAULTS = {"probability": 100, "groupweight": 100}


def read_persona(text: str) -> Batch:
    batch = Batch("persona")
    description, *parts = re.split(PERSONA_SECTION, text)
    if description.strip():
        batch.add_block("persona", description)
    for section, body in zip(map(str.lower, parts[::2]), parts[1::2], strict=True):
        for line in filter(None, (row.strip().lstrip("-*• ") for row in body.split("\n"))):
            name, *value = (part.strip() for part in re.split("[:：]", line, maxsplit=1))
            keys = [key.strip() for key in re.split("[,，]", "".join(value)) if key.strip()]
            if value and not keys:
                batch.skip(line, "it has no value")
            else:
                fact = f"{name}: {value[0]}" if value else line
                batch.add(line, fact, f"persona-{section}", priority=_PRIORITIES[section], keys=keys)
    return batch


def read_card(card: dict[str, Any]) -> Batch:
    name = str(card.get("name") or "")
    batch = read_lorebook(fields(card.get("characterbook")), in_card=True, character=name)
    batch.format = "character-card"
    parts = [card[key] for key in ("description", "personality", "scenario") if isinstance(card.get(key), str)]
    if description := "\n\n".join(filter(str.strip, parts)):
        batch.add_block("persona", _named(description, name))
    batch.note_unused(card, ("name", "description", "personality", "scenario", "characterbook"))
    return batch


def _named(text: Any, character: str) -> Any:
    return re.sub(r"(?i)\{\{char\}\}", lambda _: character, text) if character and isinstance(text, str) else text


def _number(value: object, default: int = 0) -> int:
    return int(found[1]) if (found := re.fullmatch(r"(-?[0-9]{1,9})(?:\.0+)?", str(value).strip())) else default


def read_lorebook(book: dict[str, Any], in_card: bool = False, character: str = "") -> Batch:
    batch = Batch("lorebook")
    rows = [fields(row) for row in items(book.get("entries"))]
    rows = [{"selective": not in_card} | fields(row.pop("extensions", None)) | _own_fields(row) for row in rows]
    orders = [_number(row.get("order", row.get("insertionorder")), 100) for row in rows]
    ranks = {order: rank for rank, order in enumerate(sorted(set(orders)))}
    for number, (row, order) in enumerate(zip(rows, orders, strict=True)):
        label = row.get("comment") or row.get("name") or f"entry {row.get('uid', number)}"
        text, decorators = _undecorated(_named(row.get("content"), character))
        never = row.get("probability") == 0 and row.get("useprobability") is not False
        if row.get("disable") or row.get("enabled") is False or never or "@@dont_activate" in decorators:
            batch.skip(label, "it is switched off")
            continue
        # Orders have no fixed scale, so they are spread over the priorities by rank.
        priority = 1 + round(9 * ranks[order] / (len(ranks) - 1)) if len(ranks) > 1 else None
        always = row.get("constant") or "@@activate" in decorators
        batch.unused_fields |= decorators - {"@@activate"}
        batch.add(label, text, character, priority=priority, pinned=always, **_triggers(row, character))
        batch.note_unused(
            {name: value for name, value in row.items() if value != _DEFAULTS.get(name)}, _USED - {"comment"}
        )
    batch.note_unused(book, ("entries", "name", "spec"))
    return batch


def _undecorated(content: Any) -> tuple[Any, set[str]]:
    """An entry's content, and the @@ directives on its first lines."""
    if isinstance(content, str) and (found := re.match(r"(?:@@\w.*\n?)+", content)):
        return content[found.end() :], set(re.findall(r"(?m)^@@\w+", found[0]))
    return content, set()


def _own_fields(row: dict[str, Any]) -> dict[str, Any]:
    """A card's `position` is a word. The number in its extensions is more exact, so it must not be overridden."""
    position = row.get("position")
    switches = {"true": True, "false": False}
    row |= {name: switches[text] for name, value in row.items() if (text := str(value).lower()) in switches}
    kept = {name: value for name, value in row.items() if value is not None and name != "position"}
    return kept | (
        {"place": position}
        if isinstance(position, str) and "char" in position
        else {}
        if position is None
        else {"position": position}
    )


def _triggers(row: dict[str, Any], character: str) -> dict[str, Any]:
    def keys(*names: str) -> list[str]:
        given: Any = next(filter(None, map(row.get, names)), [])
        return [_named(str(key), character) for key in (given.split(",") if isinstance(given, str) else items(given))]

    also = keys("keysecondary", "secondarykeys") if row["selective"] else []
    options = {
        _LOGIC.get(_number(row.get("selectivelogic")), ""): also,
        "case": row.get("casesensitive"),
        "substring": row.get("matchwholewords") is False,
        "direct": row.get("excluderecursion"),
        "chained": row.get("delayuntilrecursion"),
        "final": row.get("preventrecursion"),
    }
    position = _number(row.get("position"), 0 if row.pop("place", None) == "before_char" else 1)
    return {
        "keys": keys("key", "keys"),
        "also": also,
        "match": [name for name, on in options.items() if name and on],
        "position": str(_number(row.get("depth"), _DEFAULT_DEPTH))
        if position == _IN_CHAT
        else _POSITIONS.get(position),
        **{timer: _number(row.get(timer)) for timer in ("sticky", "cooldown", "delay")},
    }
