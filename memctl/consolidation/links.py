"""Proposes see-also links between topics that are about the same file or named thing."""

import calendar
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

from memctl.cache.documents import Mentions
from memctl.cache.wikilinks import ResolvedLink
from memctl.store.dates import MONTHS
from memctl.store.entry import project_of

Pair = tuple[str, str]
# A name in more of a project's topics than this is part of the furniture.
_MAX_TOPICS = 3
_MAX_LINKS = 2
_NAMES_IN_A_REASON = 2
# A shared name counts for the share of entries that mention it, in the topic where that is less. This is for the sum.
_ENOUGH_IN_COMMON = 0.33
_EVERYDAY = {*MONTHS, *map(str.lower, calendar.day_name), "windows", "macos", "linux"}
# Abbreviations such as API, files such as README.md, and patterns for whole kinds of file, name no one thing.
_GENERAL = r"[A-Z]+(?:s|\.md)?|.*[*?].*"


def propose_links(topics: Mapping[str, Mentions], wikilinks: Iterable[ResolvedLink]) -> dict[Pair, str]:
    """Each link, with its reason."""
    shared: dict[Pair, dict[str, float]] = defaultdict(dict)
    for name, shares in _subjects(topics):
        for first, second in combinations(sorted(shares), 2):
            shared[first, second][name] = min(shares[first], shares[second])
    links = {}
    counts: Counter[str] = Counter()
    for pair, weights in sorted(shared.items(), key=lambda found: (-sum(found[1].values()), found[0])):
        if sum(weights.values()) >= _ENOUGH_IN_COMMON and all(counts[topic] < _MAX_LINKS for topic in pair):
            names = sorted(weights, key=lambda name: (-weights[name], name))[:_NAMES_IN_A_REASON]
            links[pair] = f"both concern {' and '.join(sorted(names))}"
            counts.update(pair)
    for source, _, target in wikilinks:
        if target and target != source and {source, target} <= topics.keys():
            links[min(source, target), max(source, target)] = "one refers to the other"
    return links


def _subjects(topics: Mapping[str, Mentions]) -> Iterator[tuple[str, dict[str, float]]]:
    """Each name, with the few topics that one project sees it in, and how much of each is about it."""
    named = set()
    by_project: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for topic, mentions in topics.items():
        entities = json.loads(mentions.entities)
        named.update(entities)
        for name, share in (Counter(entities) + Counter(json.loads(mentions.capitalised))).items():
            by_project[name][project_of(topic)][topic] = min(share, 1)
    for name in named:
        if name.lower() in _EVERYDAY or re.fullmatch(_GENERAL, name):
            continue
        for shares in by_project[name].values():
            if len(seen := shares | by_project[name].get("", {})) <= _MAX_TOPICS:
                yield name, seen
