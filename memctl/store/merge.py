"""Three-way merging by entry. It never conflicts, and git runs it as the store's merge driver."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from rapidfuzz.distance import Indel

from memctl import files
from memctl.errors import MemctlError
from memctl.store import index
from memctl.store.entry import Entry, is_topic_path
from memctl.store.layout import ARCHIVE
from memctl.store.tags import Tags
from memctl.store.topic import Topic

T = TypeVar("T")
# What identifies a stretch of a file, and its exact text.
Piece = tuple[str, str]


def merge_file(path: str, base: str, ours: str, theirs: str) -> str:
    if base == theirs or ours in (base, theirs):
        return _pick(base, ours, theirs)
    if index.is_index_path(path):
        return _merge_index(base, ours, theirs)
    if is_topic_path(path) or path == ARCHIVE:
        return _merge_topic(Topic("", base), Topic("", ours), Topic("", theirs))
    if path.endswith(".jsonl"):
        was, mine, other = (set(text.split("\n")) - {""} for text in (base, ours, theirs))
        return "".join(f"{line}\n" for line in sorted((mine & other) | ((mine | other) - was)))
    return _weave(*(_line_pieces(text, yaml=path.endswith(".yaml")) for text in (base, ours, theirs)))


def _pick(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


def _line_pieces(text: str, yaml: bool) -> list[Piece]:
    """Lines, or in YAML whole list items, so that two sides' items are never interleaved."""
    chunks: list[str] = []
    for line in text.removesuffix("\n").split("\n") if text else []:
        if yaml and chunks and line[:1].isspace() and not (line.lstrip().startswith("- ") and ":" in line):
            chunks[-1] += line + "\n"
        else:
            chunks.append(line + "\n")
    return [(chunk, chunk) for chunk in chunks]


def _weave(base: Sequence[Piece], ours: Sequence[Piece], theirs: Sequence[Piece]) -> str:
    """Keep what both sides kept and what either inserted, in order."""
    mine, my_inserts = _differences(base, ours)
    other, their_inserts = _differences(base, theirs)
    parts = []
    for at in range(len(base) + 1):
        first, second = my_inserts[at], their_inserts[at]
        shared = 0
        while shared < min(len(first), len(second)) and first[shared][0] == second[shared][0]:
            shared += 1
        one_list = all(text.startswith("- ") for _, text in (*first[shared : shared + 1], *second[shared : shared + 1]))
        if not one_list and 0 < shared < min(len(first), len(second)) and not first[shared - 1][0].strip():
            shared -= 1  # Each side's block needs its own blank line.
        parts += [text for _, text in (*second, *first[shared:])]
        if at in mine and at in other:
            parts.append(_pick(base[at][1], mine[at], other[at]))
    return "".join(parts)


def _differences(base: Sequence[Piece], side: Sequence[Piece]) -> tuple[dict[int, str], dict[int, list[Piece]]]:
    kept: dict[int, str] = {}
    inserted: dict[int, list[Piece]] = defaultdict(list)
    for change in Indel.opcodes([key for key, _ in base], [key for key, _ in side]):
        pieces = side[change.dest_start : change.dest_end]
        if change.tag == "equal":
            kept |= {at: text for at, (_, text) in enumerate(pieces, change.src_start)}
        else:
            inserted[change.src_start] += pieces
    return kept, inserted


def _topic_pieces(topic: Topic) -> list[Piece]:
    starts = {entry.line - 1: entry for entry in topic.entries}
    lines = [line if line.endswith(("\n", "\r")) else line + topic.newline for line in topic.lines]
    pieces, at = [], topic.header.length
    while at < len(lines):
        end = topic.ends.get(at + 1, at + 1)
        # Two sides that start a file with different titles must not leave it two.
        other = "\0" if topic.title and at == topic.sections[0].start else lines[at].strip()
        pieces.append((f"\0{starts[at].text}" if at in starts else other, "".join(lines[at:end])))
        at = end
    return pieces


def _merge_topic(base: Topic, ours: Topic, theirs: Topic) -> str:
    sides = (base, ours, theirs)
    header = _pick(*(side.bom + "".join(side.lines[: side.header.length]) for side in sides))
    woven = Topic("", header + _weave(*map(_topic_pieces, sides)))
    wanted = _surviving(*(side.entries for side in sides))
    # Weaving goes by position. This pass goes by entry, and settles moves, repeats and tags.
    changes: dict[int, Entry | None] = {}
    was = {entry.text: entry.context for entry in base.entries}
    renamed = {(was[entry.text], entry.context) for entry in woven.entries if entry.text in was}
    astray, counts = [], Counter(entry.text for entry in woven.entries)
    for entry in woven.entries:
        copies = wanted[entry.text]
        here = [n for n, copy in enumerate(copies) if copy.context == entry.context]
        if not (here or (copies and counts[entry.text] < 2)):
            changes[entry.line] = None
            continue
        copy = copies.pop(here[0] if here else 0)
        if entry.text not in was and copy.context != entry.context and (copy.context, entry.context) not in renamed:
            # The other side has put a heading above this new entry, or taken its own away.
            changes[entry.line] = None
            astray.append(copy)
        elif copy.tags != entry.tags:
            changes[entry.line] = copy
    missing = [*astray, *(entry for copies in wanted.values() for entry in copies)]
    return woven.replaced(changes).appended([entry.moved(entry.topic) for entry in missing]).text


def _surviving(base: list[Entry], ours: list[Entry], theirs: list[Entry]) -> dict[str, list[Entry]]:
    """The copies of each text that the result must hold."""
    by_text: dict[str, tuple[list[Entry], ...]] = defaultdict(lambda: ([], [], []))
    for side, entries in enumerate((base, ours, theirs)):
        for entry in entries:
            by_text[entry.text][side].append(entry)
    wanted = defaultdict(list)
    for text, (was, mine, other) in by_text.items():
        if in_several_places(was):
            wanted[text] = _by_place(was, mine, other)
        elif len(mine) == len(other) == 1 and (was or mine[0].headings == other[0].headings):
            tags = merge_tags(was[0].tags if was else Tags(), mine[0].tags, other[0].tags)
            wanted[text] = [mine[0]._replace(tags=tags)]
        elif len(was) in (len(mine), len(other)):
            wanted[text] = other if len(mine) == len(was) else mine
        else:
            fewer, more = sorted((mine, other), key=len)
            held = {entry.context for entry in fewer}
            wanted[text] = fewer + [entry for entry in new_copies(was, more) if entry.context not in held]
    return wanted


def in_several_places(copies: list[Entry]) -> bool:
    """Whether the copies of a text each stand under other headings, and so are separate facts."""
    return len({entry.context for entry in copies}) == len(copies) > 1


def _by_place(*sides: list[Entry]) -> list[Entry]:
    was, mine, other = ({entry.context: entry for entry in side} for side in sides)
    kept = []
    for place, entry in (other | mine).items():
        if place in mine and place in other:
            old = was[place].tags if place in was else Tags()
            kept.append(entry._replace(tags=merge_tags(old, entry.tags, other[place].tags)))
        elif place not in was:
            kept.append(entry)
    return kept


def new_copies(before: list[Entry], after: list[Entry]) -> list[Entry]:
    """The copies of a text that were added under other headings. They are other facts, which no removal concerns."""
    known = {entry.context for entry in before}
    return [entry for entry in after if entry.context not in known] if len(after) > len(before) else []


def merge_tags(base: Tags, ours: Tags, theirs: Tags) -> Tags:
    return Tags._make(map(_pick, base, ours, theirs))


def _merge_index(base: str, ours: str, theirs: str) -> str:
    """Merge by topic. The driver cannot see the merged topics, so the next write corrects the wording."""
    versions = []
    for text in (base, ours, theirs):
        rows: dict[str, str] = {}
        key = ""
        for line in text.splitlines():
            key = key if line.startswith("  ") else index.pointer_target(line) or line
            rows[key] = rows.get(key, "") + line + "\n"
        versions.append(rows)
    keys = dict.fromkeys([*versions[1], *versions[2]])
    merged = "".join(_pick(*(rows.get(key, "") for rows in versions)) for key in keys)
    return merged if index.fits(merged) else ours


def main(base: str, ours: str, theirs: str, path: str) -> None:
    try:
        merged = merge_file(path, *(files.read_text(Path(name)) for name in (base, ours, theirs)))
    except MemctlError as error:
        sys.exit(f"memctl cannot merge {path}: {error}")
    Path(ours).write_bytes(merged.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
