"""Entries that enter the context when one of their keys is mentioned, as in a lorebook.

Timers are worked out again from the messages each time, so there is no state to keep or lose.
"""

import math
import re
import time
import unicodedata
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache

from memctl.store.entry import Entry
from memctl.store.tags import Tags
from memctl.text.terms import UNSPACED, is_unspaced
from memctl.transcripts.messages import Message

_DEPTH = 3
_REPLAYED_MESSAGES = 500
_PATTERN_SECONDS, _ALL_PATTERNS_SECONDS = 0.02, 0.25
_MAX_REPEATS, _MAX_PATTERN_CHARS = 10_000, 1000


class State(Enum):
    ON = auto()
    OFF = auto()
    BARRED = auto()  # By a timer.


def _comparable(text: str, keep_case: bool) -> str:
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    return text if keep_case else text.casefold()


def _needs_a_boundary(edge: str) -> bool:
    return edge.isalnum() and not is_unspaced(edge)


class Matcher:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn, self._spent = warn, 0.0
        self._comparable = cache(_comparable)
        self._slow: set[str] = set()

    def fires(self, tags: Tags, texts: Sequence[str]) -> bool:
        def present(key: str) -> bool:
            return any(self._occurs(key, text, tags.match) for text in texts)

        if not any(map(present, tags.keys)):
            return False
        found = [present(key) for key in tags.also]
        if not found:
            return True
        outcomes = {"any": any(found), "all": all(found), "none": not any(found), "not-all": not all(found)}
        rule = next((word for word in tags.match if word in outcomes), "any")
        return outcomes[rule]

    def _occurs(self, key: str, text: str, options: Sequence[str]) -> bool:
        pattern = re.fullmatch(r"/(.+)/([gimsuy]*)", key, re.S) if key[0] == "/" else None
        if pattern and (found := self._search(pattern[1], pattern[2], text)) is not None:
            return found
        key, text = (self._comparable(given, "case" in options) for given in (key, text))
        if key not in text or "substring" in options:
            return key in text
        letter = rf"[^\W{UNSPACED}]" if not text.isascii() else r"\w"
        whole = re.escape(key)
        if _needs_a_boundary(key[0]):
            whole = rf"(?<!{letter}){whole}"
        if _needs_a_boundary(key[-1]):
            whole = rf"{whole}(?!{letter}|\+\+|#(?!\w))"
        return bool(re.search(whole, text))

    def _search(self, pattern: str, flags: str, text: str) -> bool | None:
        """None if the pattern is not valid, and so is to be taken as plain text."""
        import regex

        if pattern in self._slow:
            return False
        start = time.monotonic()
        try:
            # Compiling has no time limit, and writes every counted repeat out in full.
            repeats = math.prod(max(int(count), 1) for count in re.findall(r"\{(\d{1,12})", pattern))
            if self._spent > _ALL_PATTERNS_SECONDS or repeats > _MAX_REPEATS or len(pattern) > _MAX_PATTERN_CHARS:
                raise TimeoutError
            options = "".join(f"(?{flag})" for flag in "ims" if flag in flags)
            return bool(regex.search(options + pattern, text, timeout=_PATTERN_SECONDS))
        except (regex.error, RecursionError, ValueError):
            return None
        except TimeoutError:
            self._slow.add(pattern)
            self._warn(f"The key /{pattern[:60]}/ takes too long to match and was skipped. Simplify it.")
            return False
        finally:
            self._spent += time.monotonic() - start


def triggered(
    entries: Sequence[Entry], said: Sequence[Message], turns: int, warn: Callable[[str], None]
) -> list[Entry]:
    matcher = Matcher(warn)
    texts = _windows(said, turns)
    active, waiting = [], []
    for entry in entries:
        state = _state(entry.tags, texts, len(said), matcher)
        if state is State.ON:
            active.append(entry)
        elif state is State.OFF and "direct" not in entry.tags.match:
            waiting.append(entry)
    newest, scanned = active, texts[len(said)]
    for _ in range(_DEPTH):
        if not (more := [entry.text for entry in newest if "final" not in entry.tags.match]):
            break
        scanned = scanned + more
        newest = [entry for entry in waiting if matcher.fires(entry.tags, scanned)]
        waiting = [entry for entry in waiting if entry not in newest]
        active += newest
    return active


def _windows(said: Sequence[Message], turns: int) -> dict[int, list[str]]:
    """The texts of the last turns at each call of the model, by the number of messages until then."""
    if not turns:
        return {len(said): []}
    starts = [at for at, message in enumerate(said) if message.role == "user"]
    # The model was called after each user message, and is about to be called now.
    first = {at + 1: starts[max(number + 1 - turns, 0)] for number, at in enumerate(starts)}
    first[len(said)] = starts[-turns] if turns <= len(starts) else 0
    recent = [length for length in first if length > len(said) - _REPLAYED_MESSAGES]
    return {length: [message.text for message in said[first[length] : length]] for length in recent}


def _state(tags: Tags, texts: dict[int, list[str]], now: int, matcher: Matcher) -> State:
    sticky, cooldown = tags.sticky or 0, tags.cooldown or 0
    on_until = barred_until = 0
    replayed = sorted(texts) if sticky or cooldown else [now]
    for length in replayed:
        if length < on_until:
            continue
        if length < max(barred_until, tags.delay or 0):
            if length == now:
                return State.BARRED
        elif "chained" not in tags.match and matcher.fires(tags, texts[length]):
            on_until, barred_until = length + max(sticky, 1), length + sticky + cooldown
    return State.ON if now < on_until else State.OFF
