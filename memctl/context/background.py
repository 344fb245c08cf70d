"""The sections that do not depend on what was just said: core blocks, the last conversation and the index."""

from collections.abc import Collection, Sequence

from memctl.cache.cache import Cache
from memctl.cache.documents import Outline
from memctl.context.sections import Filled, Line, Section, defused
from memctl.store.entry import bare_name, printable, topic_path
from memctl.store.index import LINE_CHARS, Pointer
from memctl.store.layout import Store
from memctl.text.tokens import Measure
from memctl.transcripts.shelf import load_transcripts
from memctl.transcripts.summaries import Summary, covers, load_summaries


class Conversations(Section):
    """The latest conversation, as finely as the room allows, or else its most recent part."""

    def __init__(self, transcript_id: str, summaries: Sequence[Summary]) -> None:
        super().__init__("summaries", f"Earlier conversation (transcript {transcript_id})", ())
        self._covers = [
            [Line(defused(summary_line(summary))) for summary in cover[::-1]] for cover in covers(summaries)
        ]

    def fill(self, room: int, measure: Measure) -> Filled:
        best = None
        for cover in self._covers:
            filled = self._take(cover, room, len(cover), measure)
            best = filled if best is None or not filled.left_out else best
            if filled.left_out:
                break
        return best._replace(lines=best.lines[::-1]) if best else Filled()


def summary_line(summary: Summary) -> str:
    label = " ".join(
        filter(None, (f"messages {summary.first}-{summary.last}", summary.day, "excerpt" * summary.excerpt))
    )
    return f"{label}: {summary.text} [{', '.join(summary.keywords)}]\n"


def block_line(topics: Cache, found: Outline) -> Line:
    text = "\n".join(entry.text for entry in topics.in_file(topic_path(found.name)))
    rows = [row.rstrip() for row in printable(text).splitlines() if row.strip()]
    return Line("\n ".join([f"{bare_name(found.name)}:", *rows]) + "\n")


def conversation_section(store: Store, folders: Collection[str]) -> Section:
    for transcript in load_transcripts(store, projects=folders):
        if summaries := load_summaries(store, transcript):
            return Conversations(transcript.id, summaries)
    return Section("summaries", "", ())


def index_section(store: Store, outlines: Collection[Outline], budget: int) -> Section:
    topics = sorted(
        (found for found in outlines if found.size and not found.is_block), key=lambda o: ("/" not in o.name, o.name)
    )
    lines = [Line(Pointer(o.title, o.summary, topic_path(o.name)).line(LINE_CHARS)) for o in topics[: budget // 10 + 1]]
    return Section("index", f"Index of {store.root}", lines, len(topics))
