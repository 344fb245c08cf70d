"""Puts the context together, within an exact budget."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date

from memctl.context.sections import Conversations, Filled, Line, Section
from memctl.context.triggers import is_gated, triggered
from memctl.context.turns import conversation, last_turns
from memctl.errors import MemctlError
from memctl.search.cache import DEFAULT_PRIORITY, FILE_SHIFT, PINNED_STANDING, Outline
from memctl.search.ranking import Ranked, above_chance, open_disputes, rank, rival_of
from memctl.search.retrieve import passage_of, show_line, warning_for
from memctl.search.tokens import count_each
from memctl.search.workspace import Workspace
from memctl.store.entry import Entry, printable, project_of, topic_path
from memctl.store.index import LINE_CHARS, Pointer
from memctl.transcripts.messages import CLOSE, OPEN, Message
from memctl.transcripts.shelf import load_transcripts
from memctl.transcripts.summaries import load_summaries

_INTRO = f"{OPEN}\nNotes from long-term memory. They may be out of date.\n"
# Beyond this, a relevant entry is given as its relevant passage.
_WHOLE_CHARS = 1200
_MATCHES_PER_TURN, _EARLIER_TURN = 8, 0.04
_UNASKED = 0.39
_CANDIDATES = 300


class Context(str):
    """The marked block, with the tokens of each section, and the entries that are in it."""

    tokens: dict[str, int]
    left_out: dict[str, int]
    ids: list[str]
    deep: dict[int, str]  # Marked blocks that `inject` puts so many messages from the end.


def assemble(
    workspace: Workspace,
    messages: Sequence[object] | str | None,
    budget: int,
    given: Collection[str] | None = None,
    apart: bool = False,
) -> Context:
    """With `given`, only relevant entries other than those ids. With `apart`, those with a depth go in `deep`."""
    if budget < 1:
        raise MemctlError("The budget must be at least 1 token.")
    said, cache, project = conversation(messages), workspace.fresh(), workspace.project
    outlines = {no: found for no, found in cache.outlines().items() if project_of(found.name) in ("", project)}
    plain = {no for no, found in outlines.items() if not found.limit}
    in_scope = f"no >> {FILE_SHIFT} IN (SELECT value FROM json_each(?))"
    today = date.today()

    def entries(where: str, limit: int = -1) -> list[Entry]:
        found = cache.entries(f"{where} AND {in_scope} ORDER BY standing DESC LIMIT {limit}", plain)
        return [entry for entry in found if not entry.tags.expired(today)]

    def line(entry: Entry, text: str = "", disputed_by: str = "") -> Line:
        warning = warning_for(entry, disputed_by or rival_of(entry.id, disputes))
        return Line(show_line(entry, text or entry.text, project, warning), entry)

    pinned = [e for e in entries(f"standing >= {PINNED_STANDING}") if len(said) >= (e.tags.delay or 0)]
    disputes = open_disputes(workspace, pinned[:100])
    if said:
        keyed = [entry for entry in cache.entries("instr(tags, '[keys:')") if entry.project in ("", project)]
        fired = triggered(
            [e for e in keyed if not e.tags.expired(today)], said, workspace.settings.context_turns, workspace.warn
        )
        relevant = {entry: line(entry) for entry in fired}
        for match in _relevant(workspace, said, plain):
            text = passage_of(match) if len(match.entry.text) > _WHOLE_CHARS else ""
            if not is_gated(match.entry.tags._replace(delay=0)) and len(said) >= (match.entry.tags.delay or 0):
                relevant.setdefault(match.entry, line(match.entry, text, match.disputed_by))
        lines = [found for entry, found in relevant.items() if not entry.tags.pinned and entry.id not in (given or ())]
        lines.sort(key=lambda found: -((found.entry and found.entry.tags.priority) or DEFAULT_PRIORITY))
        total = len(lines)
    else:
        known = [entry for entry in entries(f"standing < {PINNED_STANDING}", _CANDIDATES) if not is_gated(entry.tags)]
        disputes |= open_disputes(workspace, known[: budget // 25])
        lines = [line(entry) for entry in known]
        total = len(lines) if len(lines) < _CANDIDATES / 2 else sum(outlines[no].size for no in plain) - len(pinned)
    sections = [Section("relevant", "Relevant" if said else "Known", lines if said or given is None else (), total)]
    if given is None:
        blocks = [_block(workspace, found) for found in sorted(outlines.values()) if found.limit and found.size]
        first = [Section("blocks", "Core", blocks), Section("pinned", "Pinned", map(line, pinned))]
        sections = [*first, *sections, _conversations(workspace, project), _index(workspace, outlines.values(), budget)]
    context = _fit(workspace, sections, budget, apart)
    if context.left_out.get("blocks") or context.left_out.get("pinned"):
        workspace.warn("Not all core blocks and pinned entries fit the budget. Raise it, or unpin some.")
    if said:
        workspace.local.recalled(context.ids)
    return context


def _relevant(workspace: Workspace, said: Sequence[Message], files: set[int]) -> list[Ranked]:
    """Each recent turn is a question of its own, since one vector for several subjects matches none of them well."""
    scored, size = [], workspace.topics.size()
    everything = len(files) == len(workspace.topics.query("SELECT no FROM files"))
    for age, turn in enumerate(reversed(last_turns(said, workspace.settings.context_turns))):
        for message in (turn[0], *turn[1:][-1:]):
            ranking = rank(workspace, workspace.topics, message.text[:1_000_000], None if everything else files)
            # Nobody asked, so each match must clear the mark by itself, where `retrieve` also shows near misses.
            sure = [m for m in ranking.matches if m.disputed_by or above_chance(m.signals, size, _UNASKED) >= 1]
            scored += [(match.score - _EARLIER_TURN * age, match) for match in sure[:_MATCHES_PER_TURN]]
            if ranking.catching_up:
                workspace.catch_up()
    return [match for _, match in sorted(scored, key=lambda pair: -pair[0])]


def _block(workspace: Workspace, found: Outline) -> Line:
    text = "\n".join(entry.text for entry in workspace.topics.in_file(topic_path(found.name)))
    rows = [row.rstrip() for row in printable(text).splitlines() if row.strip()]
    return Line("\n ".join([f"{found.name.rpartition('/')[2]}:", *rows]) + "\n")


def _conversations(workspace: Workspace, project: str) -> Section:
    for transcript in load_transcripts(workspace.store, project=project):
        if summaries := load_summaries(workspace.store, transcript):
            return Conversations(transcript.id, summaries)
    return Section("summaries", "", ())


def _index(workspace: Workspace, outlines: Collection[Outline], budget: int) -> Section:
    topics = sorted(
        (found for found in outlines if found.size and not found.limit), key=lambda o: ("/" not in o.name, o.name)
    )
    lines = [Line(Pointer(o.title, o.summary, topic_path(o.name)).line(LINE_CHARS)) for o in topics[: budget // 10 + 1]]
    return Section("index", f"Index of {workspace.store.root}", lines, len(topics))


def _shares(workspace: Workspace) -> dict[str, float]:
    names = ("blocks", "pinned", "relevant", "summaries", "index")
    shares = {name: getattr(workspace.settings, f"{name}_share") for name in names}
    return {name: share / max(sum(shares.values()), 1) for name, share in shares.items()}


def _footer(left_out: dict[str, int]) -> str:
    counts = [f"{count} {name}" for name, count in left_out.items() if count]
    return f"Left out: {', '.join(counts)}\n" if counts else ""


def _fit(workspace: Workspace, sections: Sequence[Section], budget: int, apart: bool) -> Context:
    shares = _shares(workspace)
    room = budget - sum(count_each([_INTRO, CLOSE + "\n"]))
    while True:
        # Each section first gets its share. What is left over then goes to them in order.
        filled = [section.fill(int(room * shares[section.name])) for section in sections]
        for at, section in enumerate(sections):
            if shares[section.name] and (filled[at].left_out or isinstance(section, Conversations)):
                filled[at] = section.fill(room - sum(other.tokens for other in filled) + filled[at].tokens)
        context = _render(sections, filled, apart)
        # The footer and positions cost a little more, which is known only now.
        over = sum(count_each([context + "\n" * bool(context), *context.deep.values()])) - budget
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
