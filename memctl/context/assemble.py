"""Chooses what goes into the context."""

from collections.abc import Collection, Sequence
from datetime import date

from memctl.cache.schema import Mark
from memctl.cache.vocabulary import count_each
from memctl.context.fitting import Context, fit_sections, nothing
from memctl.context.sections import Line, Section
from memctl.context.triggers import is_gated, triggered
from memctl.context.turns import conversation, last_turns
from memctl.errors import MemctlError
from memctl.search.disputes import open_disputes, rival_of
from memctl.search.offering import offers
from memctl.search.overrides import overridden
from memctl.search.results import passage_of, show_line, warning_for
from memctl.store.entry import Entry, project_of
from memctl.store.tags import DEFAULT_PRIORITY
from memctl.text.tokens import count_bytes
from memctl.workspace.workspace import Workspace

# Beyond this, a relevant entry is given as its relevant passage.
_WHOLE_CHARS = 1200
_CANDIDATES = 300
# It does not name the other project, which may be another client's.
_DOUBT = (
    "memctl cannot tell whether this folder is a project that it already knows, so it shares none of that memory. "
    "Tell the user: `memctl project` explains, and `memctl project use NAME` settles it.\n"
)


def assemble(
    workspace: Workspace,
    messages: Sequence[object] | str | None,
    budget: int,
    given: Collection[str] | None = None,
    apart: bool = False,
    in_bytes: bool = False,
) -> Context:
    """With `given`, only relevant entries other than those ids. With `apart`, those with a depth go in `deep`."""
    if budget < 1:
        raise MemctlError("The budget must be at least 1 token.")
    if workspace.caller.off:
        return nothing()
    said, cache, here = conversation(messages), workspace.caches.fresh(), workspace.caller.here
    scope = here.scope
    outlines = [found for found in cache.outlines() if project_of(found.name) in scope]
    block_names = {found.name for found in outlines if found.is_block}
    searched = cache.files(lambda name: project_of(name) in scope and name not in block_names)
    today, hidden = date.today(), overridden(cache, scope)

    def holds(entry: Entry) -> bool:
        return not entry.tags.expired(today) and not (hidden and entry.full_id in hidden)

    def line(entry: Entry, text: str = "", disputed_by: str = "") -> Line:
        warning = warning_for(entry, disputed_by or rival_of(entry, disputes))
        return Line(show_line(entry, text or entry.text, here.name, warning), entry)

    pins = list(filter(holds, cache.pinned(searched))) if given is None else []
    pinned = [entry for entry in pins if len(said) >= (entry.tags.delay or 0)]
    disputes = open_disputes(cache, pinned[:100], scope)
    if said:
        keyed = [entry for entry in cache.marked(Mark.KEYS) if entry.project in scope]
        fired = triggered(list(filter(holds, keyed)), said, workspace.settings.context_turns, workspace.warn)
        relevant = {entry: line(entry) for entry in fired}
        turns = [[message.text for message in turn] for turn in last_turns(said, workspace.settings.context_turns)]
        for match in offers(workspace.ranker, turns, searched):
            text = passage_of(match) if len(match.entry.text) > (budget // 2 if in_bytes else _WHOLE_CHARS) else ""
            tags = match.entry.tags
            if holds(match.entry) and not is_gated(tags._replace(delay=0)) and len(said) >= (tags.delay or 0):
                relevant.setdefault(match.entry, line(match.entry, text, match.disputed_by))
        fresh = [found for entry, found in relevant.items() if entry not in pinned and entry.id not in (given or ())]
        lines = list({found.text: found for found in fresh}.values())
        lines.sort(key=lambda found: -((found.entry and found.entry.tags.priority) or DEFAULT_PRIORITY))
        total = len(lines)
    else:
        known = [entry for entry in cache.foremost(searched, _CANDIDATES) if holds(entry) and not is_gated(entry.tags)]
        disputes |= open_disputes(cache, known[: budget // 25], scope)
        lines = [line(entry) for entry in known]
        total = len(lines)
        if total >= _CANDIDATES / 2:
            total = sum(found.size for found in outlines if not found.is_block) - len(pinned)
    sections = [Section("relevant", "Relevant" if said else "Known", lines if said or given is None else (), total)]
    if given is None:
        # Deferred, since the hook on each prompt needs none of it.
        from memctl.context.background import block_line, conversation_section, index_section

        blocks = [block_line(workspace.caches.topics, found) for found in outlines if found.is_block and found.size]
        first = [Section("blocks", "Core", blocks), Section("pinned", "Pinned", map(line, pinned))]
        if here.doubts:
            first.insert(0, Section("doubt", "Project in doubt", [Line(_DOUBT)]))
        sections = [
            *first,
            *sections,
            conversation_section(workspace.store, here.folders),
            index_section(workspace.store, outlines, budget),
        ]
    context = fit_sections(workspace.settings, sections, budget, apart, count_bytes if in_bytes else count_each)
    if context.left_out.get("blocks") or context.left_out.get("pinned"):
        workspace.warn("Not all core blocks and pinned entries fit the budget. Raise it, or unpin some.")
    if said:
        workspace.caches.local.recalled(context.ids)
    return context
