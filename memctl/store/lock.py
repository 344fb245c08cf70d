"""A lock between processes and threads that the system releases when its holder dies.

It is a SQLite transaction on an empty file: portable, and already imported by every command.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memctl.errors import BlockedError, MemctlError


@contextmanager
def try_lock(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Hold the lock if it comes free within `seconds`, and say whether it did."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise _unusable(path, error) from None
    with closing(connection):
        try:
            execute_when_free(connection, "BEGIN IMMEDIATE", seconds, pause=0.01)
            held = True
        except sqlite3.Error as error:
            if not _is_busy(error):
                raise _unusable(path, error) from None
            held = False
        yield held


def execute_when_free(connection: sqlite3.Connection, statement: str, seconds: float, pause: float = 0.002) -> None:
    """SQLite's own wait cannot be interrupted by Ctrl-C, and soon slows so much that it misses every short gap."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.Error as error:
            if not _is_busy(error) or time.monotonic() >= deadline:
                raise
        time.sleep(pause)


def _is_busy(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY


def _unusable(path: Path, error: sqlite3.Error) -> MemctlError:
    blocked = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM)
    kind = BlockedError if blocked else MemctlError
    return kind(f"Cannot write {path} ({error}). If the store is read-only or the disk full, fix that first.")
