"""Proposes splitting large topics by theme, and joining tiny ones that overlap."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from memctl.cache.outline import phrases
from memctl.encoder.model import Floats, unit
from memctl.store.entry import Entry, bare_name, project_of
from memctl.store.names import slug
from memctl.text.terms import terms
from memctl.writing.refiling import same_name

MAX_ENTRIES, MIN_ENTRIES = 50, 5
_OVERLAP_COSINE = 0.75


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


def _ordered(sizes: Mapping[str, int], *names: str) -> list[str]:
    """The topic that should take the others in comes last."""
    return sorted(names, key=lambda name: (name == _spelt_plainly(name), sizes[name], -len(name), name))


def _spelt_plainly(name: str) -> str:
    return "/".join(map(slug, name.split("/")))


def spelt_differently(sizes: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """(topic, topic that takes it in), where `--topic` takes both for one, as `Build Notes` and `build-notes`."""
    spellings = defaultdict(list)
    for name in sizes:
        spellings[_spelt_plainly(name)].append(name)
    for names in spellings.values():
        *sources, target = _ordered(sizes, *names)
        yield from ((source, target) for source in sources)


def joins(sizes: Mapping[str, int], centres: Mapping[str, Floats]) -> Iterator[tuple[str, str, str]]:
    """(topic, topic that would take it in, reason). `centres` has the mean vector of each tiny topic."""
    by_name, by_word = defaultdict(list), defaultdict(list)
    words = {name: set(terms(slug(bare_name(name)).replace("-", " "))) for name in sorted(sizes)}
    for name in words:
        by_name[project_of(name), " ".join(sorted(words[name])) or name].append(name)
        for word in words[name] if name in centres else ():
            by_word[project_of(name), word].append(name)
    for group in by_name.values():
        for a, b in combinations(group[:20], 2):
            if same_name(a, b) and _spelt_plainly(a) != _spelt_plainly(b):
                source, target = _ordered(sizes, a, b)
                yield source, target, "the two topics have similar names"
    for group in by_word.values():
        for a, b in combinations(group[:50], 2):
            if words[a] < words[b] or words[b] < words[a]:
                source, target = (a, b) if words[a] > words[b] else (b, a)
                yield source, target, "one topic's name is part of the other's"
    tiny = sorted(centres)
    matrix = np.array([centres[name] for name in tiny])
    for at, name in enumerate(tiny):
        for other in np.flatnonzero(matrix[:at] @ matrix[at] >= _OVERLAP_COSINE)[:3]:
            if project_of(tiny[other]) == project_of(name) and min(sizes[name], sizes[tiny[other]]) > 1:
                source, target = _ordered(sizes, name, tiny[other])
                yield source, target, "the two topics have one theme"
