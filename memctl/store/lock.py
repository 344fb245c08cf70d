"""A lock between processes and threads that the system releases when its holder dies.

It is a SQLite transaction on an empty file: portable, and already imported by every command.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memctl.errors import MemctlError


@contextmanager
def try_lock(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Hold the lock if it comes free within `seconds`, and say whether it did."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + seconds
    try:
        connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise _unusable(path, error) from None
    with closing(connection):
        # Polled here because SQLite's own wait cannot be interrupted by Ctrl-C.
        while not (held := _take(connection, path)) and time.monotonic() < deadline:
            time.sleep(0.01)
        yield held


def _take(connection: sqlite3.Connection, path: Path) -> bool:
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            return False
        raise _unusable(path, error) from None
    return True


def _unusable(path: Path, error: Exception) -> MemctlError:
    return MemctlError(f"Cannot write {path} ({error}). If the store is read-only or the disk full, fix that first.")
