"""MEMORY.md and its sub-indexes: generated, capped, and pointing at every topic."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memctl.store.entry import INDEX, Entry, one_line, topic_path
from memctl.store.records import Record
from memctl.store.topic import Topic

MAX_LINES, MAX_BYTES = 200, 25_000
LINE_CHARS = 150
_TITLE = "# Memory Index"
_POINTER = r"- .* → ((?:topics|indexes)/.+\.(?i:md))\s*"
_CONFLICT_MARKER = r"(?:<{7}|>{7}|\|{7}) .*|={7}"
_SEE_ALSO = "  see-also: "


class Pointer(NamedTuple):
    title: str
    summary: str
    path: str
    see_also: tuple[str, ...] = ()
    topics: int = 1

    def line(self, width: int) -> str:
        # The path already has the name, so of a long title only the most specific part is needed.
        title = self.title if len(self.title) <= 32 else re.split(r": | · ", self.title)[-1]
        title, tail = one_line(title, width // 2 if self.topics > 1 else width // 4), f" → {self.path}\n"
        room = width - len(title) - len(tail) - 3
        summary = one_line(self.summary, 2 * LINE_CHARS)
        if len(summary) > room:
            whole = summary[: max(room, 0) + 1].rpartition(", ")[0]
            summary = whole if len(whole) > room / 2 > 0 else one_line(summary, room) if room > 8 else ""
        return f"- {title}: {summary}{tail}" if summary else f"- {title}{tail}"


def is_index_path(path: str) -> bool:
    return path == INDEX or re.fullmatch(r"indexes/part-[\d-]+\.md", path) is not None


def fits(text: str) -> bool:
    return text.count("\n") <= MAX_LINES and len(text.encode()) <= MAX_BYTES


def build_index(topics: Iterable[tuple[str, str, str]], links: Iterable[Record]) -> dict[str, str]:
    """The index files for (name, title, summary) topics, by path."""
    described = {name: (title, summary) for name, title, summary in topics}
    linked = defaultdict(set)
    for first, second, *_ in links:
        if first in described and second in described:
            linked[first].add(second)
            linked[second].add(first)
    names = sorted(described, key=lambda name: ("/" in name, name))
    pointers = [Pointer(*described[name], topic_path(name), tuple(sorted(linked[name]))) for name in names]
    pages, depth = {}, 1
    while (top := _flat(pointers)) is None:
        groups, pointers = _paginate(pointers), []
        for number, (group, text) in enumerate(groups, 1):
            # Numbered, so that more topics never make a page vanish under a later `git revert`.
            path = f"indexes/part-{depth}-{number}.md"
            pages[path] = text
            pointers.append(_pointer_to(group, path))
        depth += 1
    return {INDEX: top, **pages}


def _see_also(pointer: Pointer) -> str:
    return f"{_SEE_ALSO}{', '.join(pointer.see_also[:5])}\n" if pointer.see_also else ""


def _flat(pointers: Sequence[Pointer]) -> str | None:
    """One page, giving up links and then some wording before giving up."""
    if len(pointers) > MAX_LINES - 2:
        return None
    for width in (LINE_CHARS, 120, 90):
        lines = [f"{_TITLE}\n\n", *(pointer.line(width) for pointer in pointers)]
        spare_lines, spare_bytes = MAX_LINES - 2 - len(pointers), MAX_BYTES - len("".join(lines).encode())
        if spare_bytes < 0:
            continue
        for at, links in enumerate(map(_see_also, pointers), 1):
            if links and spare_lines and len(links.encode()) <= spare_bytes:
                lines[at] += links
                spare_lines, spare_bytes = spare_lines - 1, spare_bytes - len(links.encode())
        return "".join(lines)
    return None


def _paginate(pointers: Sequence[Pointer]) -> list[tuple[list[Pointer], str]]:
    pages: list[tuple[list[Pointer], str]] = []
    lines, size = MAX_LINES, 0
    for pointer in pointers:
        text = pointer.line(LINE_CHARS) + _see_also(pointer)
        lines, size = lines + text.count("\n"), size + len(text.encode())
        if lines > MAX_LINES - 2 or size > MAX_BYTES - 100:
            pages.append(([], f"{_TITLE}\n\n"))
            lines, size = text.count("\n"), len(text.encode())
        pages[-1][0].append(pointer)
        pages[-1] = (pages[-1][0], pages[-1][1] + text)
    return pages


def _pointer_to(group: Sequence[Pointer], path: str) -> Pointer:
    def name(pointer: Pointer, end: int) -> str:
        return pointer.path[7:-3] if pointer.path.startswith("topics/") else pointer.title.split(" … ")[end]

    count = sum(pointer.topics for pointer in group)
    sample = ", ".join(name(pointer, 0) for pointer in group[1 :: max(1, len(group) // 6)])
    title = f"{one_line(name(group[0], 0), 35)} … {one_line(name(group[-1], -1), 35)}"
    return Pointer(title, f"{count} topics in order of name, such as {sample}", path, topics=count)


def pointer_target(line: str) -> str | None:
    return found[1] if (found := re.fullmatch(_POINTER, line)) else None


def written_by_hand(text: str, committed: str) -> list[Entry]:
    """What someone typed into an index file. A pointer line counts if it is not in the last commit."""
    generated = set(committed.splitlines())

    def is_generated(line: str) -> bool:
        is_pointer = line.startswith(_SEE_ALSO) or pointer_target(line) is not None
        return (
            line.rstrip() == _TITLE or (is_pointer and line in generated) or bool(re.fullmatch(_CONFLICT_MARKER, line))
        )

    lines = ["" if is_generated(line) else line for line in text.removeprefix("\ufeff").splitlines()]
    if not any(map(str.strip, lines)):
        return []
    # A topic keeps its title, bare headings and comments. Here they would be lost, unless they move as entries.
    topic = Topic(INDEX, re.sub(r"(?ms)^<!--(.*?)-->", lambda found: found[1].lstrip(" "), "\n".join(lines)))
    title = [Entry(topic.title, topic=INDEX, line=topic.sections[0].start + 1)] * (len(topic.title.split()) > 2)
    return [*title, *topic.entries, *topic.bare_headings()]
