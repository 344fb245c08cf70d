"""JSON with comments and trailing commas, changed so that all else in the text stays as it is."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/|\A\ufeff"
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    lead: str  # The space and comments before it.
    head: str  # Its key and colon.
    key: str | None
    value: Any
    start: int
    end: int


def _blanked(text: str, pattern: str) -> str:
    """The text with spaces in place of each match that is not inside a string."""
    return re.sub(f"(?s)({_STRING})|{pattern}", lambda found: found[1] or " " * len(found[0]), text)


def _strict(text: str) -> str:
    return _blanked(_blanked(text, _COMMENT), r",(?=\s*[\]}])")


def loads(text: str) -> Any:
    return json.loads(_strict(text).strip() or "{}")


def patched(text: str, value: Any) -> str:
    """The text, changed as little as will make it hold this value."""
    editor = _Editor(text)
    start, end = editor.skip(0), len(editor.strict.rstrip())
    if not end:
        return editor.after(text.rstrip(), editor.dump(value, "") + editor.newline)
    return text[:start] + editor.patch(loads(text), start, end, value) + text[end:]


class _Editor:
    def __init__(self, text: str) -> None:
        self.text, self.strict, self.uncommented = text, _strict(text), _blanked(text, _COMMENT)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'(?m)^([ \t]+)"', text)
        self.step = indented[1] if indented else "  "

    def skip(self, at: int) -> int:
        while at < len(self.strict) and self.strict[at] in " \t\r\n,:":
            at += 1
        return at

    def dump(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self.step, ensure_ascii=False).replace("\n", self.newline + indent)

    def patch(self, old: Any, start: int, end: int, new: Any) -> str:
        if old == new:
            return self.text[start:end]
        indent = re.split(r"[^ \t]", self.text[self.text.rfind("\n", 0, start) + 1 : start + 1])[0]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self.dump(new, indent)
        members = self._members(start, end)
        last = members[-1].end if members else start + 1
        tail, trailing_comma = self._without_comma(last, end - 1), "," in self.uncommented[last:end]
        kept, added = _pair(members, new)
        rows: list[tuple[str, str]] = []  # Each member's lead and text.
        comments = ""  # From before members that are gone.
        for at, member in enumerate(members):
            if at in kept:
                value = self.patch(member.value, member.start, member.end, kept[at])
                rows.append((self.after(comments, member.lead), member.head + value))
                comments = ""
            else:
                comments = self.after(comments, member.lead).rstrip()
        tail = self.after(comments, tail)
        for key, value in added:
            head = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
            if members and "\n" not in self.text[start:end]:
                rows.append((" " if rows else "", head + json.dumps(value, ensure_ascii=False)))
                continue
            inner = indent + self.step
            rows.append((tail.rstrip() + self.newline + inner, head + self.dump(value, inner)))
            tail = tail[len(tail.rstrip()) :] if members else self.newline + indent
        body = ",".join(lead + row for lead, row in rows)
        if rows and trailing_comma:
            body += ","
        if not rows and not tail.strip():
            tail = ""
        return self.text[start] + body + tail + self.text[end - 1]

    def after(self, comments: str, following: str) -> str:
        """A line comment must not swallow what comes to follow it."""
        if "//" in comments.rpartition("\n")[2] and not following.startswith(("\n", "\r\n")):
            return comments + self.newline + following
        return comments + following

    def _without_comma(self, start: int, end: int) -> str:
        comma = self.uncommented.find(",", start, end)
        return self.text[start:end] if comma < 0 else self.text[start:comma] + self.text[comma + 1 : end]

    def _members(self, start: int, end: int) -> list[_Member]:
        members, done = [], start + 1
        while (first := self.skip(done)) < end - 1:
            key, at = None, first
            if self.text[start] == "{":
                key, at = _DECODER.raw_decode(self.strict, first)
                at = self.skip(at)
            value, after = _DECODER.raw_decode(self.strict, at)
            members.append(_Member(self._without_comma(done, first), self.text[first:at], key, value, at, after))
            done = after
        return members


def _pair(members: list[_Member], new: Any) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
    """The new value of each member that stays, by its position, and the keys and values to add."""
    if isinstance(new, dict):
        keys = {member.key for member in members}
        kept = {at: new[member.key] for at, member in enumerate(members) if member.key in new}
        return kept, [(key, value) for key, value in new.items() if key not in keys]
    old, waiting, kept = [member.value for member in members], list(new), {}
    for at, value in enumerate(old):
        if waiting and (value == waiting[0] or (value not in waiting and waiting[0] not in old)):
            kept[at] = waiting.pop(0)
    return kept, [(None, value) for value in waiting]
