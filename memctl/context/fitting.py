"""Shares a budget among the sections, and writes the marked block."""

from collections import defaultdict
from collections.abc import Sequence

from memctl.context.sections import Filled, Section
from memctl.settings import Settings
from memctl.text.tokens import Measure
from memctl.transcripts.messages import CLOSE, OPEN

_INTRO = f"{OPEN}\nNotes from long-term memory. They may be out of date.\n"


class Context(str):
    """The marked block, with the tokens of each section, and the entries that are in it."""

    tokens: dict[str, int]
    left_out: dict[str, int]
    ids: list[str]
    deep: dict[int, str]  # Marked blocks that `inject` puts so many messages from the end.


def nothing() -> Context:
    return _render([], [], False)


def _shares(settings: Settings) -> dict[str, float]:
    names = ("blocks", "pinned", "relevant", "summaries", "index")
    shares = {name: getattr(settings, f"{name}_share") for name in names}
    return {name: share / max(sum(shares.values()), 1) for name, share in shares.items()}


def _footer(left_out: dict[str, int]) -> str:
    counts = [f"{count} {name}" for name, count in left_out.items() if count]
    return f"Left out: {', '.join(counts)}\n" if counts else ""


def fit_sections(
    settings: Settings, sections: Sequence[Section], budget: int, apart: bool, measure: Measure
) -> Context:
    shares = _shares(settings)
    shares |= {section.name: 1 for section in sections if section.name not in shares}  # A notice always comes in.
    # The openings are counted here only so that their tokens are loaded in one go.
    openings = [text for section in sections for text in section.opening(budget)]
    room = budget - sum(measure([_INTRO, CLOSE + "\n", _footer(dict.fromkeys(shares, 1)), *openings])[:2])
    while True:
        # Each section first gets its share. What is left over then goes to them in order.
        filled = [section.fill(int(room * shares[section.name]), measure) for section in sections]
        for at, section in enumerate(sections):
            if shares[section.name] and (filled[at].left_out or section.name == "summaries"):
                filled[at] = section.fill(room - sum(other.tokens for other in filled) + filled[at].tokens, measure)
        context = _render(sections, filled, apart)
        # The footer and positions cost a little more, which is known only now.
        over = sum(measure([context + "\n" * bool(context), *context.deep.values()])) - budget
        if over <= 0:
            return context
        room = min(room, sum(found.tokens for found in filled)) - over


def _render(sections: Sequence[Section], filled: Sequence[Filled], apart: bool) -> Context:
    placed: dict[str, list[str]] = defaultdict(list)
    body = ""
    for section, found in zip(sections, filled, strict=True):
        rows = ""
        for line in found.lines:
            if position := line.entry and line.entry.tags.position:
                placed[position if apart or not position.isdecimal() else "last"].append(line.text)
            else:
                rows += line.text
        body += section.heading + rows if rows else ""
    left_out = {section.name: found.left_out for section, found in zip(sections, filled, strict=True)}
    last = "## Also\n" + "".join(placed.pop("last")) if "last" in placed else ""
    body = "".join(placed.pop("first", ())) + body + last
    context = Context(_INTRO + body + _footer(left_out) + CLOSE if body or placed else "")
    context.tokens = {section.name: found.tokens for section, found in zip(sections, filled, strict=True)}
    context.left_out = {name: count for name, count in left_out.items() if count}
    context.ids = [line.entry.id for found in filled for line in found.lines if line.entry]
    context.deep = {int(depth): f"{OPEN}\n{''.join(rows)}{CLOSE}" for depth, rows in placed.items()}
    return context
