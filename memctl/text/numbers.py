"""English number words, up to ninety-nine."""

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

NUMBERS = {word: value for value, word in enumerate(_SMALL.split(), 1)}
for _tens, _word in enumerate(_TENS.split(), 2):
    NUMBERS[_word] = 10 * _tens
    NUMBERS |= {f"{_word}-{unit}": 10 * _tens + NUMBERS[unit] for unit in _SMALL.split()[:9]}

# Where a count may stand in lower-case text. `read_count` says whether it is one.
COUNT = rf"\d{{1,3}}|(?:(?:{_TENS.replace(' ', '|')})[- ])?[a-z]+"


def read_count(text: str) -> int:
    """The value of "9", "nine", "twenty one" or "a", or 0 for any other words."""
    if text.isdecimal():
        return int(text)
    if text in ("a", "an"):
        return 1
    return NUMBERS.get(text.replace(" ", "-"), 0)
