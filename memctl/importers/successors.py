"""Pairs the lines that a file has lost with those that it has gained.

Likeness only decides which entry is named as the successor. A line is archived because it is gone.
"""

from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process, utils

# Out of 100.
_ALIKE = 60
_COMPARED_CHARS, _CANDIDATES = 400, 3
# Beyond this a file has been rewritten rather than edited.
_MOST_PAIRS = 250_000


def likeliest_pairs(lost: Sequence[str], gained: Sequence[str]) -> Iterator[tuple[int, int]]:
    if len(lost) * len(gained) > _MOST_PAIRS:
        return
    olds, news = ([utils.default_process(text[:_COMPARED_CHARS]) for text in side] for side in (lost, gained))
    scored = []
    for old, text in enumerate(olds):
        found = process.extract(text, news, scorer=fuzz.token_set_ratio, limit=_CANDIDATES, score_cutoff=_ALIKE)
        scored += [(-score - fuzz.ratio(text, other), old, new) for other, score, new in found]
    paired_old, paired_new = set(), set()
    for _, old, new in sorted(scored):
        if old not in paired_old and new not in paired_new:
            paired_old.add(old)
            paired_new.add(new)
            yield old, new
