"""What a topic is about: its index summary, and the names that can link it to others.

Both come from the one file alone, so a write elsewhere never rewords a line of the index.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from memctl.cache.documents import Document, Mentions, Outline
from memctl.store.archive import revived
from memctl.store.entry import Entry, bare_name
from memctl.store.index import LINE_CHARS
from memctl.store.links import find_links, link_key
from memctl.store.names import default_title
from memctl.store.secrets import REDACTED, redact
from memctl.store.topic import Topic
from memctl.text.terms import STOP, WEAK, fold

_WORD = r"[.~/]{0,2}\w+(?:[-./:@'’]+\w+)*[+#/]*"
_SAMPLE = 200
_PHRASE_WORDS = 3


def outline(topic: Topic) -> Outline:
    # The index is committed even while a hand edit to this topic is held back for holding a credential.
    title = redact(topic.title) or default_title(topic.name)
    summary = redact(topic.header.text("summary")) or summarise(topic.entries, title)
    return Outline(topic.name, title, summary, len(topic.entries), topic.limit, "\n".join(topic.problems))


def describe(topic: Topic) -> Document:
    entities: set[str] = set()
    capitalised: set[str] = set()
    links = _wikilinks(" ".join(topic.header.see_also))
    for entry in topic.entries:
        for word, opens in _names(entry.text):
            (capitalised if opens else entities).add(word.lower())
        links |= _wikilinks(entry.text)
    # A line that someone copied back from the archive is live again.
    entries = [revived(entry) if entry.tags.archived else entry for entry in topic.entries]
    sources = {PurePosixPath(source).stem for source in {s for entry in entries for s in entry.tags.source}}
    aliases = {topic.name, bare_name(topic.name), topic.header.text("name"), *sources}
    slugs = [set(map(link_key, names)) for names in (links, aliases)]
    mentions = Mentions(*(" ".join(sorted(words)).strip() for words in (entities, capitalised - entities, *slugs)))
    return Document(outline(topic), entries, mentions)


def _wikilinks(text: str) -> set[str]:
    return {link.name for link in find_links(text) if link.is_wikilink}


def looks_like_name(word: str) -> bool:
    return not word.isalpha() or not word[1:].islower()


def _names(text: str) -> Iterator[tuple[str, bool]]:
    for found in re.finditer(r"(?<![\w./-])(?:[A-Z]|[a-z]++[A-Z_\d])\w*(?:[-.]\w+)*", text):
        word, before = found[0], text[max(found.start() - 4, 0) : found.start()].rstrip(" *_\"'(")
        if len(word) > 2 and word.lower() not in STOP and word.lower() not in WEAK:
            yield word, not looks_like_name(word) and (not before or before[-1] in ".!?:\n-|")


def specifics(text: str, every_word: bool = False) -> set[str]:
    """The numbers, paths and names in a text."""
    words = set(re.findall(rf"(?<!\w)[-<>=]*{_WORD}%?", text))
    named = {word for word, opens in _names(text) if not opens}
    return words if every_word else {word for word in words if word in named or re.search(r"[\d/_+#]|\w\.\w", word)}


def phrases(text: str) -> list[list[str]]:
    """The runs of informative words at the start of a text."""
    runs: list[list[str]] = [[]]
    end, opening = 0, text[:240]
    for found in re.finditer(_WORD, opening):
        word = found[0].removesuffix("'s").removesuffix("’s")
        plain = re.split("['’]", word.lower())[0]
        dull = plain in STOP or plain in WEAK or len(word) > 32 or (found.end() == len(opening) < len(text))
        if dull or opening[end : found.start()].strip(" `*") or len(runs[-1]) == _PHRASE_WORDS:
            runs.append([])
        if not dull:
            runs[-1].append(word)
        end = found.end()
    return [run for run in runs if any(word[-1:].isalpha() or word[:1].isalpha() for word in run)]


def _safe(text: str) -> str:
    return redact(text[:600]).replace(REDACTED, "…")


def summarise(entries: Sequence[Entry], title: str) -> str:
    """The topic's headings, then the phrases that cover most of its entries."""
    parts = _heading_labels(entries)
    sample = entries[:: len(entries) // _SAMPLE + 1]
    found = [[(" ".join(run), {fold(word) for word in run}) for run in phrases(_safe(entry.text))] for entry in sample]
    common = Counter(word for runs in found for word in set().union(*(words for _, words in runs)))
    seen = set(fold(f"{title} {' '.join(parts)}").split())
    best = []
    for order, (entry, runs) in enumerate(zip(sample, found, strict=True)):
        scored = []
        for at, (phrase, words) in enumerate(runs):
            named = not (phrase if at else phrase[1:]).islower()
            weight = sum(min(common[word], 4) ** 0.5 for word in words - seen) + 1.5 * named + 4 * entry.tags.pinned
            scored.append((-weight, order, at, phrase, words))
        best += [(rank, *row) for rank, row in enumerate(sorted(scored)[:3])]
    for *_, phrase, words in sorted(best):
        if len(", ".join(parts)) > LINE_CHARS:
            break
        if len(words - seen) * 2 > len(words):
            parts.append(phrase)
            seen |= words
    return ", ".join(parts)


def _heading_labels(entries: Sequence[Entry]) -> list[str]:
    labels: list[str] = []
    for depth in range(3):
        headings = dict.fromkeys(entry.headings[depth] for entry in entries if len(entry.headings) > depth)
        # A long heading is a sentence, whose opening phrases stand for it.
        for heading in headings:
            label = re.sub(r"^\W*(?:\d+[.)] )?|[*`]| \(.*|\W+$", "", _safe(heading))
            runs = sorted(phrases(label), key=len) or [[]]
            labels.append(label if len(label) <= 32 else " ".join(runs[-1]))
        if len(labels) > 3:
            break
    return [label for label in dict.fromkeys(labels) if label][:20]
