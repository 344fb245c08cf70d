"""Finds the day of a daily log in its file's name, its title or a heading."""

import re
from datetime import date

from memctl.store.dates import parse_date

_NUMBERS = r"\d{4}[-_./年] ?\d\d?[-_./月] ?\d\d?|\d\d?[-_./]\d\d?[-_./]\d{4}|(?:19|20)\d{6}"
_WORDS = r"\d\d?(?:st|nd|rd|th)?[-_. ]+[a-z]{3,9}[-_., ]+\d{4}|[a-z]{3,9}\.?[-_ ]\d\d?(?:st|nd|rd|th)?,?[-_ ]\d{4}"
_DAY = re.compile(rf"(?<![a-z\d])({_NUMBERS}|{_WORDS})(?!\d)", re.I)
_WEEKDAY_AND_MARKS = re.compile(r"\W*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?", re.I)


def day_in(text: str) -> date | None:
    """An ambiguous or impossible date is a ValueError."""
    found = _DAY.search(text)
    return _as_day(found[1]) if found else None


def day_opening(text: str) -> date | None:
    """A date further into a heading is more likely its subject, as in "Freeze until 1 May 2026"."""
    before = _WEEKDAY_AND_MARKS.match(text)
    found = _DAY.match(text, before.end() if before else 0)
    return _as_day(found[1]) if found else None


def _as_day(spelled: str) -> date | None:
    if spelled.isdigit():
        spelled = f"{spelled[:4]}-{spelled[4:6]}-{spelled[6:]}"
    day = parse_date(re.sub("[-_]", " " if re.search("[A-Za-z]", spelled) else "-", spelled))
    # Nothing was recorded on a day that is yet to come.
    return day if day and day <= date.today() else None
