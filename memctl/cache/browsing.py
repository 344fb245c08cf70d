"""Counts of the entries that an owner looks after: pinned ones, and those with a limited life."""

from memctl.cache.cache import Cache
from memctl.cache.schema import Mark
from memctl.store.tags import Tags, read_tags


def notable_tags(cache: Cache) -> list[tuple[str, Tags, int]]:
    """Each topic and tags that such entries have, with how many have them."""
    sql = "SELECT topic, tags, count(*) FROM entries WHERE marks & ? OR instr(tags, '[pinned]') GROUP BY topic, tags"
    rows = cache.database.query(sql, int(Mark.LIMITED_LIFE | Mark.STALE))
    return [(topic, read_tags(tags), count) for topic, tags, count in rows]
