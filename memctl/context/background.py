"""The sections that are not single entries: core blocks, the last conversation, the topics and the index."""

from collections.abc import Collection, Sequence

from memctl.cache.cache import Cache
from memctl.cache.documents import Outline
from memctl.context.fitting import Line, Section
from memctl.store.entry import bare_name, printable, project_of, topic_path
from memctl.store.index import LINE_CHARS, Pointer
from memctl.store.layout import Store
from memctl.store.names import INBOX
from memctl.transcripts.shelf import load_transcripts
from memctl.transcripts.summaries import Summary, covers, load_summaries

_MOST_NAMES, _NAMES_AT_A_TIME = 60, 5
_FEWEST_TOKENS_PER_POINTER = 10
# A block at least this many times as long as a notice of it is never missing without one.
_NOTICES_PER_BLOCK = 4


def summary_line(summary: Summary) -> str:
    label = [f"messages {summary.first}-{summary.last}"]
    if summary.day:
        label.append(summary.day)
    if summary.excerpt:
        label.append("excerpt")
    return f"{' '.join(label)}: {summary.text} [{', '.join(summary.keywords)}]\n"


def block_line(topics: Cache, found: Outline) -> Line:
    text = "\n".join(entry.text for entry in topics.in_file(topic_path(found.name)))
    rows = [row.rstrip() for row in printable(text).splitlines() if row.strip()]
    whole = "\n ".join([f"{bare_name(found.name)}:", *rows]) + "\n"
    notice = f"{bare_name(found.name)}: too long to be given here. `memctl show {topic_path(found.name)}` prints it.\n"
    if len(whole) < _NOTICES_PER_BLOCK * len(notice):
        return Line([whole])
    return Line([notice, whole], has_stand_in=True)


def conversation_section(store: Store, folders: Collection[str], share: float) -> Section:
    """The latest conversation, as finely as the room allows, or else its most recent part."""
    for transcript in load_transcripts(store, projects=folders):
        if summaries := load_summaries(store, transcript):
            coarsest, *finer = covers(summaries)
            endings = [coarsest[-count:] for count in range(1, len(coarsest) + 1)]
            forms = ["".join(map(summary_line, cover)) for cover in (*endings, *finer)]
            return Section("summaries", f"Earlier conversation (transcript {transcript.id})", [Line(forms)], share)
    return Section("summaries", "", [], share)


def topics_section(topics: Sequence[Outline], in_use: Collection[str], share: float) -> Section:
    """The names to file under. Those in use come before an import's, then the project's, and then the largest."""
    ordered = sorted(topics, key=lambda found: (found.name not in in_use, not project_of(found.name), -found.size))
    names = [found.name for found in ordered if bare_name(found.name) != INBOX]
    # Counted from the end, since "and 1 more" is longer than the name that it stands for.
    counts = range(min(len(names), _MOST_NAMES), 0, -_NAMES_AT_A_TIME)
    forms = [_listed(names[:count], len(names)) for count in reversed(counts)]
    return Section("topics", "Topics, for `add --topic`", [Line(forms)] if forms else [], share)


def _listed(names: Sequence[str], total: int) -> str:
    own = ", ".join(name.partition("/")[2] for name in names if project_of(name))
    shared = ", ".join(name for name in names if not project_of(name))
    parts = []
    if own:
        parts.append(f"This project: {own}")
    if shared:
        parts.append(f"Global: {shared}")
    if total > len(names):
        parts.append(f"and {total - len(names)} more")
    return printable("; ".join(parts)) + "\n"


def index_section(store: Store, topics: Sequence[Outline], share: float, budget: int) -> Section:
    """A topic whose entries all stand in the context has no summary left, and can best be spared."""
    ordered = sorted(topics, key=lambda found: (not found.summary, not project_of(found.name), found.name))
    first = ordered[: budget // _FEWEST_TOKENS_PER_POINTER + 1]
    lines = [Line([Pointer(found.title, found.summary, topic_path(found.name)).line(LINE_CHARS)]) for found in first]
    return Section("index", f"Index of {store.root}", lines, share, len(topics) - len(first))
