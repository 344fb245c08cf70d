"""Signs that two statements repeat or contradict each other. None is certain: each is a reason to ask a judge."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Literal, NamedTuple

from memctl.search import lexicon
from memctl.search.statements import Statement, content_of, difference, is_event, statement
from memctl.search.terms import STOP, is_unspaced, stem

_REWORDED_COSINE, _CHANGED_COSINE, _CHANGED_OVERLAP = 0.65, 0.33, 0.45


class Relation(NamedTuple):
    # "conflict" is likely enough to stop an add; "doubt" only to ask about later.
    kind: Literal["same", "replaces", "conflict", "doubt", "reworded", "other"]
    reason: str


OTHER_FACT = Relation("other", "")


def suspect(old_text: str, new_text: str, cosine: float | None) -> Relation | None:
    """How the new text may bear on the old: "conflict", "doubt" or "reworded". A cosine of 0 leaves only their form."""
    a, b = statement(old_text), statement(new_text)
    if not a.content & b.content:
        return None
    if a.words == b.words:
        return Relation("reworded", "it differs only in case or punctuation")
    if reason := _overturns(a, b):
        return Relation("conflict", reason)
    relation = by_form(a, b, old_text) or by_meaning(a, b, cosine)
    return None if relation is OTHER_FACT else relation


def overturns(old_text: str, new_text: str) -> str | None:
    """Why the new text certainly overturns the old, if it does."""
    a, b = statement(old_text), statement(new_text)
    if "?" in new_text or not a.content & b.content:
        return None
    return _overturns(a, b)


def by_form(a: Statement, b: Statement, old_text: str) -> Relation | None:
    """Two statements with nearly the same words, told apart by the few that differ."""
    shared, only_a, only_b = a.content & b.content, a.content - b.content, b.content - a.content
    case_a, case_b = (tuple(sorted(lexicon.CASES & {*x.words} - {*y.words})) for x, y in ((a, b), (b, a)))
    if case_a and case_b and len(only_a) > 1 and not lexicon.abbreviates(case_a, case_b):
        return OTHER_FACT
    if re.search(lexicon.ADDITION, b.text) and not re.search(lexicon.ADDITION, a.text) and a.negated == b.negated:
        return OTHER_FACT if only_a else None
    denial = a.negated != b.negated and not re.search(lexicon.HIDDEN_DENIAL, f"{a.text} {b.text}")
    if denial and len(only_a) <= len(shared) / 3 and len(only_b) <= len(shared) / 2:
        return Relation("conflict", "one denies what the other says")
    stems = [[stem(word) for word in side.words] for side in (a, b)] if not (only_a or only_b) else [[], []]
    if stems[0] != stems[1] and sorted(stems[0]) == sorted(stems[1]) and not lexicon.ORDERING.isdisjoint(a.words):
        return Relation("conflict", "it gives another order")
    left = [found["was"] for pattern in lexicon.REPLACEMENTS[:-1] if (found := re.search(pattern, b.text))]
    if left and left[0] in a.words and left[0] not in STOP and not re.search(lexicon.CHANGE, a.text):
        return Relation("conflict", "it names a replacement")
    start, was, now = difference(a.words, b.words)
    if shared <= {"use"} or (len(was) == len(now) == 3 and was[1] == now[1] and was[1] in STOP):
        return OTHER_FACT  # One can use many things, and "tabs in Go" says nothing of "spaces in Python".
    if (
        was
        and now
        and min(len(was), len(now)) <= 3
        and max(len(was), len(now)) <= 3 + start // 2
        and len(shared) >= 2 - (start > 1 or was[0][0].isdigit())
    ):
        return _by_swap(a, start, was, now, old_text)
    numbers = all(any(map(str.isdigit, word)) for word in only_a | only_b)
    if only_a and only_b and numbers and len(only_a) == 1 and len(shared) >= 3 and not is_event(a):
        return Relation("conflict", "it gives another value")
    return None


def _by_swap(a: Statement, start: int, was: tuple[str, ...], now: tuple[str, ...], old_text: str) -> Relation | None:
    before, after = a.words[:start], a.words[start + len(was) :]
    if lexicon.opposites(was, now):
        return Relation("conflict", "it says the opposite")
    stems = [[stem(word) for word in part if word not in STOP and stem(word) != "use"] for part in (was, now)]
    if lexicon.abbreviates(was, now) or stems[0] == stems[1]:
        return Relation("reworded", "it differs only in spelling or small words")
    if sorted(stems[0]) == sorted(stems[1]):
        return Relation("doubt", "it has the same words in another order")
    if before[-1:] in (("is",), ("are",)) and (was[0] in lexicon.PLACES) != (now[0] in lexicon.PLACES):
        return OTHER_FACT  # What something is like says nothing of where it is.
    verb_follows = lexicon.VERBS.isdisjoint(before) and not lexicon.VERBS.isdisjoint(after[:3])
    if verb_follows or STOP.issuperset(before):
        # Another subject makes another fact, unless the statement can hold of one subject only.
        if not before and lexicon.VERBS.isdisjoint(was) and re.search(lexicon.SOLE_HOLDER, old_text):
            return Relation("conflict", "it names another holder")
        return OTHER_FACT
    other_case = lexicon.CASES.issuperset(was + now) and before[-1] not in ("is", "to", "are")
    if other_case or is_event(a) or (before[-1] in lexicon.LABELS and was[0].lstrip("#").isdigit()):
        return OTHER_FACT
    counted = (
        len(was) == len(now) > 1
        and was[0].isdigit()
        and was[-1] not in lexicon.UNITS
        and stem(was[-1]) != stem(now[-1])
    )
    if counted or (re.search(lexicon.ONE_OF_MANY, " ".join(before)) and was[0][0].isalpha()):
        return OTHER_FACT
    if min(len(was), len(now)) >= 3 and was[1] != now[1] and lexicon.LINKS.issuperset((was[1], now[1])):
        return Relation("doubt", "it may give another value")  # "Hosted on one" and "billed by another".
    return Relation("conflict", "it gives another value")


def by_meaning(a: Statement, b: Statement, cosine: float | None) -> Relation | None:
    shared = len(a.content & b.content)
    overlap = 2 * shared / (len(a.content) + len(b.content))
    encoded = cosine is not None
    if cosine is None:
        cosine = overlap + (0 if is_unspaced(b.words[0]) else 0.1)
    # A rewording leaves few words over, where two long texts on one theme leave many.
    unmatched = max(len(a.content - b.content), len(b.content - a.content))
    cosine -= 0.02 * max(0, min(unmatched, 12) - 4)
    likely = (_CHANGED_COSINE if encoded else _CHANGED_OVERLAP) + 0.08 * (len(b.words) > 12)
    changed = cosine >= likely - 0.05 and _reports_change(a, b)
    if changed and cosine >= likely + 0.2 * (shared < 2):
        return Relation("conflict", "it reports a change to the same thing")
    if cosine >= likely and shared >= 2 and _gives_another_value(a, b):
        return Relation("conflict", "it gives another value")
    if changed:
        return Relation("doubt", "it may report a change to the same thing")
    # Short statements say one thing each, so less likeness is enough.
    spare_words = min(max(14 - max(len(a.words), len(b.words)), 0), 7 if shared >= 2 else 3)
    brevity = 0.025 * spare_words if encoded else 0.05
    if cosine + brevity < _REWORDED_COSINE and overlap < 0.85:
        return None
    if a.negated != b.negated:
        return Relation("doubt", "it may say the opposite, or the same in other words")
    return Relation("reworded", "it may say the same in other words")


def _reports_change(a: Statement, b: Statement) -> bool:
    cues = {found[0] for found in re.finditer(lexicon.CHANGE, b.text)}
    fresh = any(cue not in a.text and stem(cue) not in a.content for cue in cues)
    return fresh and not is_event(a) and not b.text.startswith(a.text)


def _measures(side: Statement) -> Iterator[tuple[int, set[str]]]:
    """Where each number stands, and the words on either side that say what it measures."""
    for at, word in enumerate(side.words):
        before = side.words[max(at - 1, 0) : at]
        if word.lstrip("$€£v")[:1].isdigit() and lexicon.LABELS.isdisjoint(before):
            yield at, content_of(before) | content_of(side.words[at + 1 : at + 2]) or set(before)


def _gives_another_value(a: Statement, b: Statement) -> bool:
    """Whether the two measure one thing differently, or open alike and then name different things."""
    if is_event(a) or is_event(b):
        return False
    for (was, old_units), (now, new_units) in product(_measures(a), _measures(b)):
        # If each has words of its own before its number, they measure different things.
        one_thing = content_of(a.words[:was]) <= b.content or content_of(b.words[:now]) <= a.content
        if one_thing and old_units & new_units and a.words[was] not in b.words and b.words[now] not in a.words:
            return True
    start, old, new = difference(a.words, b.words)
    opening = a.words[:start]
    return (
        len(content_of(opening)) >= 2
        and opening[-1] in lexicon.LINKS
        and bool(old and new)
        and stem(old[0]) not in b.content
        and not any(word.endswith(("ed", "ing")) or word in STOP for word in (old[0], new[0]))
        and not re.search(lexicon.ONE_OF_MANY, " ".join(opening))
    )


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
