"""Summaries of summaries, so that a conversation of any length fits a budget."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

from memctl import files
from memctl.cache.documents import digest
from memctl.store.entry import one_line
from memctl.store.layout import Store
from memctl.text.terms import STOP, WEAK
from memctl.transcripts.messages import Message
from memctl.transcripts.shelf import Transcript

T = TypeVar("T")
MESSAGES, CHILDREN, TOP_LEVEL = 20, 10, 3
_EXCERPT_CHARS, _KEYWORDS = 130, 4


class Summary(NamedTuple):
    level: int
    first: int  # The messages that it covers, counted from 1.
    last: int
    lines: tuple[int, int]  # Their lines in the file that was added.
    day: str | None
    text: str
    keywords: tuple[str, ...]
    excerpt: bool  # Sentences picked from the text, rather than a model's words.
    digest: int  # Of what it covers, so that a summary of the same is not made twice.


# Given the texts to cover, the model's summary and keywords, or None.
Writer = Callable[[Sequence[str]], tuple[str, tuple[str, ...]] | None]


def load_summaries(store: Store, transcript: Transcript) -> list[Summary]:
    with suppress(OSError, ValueError, TypeError):
        return [Summary(*row) for row in json.loads(transcript.file(store, "summaries").read_bytes())]
    return []


def _full_groups(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while len(group := list(islice(remaining, size))) == size:
        yield group


def update_summaries(store: Store, transcript: Transcript, messages: Iterable[Message], write: Writer | None) -> None:
    old = load_summaries(store, transcript)
    known = {(summary.level, summary.digest): summary for summary in old}

    def made(frame: Summary, speakers: Sequence[str], texts: Sequence[str], ask: bool, picks: Sequence[str]) -> Summary:
        same = known.get((frame.level, frame.digest))
        if ask and write and (same is None or same.excerpt):
            spoken = [f"{speaker}{text}" for speaker, text in zip(speakers, texts, strict=True)]
            if answer := write(spoken):
                return frame._replace(text=answer[0], keywords=answer[1], excerpt=False)
        text, keywords = (same.text, same.keywords) if same else _excerpt(picks)
        return frame._replace(text=text, keywords=keywords, excerpt=same.excerpt if same else True)

    level, summaries = [], []
    for number, group in enumerate(_full_groups(messages, MESSAGES)):
        texts, start = [message.text for message in group], number * MESSAGES
        place = (start + 1, start + MESSAGES, (group[0].line, group[-1].line), str(group[-1].day))
        frame = Summary(0, *place, "", (), True, digest("\0".join(texts)))
        # What the person said shows best what a stretch was about.
        picks = [message.text for message in group if message.role == "user"] or texts
        level.append(made(frame, [f"{m.name or m.role}: " for m in group], texts, True, picks))
    for height in range(1, TOP_LEVEL + 2):
        summaries += level
        below, level = level if height <= TOP_LEVEL else [], []
        for children in _full_groups(below, CHILDREN):
            first, last, texts = children[0], children[-1], [child.text for child in children]
            span = (first.first, last.last, (first.lines[0], last.lines[1]), last.day)
            frame = Summary(height, *span, "", (), True, digest("\0".join(texts)))
            level.append(made(frame, [""] * CHILDREN, texts, not any(child.excerpt for child in children), texts))
    if summaries or old:
        files.replace(transcript.file(store, "summaries"), json.dumps(summaries, ensure_ascii=False))


def _excerpt(texts: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The sentences that hold most of the words which recur, and those words."""
    sentences = [part for text in texts[:10] for part in re.split(r"(?<=[.!?。])\s+|\n| … ", text[:240])[:2]]
    words = [set(re.findall(r"[^\W\d_]{4,20}", sentence.lower())) - STOP - WEAK for sentence in sentences]
    counts = Counter(word for found in words for word in sorted(found))
    scores = [sum(counts[word] ** 0.5 for word in found) / (len(found) + 4) for found in words]
    best, *others = sorted(range(len(sentences)), key=lambda at: -scores[at])
    room = _EXCERPT_CHARS - len(sentences[best])
    second = [at for at in others[:5] if len(sentences[at]) <= room and words[at] - words[best]][:1]
    text = " … ".join(one_line(sentences[at], _EXCERPT_CHARS) for at in sorted([best, *second]))
    return text, tuple(word for word, _ in counts.most_common(_KEYWORDS))


def covers(summaries: Sequence[Summary]) -> Iterator[list[Summary]]:
    """Ways to cover a whole conversation: first the shortest, then ever finer towards its end."""
    by_start = {(summary.level, summary.first): summary for summary in summaries}
    cover: list[Summary] = []
    while options := [s for n in range(TOP_LEVEL + 1) if (s := by_start.get((n, cover[-1].last + 1 if cover else 1)))]:
        cover.append(options[-1])
    yield cover
    while cover and (last := cover[-1]).level:
        step = (last.last - last.first + 1) // CHILDREN
        cover = cover[:-1] + [by_start[last.level - 1, first] for first in range(last.first, last.last, step)]
        yield cover
