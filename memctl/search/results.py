"""Turns a ranking into output that fits a token budget."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from memctl.cache.vocabulary import count_each, count_tokens
from memctl.search.relevance import Ranked
from memctl.store.entry import Entry, one_line, printable
from memctl.text.tokens import count_bytes

# A longer entry is never shown whole within a budget, so it need not be counted.
_WHOLE_CHARS_PER_TOKEN = 5


class Match(NamedTuple):
    id: str
    text: str  # The whole entry, or its relevant passage if `excerpt` is set.
    topic: str
    path: str
    line: int
    score: float
    date: str | None
    excerpt: bool
    warning: str
    headings: tuple[str, ...]
    tags: dict[str, Any]
    why: dict[str, float]

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if explain or name != "why"}


class Matches(list[Match]):
    """The matches, with the text that `memctl retrieve` prints and the count of those that did not fit."""

    def __init__(self, matches: Iterable[Match] = (), text: str = "", left_out: int = 0) -> None:
        super().__init__(matches)
        self.text, self.left_out = text, left_out
        self.elsewhere = 0  # How many other projects have, when there is none here.


def warning_for(entry: Entry, disputed_by: str = "") -> str:
    return ", ".join(filter(None, (entry.tags.warning(), disputed_by and f"disputed by {disputed_by}")))


def show_line(entry: Entry, text: str, project: str, warning: str) -> str:
    """One entry as an agent sees it. Later lines are indented, so that stored text cannot pose as another entry."""
    place = entry.topic.removeprefix(f"{project}/") if project else entry.topic
    label = " ".join(
        filter(
            None,
            (
                entry.id,
                place,
                "as of " * bool(entry.tags.temporal) + str(entry.tags.as_of or ""),
                warning and f"({warning})",
            ),
        )
    )
    heading = one_line(entry.context[-1].strip("*:："), 40) + ": " if entry.context else ""
    lines = [line.rstrip() for line in printable(text).splitlines() if line.strip()]
    return f"{label} {heading}" + "\n ".join(lines) + "\n"


def passage_of(ranked: Ranked) -> str:
    start, end = ranked.signals.start, ranked.signals.end
    text = ranked.entry.text
    if end - start == len(text):
        return text
    return "…" * bool(start) + re.sub(r"\s{2,}|\n", " ", text[start:end].strip()) + "…" * (end < len(text))


def fit(ranked: list[Ranked], budget: int, project: str) -> Matches:
    """Give each match its passage in turn, then spend what is left on showing entries whole."""

    def line(at: int, text: str) -> str:
        return show_line(ranked[at].entry, text, project, warning_for(ranked[at].entry, ranked[at].disputed_by))

    texts = {at: passage_of(match) if budget else match.entry.text for at, match in enumerate(ranked)}
    footer = ""
    if budget and ranked:
        wholes = {
            at: m.entry.text for at, m in enumerate(ranked) if len(m.entry.text) < budget * _WHOLE_CHARS_PER_TOKEN
        }
        lines = [line(*item) for item in (*texts.items(), *wholes.items())]
        sizes = count_bytes(lines)
        *counts, reserve = count_each([*lines, _footer(99)]) if sum(sizes) > budget else [*sizes, 0]
        costs, whole_costs = counts[: len(texts)], counts[len(texts) :]
        room = budget - (reserve if sum(costs) > budget else 0)
        while texts and costs[0] > room:
            texts[0] = texts[0][: len(texts[0]) * 4 // 5 - 1].rstrip() + "…"
            costs[0], wholes = count_tokens(line(0, texts[0])), {}
            if len(texts[0]) < 12 and costs[0] > room:
                texts = {}
        for at in list(texts):
            if costs[at] <= room:
                room -= costs[at]
            else:
                del texts[at]
        for at, cost in zip(wholes, whole_costs, strict=False):
            if at in texts and cost - costs[at] <= room:
                texts[at], room = wholes[at], room - (cost - costs[at])
        footer = _footer(len(ranked) - len(texts)) if len(texts) < len(ranked) and room >= 0 else ""
    output = "".join(line(*item) for item in texts.items()) + footer
    return Matches([_match(ranked[at], text) for at, text in texts.items()], output, len(ranked) - len(texts))


def _footer(count: int) -> str:
    return f"({count} more over budget)\n"


def _match(ranked: Ranked, text: str) -> Match:
    entry, signals = ranked.entry, ranked.signals
    why = {**ranked.parts, "keywords": signals.keywords, "sentence": signals.sentence, "words": signals.words}
    return Match(
        entry.id,
        text,
        entry.topic,
        entry.path,
        entry.line,
        round(ranked.score, 4),
        str(entry.tags.as_of) if entry.tags.as_of else None,
        text != entry.text,
        warning_for(entry, ranked.disputed_by),
        entry.context,
        entry.tags.to_json(),
        {name: round(value, 3) for name, value in why.items() if round(value, 3)},
    )
