"""The one comparison of two entries, shared by add, import, consolidate and the ranking.

Only "same" and "replaces" are certain. The other answers are reasons to ask a judge.
"""

import re
from collections.abc import Sequence
from datetime import date

from memctl.search import lexicon
from memctl.search.statements import Statement, difference, statement
from memctl.search.suspicion import OTHER_FACT, Relation, by_form, by_meaning
from memctl.search.terms import stem
from memctl.search.wording import environments, is_repeat, same_setting, same_statement, same_subject
from memctl.store.entry import Entry

# Longer entries hold several statements, and a comparison of their words says nothing.
MAX_COMPARED_CHARS = 500
_USUAL_COSINE = 0.3


def is_older(a: Entry, b: Entry) -> bool:
    """Whether `a` is known to date from before `b`."""
    return (
        bool(a.tags.as_of and b.tags.as_of and a.tags.as_of < b.tags.as_of <= date.today()) and not b.is_from_document
    )


def standing_out(cosine: float, others: Sequence[float]) -> float:
    """A pair's cosine, less what the next nearest entries reach too. Among many alike, being alike says little."""
    nearest = sorted(others, reverse=True)[1:3]
    return cosine - max(0.0, sum(nearest) / 2 - _USUAL_COSINE)


def same_frame(old: Entry, new: Entry) -> bool:
    """Whether two short entries are the same sentence with one part exchanged."""
    if max(len(old.text), len(new.text)) > MAX_COMPARED_CHARS or not same_setting(old, new):
        return False
    a, b = statement(old.text), statement(new.text)
    _, was, now = difference(a.words, b.words)
    kept = len(a.words) - len(was)
    return kept >= 2 and min(len(was), len(now)) <= kept


def compare(old: Entry, new: Entry, cosine: float | None = None) -> Relation | None:
    """How `new` bears on `old`. `cosine` comes from `standing_out`, if the encoder could read them."""
    if not same_setting(old, new):
        return None
    if is_repeat(old, new):
        return Relation("same", "the same statement")
    if max(len(old.text), len(new.text)) > MAX_COMPARED_CHARS:
        return None
    a, b = statement(old.text), statement(new.text)
    if not a.content & b.content or same_statement(old.text, new.text):
        return None
    if a.words == b.words:
        return Relation("reworded", "it differs only in case or punctuation")
    if reason := _overturns(a, b):
        tags = new.tags
        sure = (tags.confidence is None or tags.confidence > 0.7) and "?" not in new.text
        same_place = (old.context, environments(old)) == (new.context, environments(new))
        same_place = same_place and same_subject(old, new, f"{lexicon.NO_SUBJECT}|{lexicon.UNNAMED_USER}")
        certain = sure and tags.lasting and same_place and is_older(old, new) and not old.tags.pinned
        return Relation("replaces" if certain else "conflict", reason)
    # One document's author saw both entries, so only their form can make them suspect.
    side_by_side = old.is_from_document and not set(old.tags.source).isdisjoint(new.tags.source)
    relation = by_form(a, b, old.text) or (None if side_by_side else by_meaning(a, b, cosine))
    return None if relation is OTHER_FACT else relation


def _overturns(a: Statement, b: Statement) -> str | None:
    """Why `b` plainly overturns `a`, with nothing else in `a` that would be lost."""
    denials = [sum(word in ("not", "never", "longer") for word in side.words) for side in (a, b)]
    if sum(denials) == 1 and _affirmed(a) == _affirmed(b) and not re.search(lexicon.QUALIFIED, f"{a.text} {b.text}"):
        return "it says the opposite"
    if a.negated or b.negated or re.search(lexicon.UNCERTAIN, f"{a.text} {b.text}"):
        return None
    for pattern in lexicon.REPLACEMENTS:
        if found := re.search(pattern, b.text):
            was, now = found["was"], found["now"]
            used = re.search(
                rf"\b(?:uses?|using|with|on|in|via|through|over|as|is|by|to) {re.escape(was)}(?!\S)", a.text
            )
            if not used or now in a.words:
                return None
            scope = b.content - statement(f"{found['verb']} {was} {now} favor favour instead").content
            left = a.content - b.content - {"use"}
            # One verb may go unsaid, as "bundle" does in "We moved from webpack to Vite".
            spared = {stem(a.words[1])} if a.words[0] in ("we", "i") and not a.words[1].endswith("ed") else set()
            if scope <= a.content | {"use"} and left <= spared:
                return "it names the replacement"
    return None


def _affirmed(side: Statement) -> list[str]:
    bare = re.sub(r"\b(?:no longer|not|never|always|do|does|now|anymore|still)\b", " ", side.text).split()
    return [stem({"has": "have"}.get(word, word)) if word.isalpha() else word for word in bare]
