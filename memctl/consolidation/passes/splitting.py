"""The pass that splits large topics by theme."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from memctl.cache.outline import phrases
from memctl.consolidation.changes import Part, Split
from memctl.consolidation.survey import MAX_ENTRIES, Survey
from memctl.encoder.model import Floats, unit
from memctl.store.entry import Entry
from memctl.store.names import THEME, slug
from memctl.text.terms import terms


def split_large(survey: Survey) -> Iterator[Split]:
    taken = set(survey.sizes)
    for outline, entries, vectors in survey.crowded:
        if not entries:
            continue
        groups = moving = split(entries, vectors)
        anchored = outline.size - len(entries)
        # The first group stays, so that links to the topic still lead somewhere.
        if not anchored or len(groups[0]) + anchored <= MAX_ENTRIES:
            moving = groups[1:]
        parts = []
        for group, theme in zip(moving, themes(groups, outline.title)[len(groups) - len(moving) :], strict=True):
            name = _free_name(outline.name, theme, taken)
            taken.add(name)
            parts.append(Part(name, outline.title.partition(THEME)[0] + THEME + theme, group))
        if parts:
            yield Split(outline.name, parts)


def _free_name(name: str, theme: str, taken: set[str]) -> str:
    folder, slash, stem = name.rpartition("/")
    # Only the start of the old name is kept, so that names do not grow with every split.
    wanted = folder + slash + slug(f"{'-'.join(slug(stem).split('-')[:2])} {theme}")
    candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in range(1, 10**6))
    return next(new for new in candidates if new not in taken)


def split(entries: Sequence[Entry], vectors: Floats) -> list[list[Entry]]:
    """Parts of at most MAX_ENTRIES where possible. What stands under one heading stays together if it can."""
    groups = _bundles(entries, list(range(len(entries))), 0)
    sums = np.array([vectors[group].sum(axis=0) for group in groups])
    parts = _bisect(list(range(len(groups))), unit(sums), np.array([len(group) for group in groups], np.float32))
    return [[entries[at] for at in part] for part in sorted(sorted(at for g in p for at in groups[g]) for p in parts)]


def _bundles(entries: Sequence[Entry], members: list[int], depth: int) -> list[list[int]]:
    sections = defaultdict(list)
    loose: list[list[int]] = []
    for at in members:
        entry = entries[at]
        if len(entry.headings) > depth:
            sections[entry.headings[depth]].append(at)
        elif loose and (entry.lead or entry.text.startswith(("```", "|", "**Why", "**How"))):
            loose[-1].append(at)  # It means little without the entry before it.
        else:
            loose.append([at])
    if depth and sum(map(len, loose)) <= MAX_ENTRIES:
        loose = [[at for group in loose for at in group]] if loose else []
    for section in sections.values():
        loose += [section] if len(section) <= MAX_ENTRIES else _bundles(entries, section, depth + 1)
    return loose


def _bisect(members: list[int], vectors: Floats, sizes: Floats) -> list[list[int]]:
    """Cut across the direction in which the members differ most, until the parts are small enough."""
    if len(members) < 2 or sizes[members].sum() <= MAX_ENTRIES:
        return [members]
    centred = vectors[members] - vectors[members].mean(axis=0)
    direction = centred[np.argmax((centred * centred).sum(axis=1))]
    for _ in range(8):
        direction = unit(centred.T @ (centred @ direction))
    order = np.argsort(along := centred @ direction, kind="stable")
    before = np.cumsum(sizes[members][order])[:-1]
    total = sizes[members].sum()
    # The cut that best separates the two sides, among those that leave neither a sliver.
    separation = np.cumsum(along[order])[:-1] ** 2 / (before * (total - before))
    balance = np.minimum(before, total - before)
    cut = 1 + int(np.argmax(np.where(balance >= min(total / 5, balance.max()), separation, -1)))
    halves = (order[:cut], order[cut:])
    return [part for half in halves for part in _bisect([members[at] for at in half], vectors, sizes)]


def themes(parts: Sequence[Sequence[Entry]], title: str) -> list[str]:
    """A name for each part: its main heading, or the words that set it apart from the others."""
    counts = [Counter(w for e in part for w in {w.lower() for run in phrases(e.text) for w in run}) for part in parts]
    overall: Counter[str] = Counter()
    for count in counts:
        overall.update(count)
    homes = Counter(heading for part in parts for heading in {h for entry in part for h in entry.headings})
    taken, names = set(terms(title)), []
    for part, count in zip(parts, counts, strict=True):
        [(heading, size)] = Counter(_own_heading(entry, homes) for entry in part).most_common(1)
        words = [word for run in phrases(heading) for word in run if not taken.issuperset(terms(word))]
        if not words or size * 3 < len(part):
            ranked = sorted((-(times**2) / overall[word], word) for word, times in count.items() if word.isalpha())
            words = [word for _, word in ranked[:12] if not taken.issuperset(terms(word))]
        names.append(" ".join(word[:16] for word in words[:2]) or "more")
    return names


def _own_heading(entry: Entry, homes: Mapping[str, int]) -> str:
    """The entry's highest heading that no other part has."""
    return next((heading for heading in entry.headings if homes[heading] == 1), "")
