"""Proposes see-also links between topics that share distinctive names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations

from memctl.cache.documents import Mentions
from memctl.cache.wikilinks import Link
from memctl.store.entry import project_of

# A name in more topics than this is part of the furniture.
_MAX_TOPICS = 4
_MAX_LINKS = 3


def propose_links(topics: Mapping[str, Mentions], wikilinks: Iterable[Link]) -> dict[tuple[str, str], str]:
    """Each link, and what the two topics share."""
    holders = defaultdict(list)
    for name, mentions in sorted(topics.items()):
        for entity in (*mentions.entities.split(), *mentions.capitalised.split()):
            holders[entity].append(name)
    names = {entity for mentions in topics.values() for entity in mentions.entities.split()}
    shared = defaultdict(list)
    for entity in sorted(names):
        if len(holders[entity]) <= _MAX_TOPICS:
            for pair in combinations(holders[entity], 2):
                if len({project_of(name) for name in pair} - {""}) < 2:
                    shared[pair].append(entity)
    links = {}
    counts: dict[str, int] = defaultdict(int)
    for pair in sorted(shared, key=lambda pair: (-sum(1 / len(holders[entity]) for entity in shared[pair]), pair)):
        if all(counts[name] < _MAX_LINKS for name in pair):
            links[pair] = f"both name {', '.join(shared[pair][:3])}"
            for name in pair:
                counts[name] += 1
    for source, _, target in wikilinks:
        if target and target != source and {source, target} <= topics.keys():
            links[min(source, target), max(source, target)] = "one links to the other"
    return links
