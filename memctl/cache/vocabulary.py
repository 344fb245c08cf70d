"""Counts tiktoken's cl100k_base tokens, or estimates them on the high side when its vocabulary is not at hand.

Loading all 100,000 tokens takes longer than a search. So they are kept in SQLite, and tiktoken is given only those
that can occur in the text, which leads to the same count.
"""

import os
import re
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memctl.errors import MemctlError
from memctl.processes import in_background
from memctl.settings import cache_folder
from memctl.text.tokens import PIECES, estimate

if TYPE_CHECKING:
    import tiktoken

# The name under which tiktoken caches this vocabulary.
_CACHED_NAME = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_LONGEST_TOKEN = 128
# Beyond this many lookups, loading everything is quicker.
_MAX_LOOKUPS, _MAX_BUILDS = 60_000, 30


def _path() -> Path:
    return cache_folder() / "cl100k_base.sqlite"


def save_vocabulary(path: Path, pattern: str, ranks: dict[bytes, int]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}-{os.urandom(4).hex()}")
    with closing(sqlite3.connect(staged)) as connection, connection:
        connection.execute("CREATE TABLE ranks (token BLOB PRIMARY KEY, rank INTEGER) WITHOUT ROWID")
        connection.execute("CREATE TABLE pattern AS SELECT ? AS text", (pattern,))
        connection.executemany("INSERT INTO ranks VALUES (?, ?)", sorted(ranks.items()))
    staged.replace(path)


def fetch_vocabulary() -> None:
    from tiktoken_ext.openai_public import cl100k_base

    if not _path().exists():
        try:
            encoding = in_background(cl100k_base)(20)
            save_vocabulary(_path(), encoding["pat_str"], encoding["mergeable_ranks"])
        except (OSError, ValueError, sqlite3.Error) as error:
            raise MemctlError(f"Could not get tiktoken's vocabulary ({type(error).__name__}).") from None


def _cached_by_tiktoken() -> bool:
    import tempfile

    folder = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))
    folder = f"{tempfile.gettempdir()}/data-gym-cache" if folder is None else folder
    return bool(folder) and Path(folder, _CACHED_NAME).is_file()


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        self._pattern = self._connection.execute("SELECT text FROM pattern").fetchone()[0]
        self._ranks: dict[bytes, int] = {}
        self._seen: set[bytes] = set()
        self._complete, self._builds = False, 0
        self._lock = threading.Lock()
        self._encoding: tiktoken.Encoding | None = None
        self._load(bytes([byte]) for byte in range(256))

    def count(self, texts: Sequence[str]) -> list[int]:
        import tiktoken

        with self._lock:
            known = len(self._ranks)
            if not self._complete:
                self._load_for(texts)
            if self._encoding is None or len(self._ranks) > known:
                self._builds += 1
                self._encoding = tiktoken.Encoding(
                    "subset", pat_str=self._pattern, mergeable_ranks=self._ranks, special_tokens={}
                )
            return [len(self._encoding.encode_ordinary(text)) for text in texts]

    def _load_for(self, texts: Sequence[str]) -> None:
        pieces = {piece.encode() for text in texts for piece in re.findall(PIECES, text)} - self._seen
        self._load(pieces)
        # A piece that is a token is used whole. Any other is built up from its parts.
        broken = [piece for piece in pieces if piece not in self._ranks]
        lookups = sum(len(piece) * min(len(piece), _LONGEST_TOKEN) // 2 for piece in broken)
        # A long-running process also does better with everything than with a new encoding for each new word.
        if lookups > _MAX_LOOKUPS or self._builds > _MAX_BUILDS:
            self._ranks, self._complete = dict(self._connection.execute("SELECT token, rank FROM ranks")), True
            return
        self._load({p[a:b] for p in broken for a in range(len(p)) for b in range(a + 2, min(len(p), a + 128) + 1)})
        self._seen |= pieces

    def _load(self, candidates: Iterable[bytes]) -> None:
        wanted = list(candidates)
        for start in range(0, len(wanted), 500):
            batch = wanted[start : start + 500]
            sql = f"SELECT token, rank FROM ranks WHERE token IN ({','.join('?' * len(batch))})"
            self._ranks.update(self._connection.execute(sql, batch))


@cache
def _open(path: Path) -> Vocabulary:
    return Vocabulary(path)


def vocabulary() -> Vocabulary | None:
    """The vocabulary if it is on this machine. This never downloads."""
    path = _path()
    if not path.exists() and _cached_by_tiktoken():
        with suppress(MemctlError):
            fetch_vocabulary()
    try:
        return _open(path) if path.exists() else None
    except sqlite3.Error:
        path.unlink(missing_ok=True)
        return None


def count_each(texts: Sequence[str]) -> list[int]:
    """Counts add up for texts that each end a line and start with no space, as tiktoken splits there."""
    known = vocabulary()
    return known.count(texts) if known else [estimate(text) for text in texts]


def count_tokens(text: str) -> int:
    return count_each([text])[0]
