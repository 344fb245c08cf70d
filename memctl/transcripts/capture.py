"""Finds the moments in a conversation that may be worth remembering. They wait here, outside git, for a judge."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from memctl import files
from memctl.store.entry import Entry, short_hash
from memctl.store.keys import key_in
from memctl.store.layout import Store
from memctl.store.projects.switch import off_keys, why_off
from memctl.store.secrets import REDACTED
from memctl.store.tags import Tags
from memctl.text.terms import WEAK, stem, terms
from memctl.text.wording import wording
from memctl.transcripts import shelf
from memctl.transcripts.keeping import add_transcripts, shelf_lock
from memctl.transcripts.messages import Message
from memctl.transcripts.shelf import Transcript
from memctl.workspace.workspace import Workspace

# A longer message is a pasted file or log, whose rules are not the speaker's.
_MAX_MESSAGE_CHARS, _MAX_SENTENCE_CHARS = 3000, 400
_OPENER = r"(?:(?:and|also|but|oh|ok|okay|so|please|btw|by the way|one more thing|just)\b[,:]? )*"
_LISTED = r"(?i)\b(?:remember|keep in mind)[\w ]{0,30}:\n?((?:\n *(?:[-*•]|\d+\.) .*)+)"
_WRONG, _PAUSE = r"(?:wrong|(?:that's|that is) (?:wrong|incorrect|not right)|correction)", r"[,:.;!—-]* +"
# A full stop ends no sentence after an abbreviation, an initial, or the word that opens a correction.
_SENTENCE_END = (
    r"(?i)(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\b(?:dr|mr|ms|st|vs|no)\.)(?<!\bmrs\.)"
    r"(?<!wrong[.!])(?<!incorrect[.!])(?<!not right[.!])[^\S\n]+|\n"
)
# Each pattern's group is the part worth keeping.
_MOMENTS = {
    "asked to remember": r"(?:remember|don't forget|keep in mind|for (?:the )?future(?: reference)?|note to self)"
    r"(?: this| that)?[,:]? (?!(?:when|how|what|the time|those|it)\b)(.+)",
    "a standing rule": r"((?:from now on|going forward|in (?:the )?future,|always|never|(?:don't|do not) ever)\b"
    r"(?! (?:mind|been|heard|seen|thought|good|great|nice|a|so|here|happy)\b).+|.+ from now on\W*"
    r"|(?:don't|do not|stop) us(?:e|ing) (?!(?:it|that|this|them|those|these)\b).+)",
    # After a plain "no", the rest must show that it corrects something.
    "a correction": rf"(?:(?:no|nope|actually){_PAUSE})?(?:{_WRONG}{_PAUSE}(?=.*\b(?:is|are|it's|uses?|not|instead)\b)"
    rf"|(?:no|nope|actually){_PAUSE}(?=.*\b(?:not|don't|instead|rather than|we use|we're on|should be|it's called)\b))"
    r"((?!i\b|not\b|that\b|this\b|it's not\b).+)",
    "a preference": r"((?:i|we)(?: \w+ly| always| never| much|'d| would)? (?:prefer|rather)\b.+"
    r"|(?:i|we) (?:always|never) (?:use|want|run|write)\b.+|my preferred .+"
    r"|i (?:really )?(?:like|hate|dislike|don't like) (?:it when you|using|to use|to have|\w+ in)\b.+)",
    "a decision": r"((?:we|i|let's)(?:'ve|'ll|'re| have| will| are)? (?:decided|chose|chosen|picked|settled on"
    r"|(?:go|going|went|stick|sticking) with|use|using|switch(?:ed|ing)? to)\b"
    r".+\b(?:because|since|so that|as it|to avoid)\b.+)",
}
_WEAK_TERMS = frozenset(map(stem, WEAK))


def significant_moments(messages: Iterable[Message]) -> Iterator[tuple[str, str, Message]]:
    """(text, why it may matter, message), from what the person said."""
    patterns = {reason: re.compile(_OPENER + pattern, re.I | re.S) for reason, pattern in _MOMENTS.items()}
    for message in messages:
        if message.role != "user" or len(message.text) > _MAX_MESSAGE_CHARS or re.search(r"(?m)^#+ ", message.text):
            continue
        prose = re.sub(r"(?s)```.*?(?:```|$)|(?m:^>[^\n]*)", "\n", message.text).replace("’", "'")
        # Each item of a list under "Remember this:" is asked to be remembered.
        prose = re.sub(_LISTED, lambda found: re.sub(r"\n *(?:[-*•]|\d+\.) ", "\nRemember: ", found[1]), prose)
        for sentence in re.split(_SENTENCE_END, prose):
            sentence = sentence.strip(" -*\t")
            if len(sentence) > _MAX_SENTENCE_CHARS or sentence.endswith("?") or REDACTED in sentence:
                continue
            for reason, pattern in patterns.items():
                if (found := pattern.fullmatch(sentence)) and len(set(terms(found[1])) - _WEAK_TERMS) > (
                    reason != "a correction"
                ):
                    yield _capitalised(found[1]), reason, message
                    break


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if re.match(r"[a-z']+(?!\S)", text) else text


def _file(store: Store) -> Path:
    return store.inside(f"{shelf.FOLDER}/proposals.json")


def _load(store: Store) -> dict[str, list[str] | None]:
    """By key: [text, reason, project, day, source, transcript], or None once it is settled."""
    with suppress(OSError, ValueError):
        return dict(json.loads(_file(store).read_bytes()))
    return {}


def _key(entry: Entry) -> str:
    return short_hash(entry.project, *wording(entry.text).tokens)


def proposals(store: Store) -> list[tuple[Entry, str]]:
    """Each waiting entry, and why it was proposed."""
    return [(_entry(row), f"{row[1]}, at {row[4]}") for row in _load(store).values() if row]


def _entry(row: Sequence[str]) -> Entry:
    text, _, project, day, source, _ = row
    tags = Tags(date.fromisoformat(day), source=(Path(source).name,))
    return Entry(text, tags, f"{project}/proposed" if project else "proposed")


def settle(store: Store, entries: Sequence[Entry] = (), removed: Sequence[Transcript] = ()) -> None:
    """Close these proposals for good, and drop those from transcripts that were removed."""
    if entries or removed:
        with shelf_lock(store):
            gone = {transcript.id for transcript in removed}
            kept = {key: row for key, row in _load(store).items() if not row or row[5] not in gone}
            files.replace(_file(store), json.dumps(kept | dict.fromkeys(map(_key, entries))))


def _is_off(workspace: Workspace, transcript: Transcript) -> bool:
    """Whether memctl was switched off for a conversation's project or folder after it was stored."""
    if key_in(transcript.project) in off_keys(workspace.store.root):
        return True
    return bool(why_off(workspace.caller.projects, Path(transcript.folder or transcript.source)))


def capture(workspace: Workspace, paths: Sequence[str | Path]) -> list[tuple[Entry, str]]:
    """Propose what is new in these transcripts, or in all that are stored."""
    store = workspace.store
    taken = add_transcripts(workspace, paths) if paths else None
    for problem in taken.skipped if taken else ():
        workspace.warn(problem)
    rows = [
        [text, reason, transcript.project, str(message.day), f"{transcript.source}:{message.line}", transcript.id]
        for transcript in (taken.transcripts if taken else shelf.load_transcripts(store))
        if not _is_off(workspace, transcript)
        for text, reason, message in significant_moments(shelf.read_messages(store, transcript))
    ]
    if not rows:
        return []
    with shelf_lock(workspace.store):
        waiting, fresh = _load(store), []
        if rows := [row for row in rows if _key(_entry(row)) not in waiting]:
            workspace.caches.archive.refresh()
            stored = workspace.caches.fresh().entries() + workspace.caches.archive.entries()
            # A stored line that someone has pasted back may be one sentence of a longer entry.
            known = {_key(e._replace(text=part)) for e in stored for part in re.split(_SENTENCE_END, e.text)}
        for row in rows:
            entry = _entry(row)
            if _key(entry) not in waiting and known.isdisjoint({_key(entry), _key(entry._replace(topic=""))}):
                waiting[_key(entry)] = row
                fresh.append(entry.id)
        files.replace(_file(store), json.dumps(waiting))
    return [(entry, reason) for entry, reason in proposals(store) if entry.id in fresh]
