"""A file as the cache takes it in."""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memctl.store.entry import Entry


class Outline(NamedTuple):
    name: str  # Empty for a file that is no topic.
    title: str = ""
    summary: str = ""
    size: int = 0
    limit: int = 0  # In tokens, for a core block.
    problems: str = ""

    @property
    def is_block(self) -> bool:
        return self.limit > 0


class Mentions(NamedTuple):
    # Each is a JSON object, with the share of the topic's entries that mention a name.
    entities: str = "{}"
    capitalised: str = "{}"  # Words that open a sentence, and so may or may not be names.
    wikilinks: str = ""
    aliases: str = ""  # The names by which a link can mean this topic.


class Document(NamedTuple):
    outline: Outline
    entries: Sequence[Entry] = ()
    mentions: Mentions = Mentions()
    retired: Collection[str] = ()  # Only for the archive: the ids that its entries had.


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
