"""Where [[wikilinks]] lead: to a topic's name, the name in its frontmatter, or the file that it was imported from."""

from collections import defaultdict
from typing import NamedTuple

from memctl.cache.cache import Cache
from memctl.store.entry import project_of


class Link(NamedTuple):
    source: str
    name: str
    target: str | None


def resolve_links(cache: Cache, source: str | None = None) -> list[Link]:
    """The links of one topic, or of all."""
    select = "SELECT name, {0} FROM mentions JOIN files USING (no) WHERE size AND {0} != ''"
    rows = cache.database.query(select.format("wikilinks") + " AND coalesce(name = ?, 1) ORDER BY name", source)
    topics = defaultdict(list)
    for topic, aliases in cache.database.query(select.format("aliases")) if rows else ():
        for alias in aliases.split():
            topics[alias].append(topic)

    def target(origin: str, name: str) -> str | None:
        visible = [
            topic for topic in topics.get(name, ()) if "/" in name or project_of(topic) in ("", project_of(origin))
        ]
        return min(visible, key=lambda t: (not t.endswith(name), not project_of(t), len(t), t), default=None)

    return [Link(origin, name, target(origin, name)) for origin, names in rows for name in names.split()]
