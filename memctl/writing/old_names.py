"""Recognises the topic names that the first release made from an entry's opening words.

Its commits do not say whether `--topic` was given, and a caller may have chosen the very name that it would have made.
So a name is stray only if it also looks like one that nobody would choose.
"""

import re
from collections.abc import Sequence

from memctl.cache.outline import looks_like_name, phrases
from memctl.comparison import lexicon
from memctl.store.entry import bare_name
from memctl.store.messages import Add
from memctl.store.names import slug
from memctl.text.terms import HAN, KATAKANA

_VERBS = lexicon.VERBS | lexicon.COMMANDS | lexicon.PERSONAL
_PREFERENCE = r"(?i)\b(?:prefers?|preferred|preference|likes?|dislikes?|wants|favou?rite|hates?)\b"
_PURPOSE = r"(?i)(?:\w+ )?(?:use|uses|using) \S+(?: \S+)? (?:for|as) (.+)"
_LONGEST, _LONGEST_NOT_ASCII = 32, 12


def stray_topics(adds: Sequence[Add]) -> set[str]:
    founding = {add.topic: add for add in reversed(adds) if add.by_first_release}
    made_up = [add for add in founding.values() if old_name(add.opening) == bare_name(add.topic)]
    if len(made_up) * 2 < len(founding):
        return set()  # Whoever wrote this store named its topics, so these are coincidences.
    named_since = {add.topic for add in adds if not add.by_first_release and not add.by_theme}
    return {add.topic for add in made_up if _looks_stray(bare_name(add.topic), add.opening)} - named_since


def _looks_stray(name: str, text: str) -> bool:
    """Whether, in the text, the name is a verb or a scrap of a phrase, rather than what the text is about."""
    found = re.search(r"(?i)(?<![^\W_])" + r"[\W_]+".join(map(re.escape, name.split("-"))) + r"(?![^\W_])", text)
    if not found or not name.isascii() or re.match(_PURPOSE, text):
        return False
    before, after = text[: found.start()].lower().split(), re.findall(r"\w+", text[found.end() :].lower())
    if "-" not in name:
        has_an_object = after[:1] in (["the"], ["a"], ["an"], ["any"], ["every"], ["all"])
        is_denied = before[-1:] in (["don't"], ["don’t"], ["not"])
        return len(name) == 1 or is_denied or (has_an_object and not found[0].isupper())
    is_proper = all(word[:1].isupper() for word in found[0].split()) and " " in found[0]
    is_subject = before in ([], ["the"], ["our"], ["my"]) and not _VERBS.isdisjoint(after[:1])
    return not is_proper and not is_subject


def old_name(text: str) -> str:
    """The name that the first release gave the topic which this text started."""
    if re.search(_PREFERENCE, text[:60]):
        return "preferences"
    run = _subject(text)
    if run and (purpose := re.match(_PURPOSE, text)):
        run = next(iter(phrases(purpose[1])), run)
    words = [word for word in run[:2] if not word[0].isdigit()]
    if len(words) == 2 and (looks_like_name(words[0]) or re.search("(?:[^s]s|ed)$", words[1])):
        words = words[:1]
    name = slug(" ".join(map(_in_one_script, words)))
    return name[: _LONGEST if name.isascii() else _LONGEST_NOT_ASCII].strip("-") or "notes"


def _subject(text: str) -> list[str]:
    """The first informative words before a verb, or else after it."""
    for run in phrases(text):
        lower = [word.lower() for word in run]
        verb = next((at for at, word in enumerate(lower) if word in _VERBS), len(run))
        if verb and lexicon.PERSONAL.isdisjoint(lower):
            return run[:verb]
        if run[verb + 1 :]:
            return run[verb + 1 :]
    return []


def _in_one_script(word: str) -> str:
    found = re.match(f"[{KATAKANA}]{{2,}}|[{HAN}]{{2,4}}", word)
    return found[0] if found else word
