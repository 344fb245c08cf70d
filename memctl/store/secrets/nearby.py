"""Odd words that no label points at. The odder one looks, the less has to stand near it."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator

from memctl.store.secrets.labels import PASSWORD, Kind, Label
from memctl.store.secrets.looks import Look, look
from memctl.store.secrets.words import CHARACTER, IS, LONGEST, SIGN, Found, trimmed

_REACH_BACK, _REACH_AHEAD, _MOST_LABELS = 120, 40, 8
_SHORTEST = 6
_LONG_ENOUGH = 8  # For most sites' rules, and longer than most hosts' numbered names.
_CERTIFICATE_LINE = 64  # With no label, anything this long is data.
_WORD_CHARACTERS = string.ascii_letters + string.digits + "!#$%&()*+-./:?@[\\]^_{}~äöüßéèàñ"
_LINK_BEFORE = (
    rf"(?i)(?:\b(?:{IS}|to|with|use|using|type|enter|now|nu|auf|mit|avec|con|value)|{SIGN}|/)\W{{0,4}}$|, ?[\"']$"
)
_LINK_AFTER = rf"(?i)\W{{0,2}} (?:{IS}|as|als|comme|como) "
_PLACE_BEFORE = r"(?i)\b(?:in|at|from|under|via|by|on|of|for|the|since|see|named|called)\W{1,3}$"
_IDENTITY_BEFORE = (
    r"(?:(?i:(?<![a-z])(?:u?u?id|sid|ssid|hash|sha\d*|md5|commit|digest|checksum|fingerprint|integrity|etag|version"
    r"|branch|pub(?:lic)?(?:key)?|address|wallet|model|serial|base64|ssh-\w+|nonce|username))|[a-z]I[dD])s?\b"
    r"(?:\W+\w+){0,2}?\W{1,6}$|://\S*$"
)
_NEXT_ENTRY = r"[^:\n]\n+ ?(?:[-*#]|\d+\.)"
_ANOTHER_NAME = r"(?s)[,\n].*\w(?<!value)(?:=|[\"']:)\W{0,2}$"
_JOINED = r"(?<![^\s\"'`])[A-Za-z][a-z]+(?:[-.][A-Za-z][a-z]*|[A-Z][a-z]+)+(?=[\s\"'`,]|\.?\Z|\.\s)"
# Digits in place of letters, or a word with a symbol and a number.
_AS_PEOPLE_MAKE_THEM = (
    r"(?:[A-Za-z]+[013457@$]{1,2}(?=[a-z])){2,}[A-Za-z]+\d*!?|[A-Z][a-z]+(?:[!@#$%&*]\d+|\d+[!@#$%&*])"
)


def find(text: str, labels: list[Label]) -> Iterator[Found]:
    for start, end in {*_odd_words(text), *_joined_words(text, labels)}:
        at = bisect_right(labels, (start,))
        near = labels[max(at - _MOST_LABELS, 0) : at + _MOST_LABELS]
        near = [x for x in near if 0 <= start - x.end <= _REACH_BACK or 0 <= x.start - end <= _REACH_AHEAD]
        # The second test only saves time: without a label, a word needs capitals to count.
        if (near or not text[start:end].islower()) and (kind := _judge(text, start, end, near)):
            yield start, end, kind


def _odd_words(text: str) -> Iterator[tuple[int, int]]:
    """The words with a digit or a symbol. Finding that character first is much faster than trying every word."""
    done, rest = 0, re.compile(rf"[0-9!@#$%^&]{CHARACTER}*=*")
    while found := rest.search(text, done):
        lead = text[max(found.start() - LONGEST, done) : found.start()]
        own_start = lead.removeprefix(lead.rstrip(_WORD_CHARACTERS))
        start, done = found.start() - len(own_start), found.end()
        if _SHORTEST <= done - start <= LONGEST:
            yield trimmed(text, start, done)


def _joined_words(text: str, labels: list[Label]) -> Iterator[tuple[int, int]]:
    """Passwords of letters alone. Names look the same, so they are looked for only beside the word for a password."""
    for label in labels:
        if label.kind is PASSWORD:
            reach = (max(label.start - _REACH_AHEAD * 2, 0), label.end + _REACH_BACK)
            yield from (found.span() for found in re.compile(_JOINED).finditer(text, *reach))


def _judge(text: str, start: int, end: int, near: list[Label]) -> str | None:
    value = text[start:end]
    if (seen := look(value)) < (Look.PHRASE if near else Look.DISGUISED):
        return None
    before = text[max(start - _REACH_BACK // 2, 0) : start]
    if re.search(_IDENTITY_BEFORE, before) or (seen < Look.DISGUISED and re.search(_PLACE_BEFORE, before)):
        return None
    linked = re.search(_LINK_BEFORE, before) is not None
    for label in near:
        if label.end <= start:
            least = _least_after_label(label.kind, text[label.end : start], value, linked)
        else:
            least = _least_before_label(label.kind, text[end : label.start], value)
        if least and seen >= least:
            return label.kind.name
    if not _LONG_ENOUGH <= len(value) < _CERTIFICATE_LINE:
        return None
    if seen is Look.RANDOM:
        return "a random string"
    if seen is Look.DISGUISED and linked and re.fullmatch(_AS_PEOPLE_MAKE_THEM, value):
        return PASSWORD.name
    return None


def _least_after_label(kind: Kind, between: str, value: str, linked: bool) -> Look | None:
    if re.search(_NEXT_ENTRY, between):
        return None
    if re.search(_ANOTHER_NAME, between):
        return Look.DISGUISED
    if not linked or "\n" in between or ". " in between or kind.is_everyday_word:
        return _least_untied(kind, value)
    return kind.stated


def _least_before_label(kind: Kind, between: str, value: str) -> Look | None:
    if "\n" in between:
        return None
    return kind.stated if re.match(_LINK_AFTER, between) else _least_untied(kind, value)


def _least_untied(kind: Kind, value: str) -> Look:
    return Look.NUMBERED if kind is PASSWORD and len(value) >= _LONG_ENOUGH else kind.near
