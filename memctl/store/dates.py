"""Dates as people spell them."""

import re
from datetime import date

MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905

_YEAR_FIRST = r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?"
_YEAR_LAST = r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})"
_DAY_MONTH = r"(\d{1,2})(?:st|nd|rd|th)?[-. ]+([a-z]{3,9})[-., ]+(\d{4})"
_MONTH_DAY = r"([a-z]{3,9})\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})"
_ZONE = r"(?: ?(?:z|utc|gmt|[a-z]{1,3}[sd]t|[cewp]t|[cew]et|msk))?(?: ?[+-]\d\d?(?::?\d\d)?)?"
_TIME = rf"(?:(?:t|,? (?:\(\w+\) )?(?:at )?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?{_ZONE})?"


def month_number(word: str) -> int | None:
    if len(word) < len("jan"):
        return None
    return next((number for number, name in enumerate(MONTHS, 1) if name.startswith(word)), None)


def parse_date(text: str) -> date | None:
    """The date, or None for text not shaped like one. An impossible or ambiguous date is a ValueError."""
    spelled = text.strip().lower()
    try:
        if len(spelled) == 10 and spelled[4] == spelled[7] == "-" and spelled.replace("-", "").isdigit():
            return date.fromisoformat(spelled)
        if found := re.fullmatch(_YEAR_FIRST + _TIME, spelled):
            return date(*map(int, found.groups()))
        if (found := re.fullmatch(_DAY_MONTH + _TIME, spelled)) and (month := month_number(found[2])):
            return date(int(found[3]), month, int(found[1]))
        if (found := re.fullmatch(_MONTH_DAY + _TIME, spelled)) and (month := month_number(found[1])):
            return date(int(found[3]), month, int(found[2]))
        if not (found := re.fullmatch(_YEAR_LAST + _TIME, spelled)):
            return None
        first, second, year = map(int, found.groups())
        if first == second or max(first, second) > len(MONTHS):
            return date(year, min(first, second), max(first, second))
    except ValueError:
        raise ValueError(f"{text} is not a day in the calendar; write a real one as YYYY-MM-DD") from None
    raise ValueError(f"{text} could be day first or month first; write it as YYYY-MM-DD")


def require_date(text: str) -> date:
    if found := parse_date(text):
        return found
    raise ValueError(f"{text!r} is not a date; write it as YYYY-MM-DD")
