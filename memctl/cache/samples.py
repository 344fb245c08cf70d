"""A few entries of many, for a judge to look at."""

from memctl.cache.cache import Cache
from memctl.cache.schema import file_range
from memctl.store.entry import Entry, topic_path


def sample_of(cache: Cache, topic: str, count: int) -> list[Entry]:
    """Up to so many of a topic's entries, evenly spaced."""
    for no, size in cache.database.query("SELECT no, size FROM files WHERE path = ?", topic_path(topic)):
        first, _ = file_range(no)
        found = cache.numbered(first + at * size // count for at in range(count))
        return [found[number] for number in sorted(found)]
    return []
