"""The SQLite files in the cache. Any of them can be deleted at any time."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memctl.store.lock import execute_when_free

_WAIT_SECONDS = 120


def _begin_writing(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA busy_timeout = 10")
    try:
        execute_when_free(connection, "BEGIN IMMEDIATE", _WAIT_SECONDS)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")


class Database:
    """One connection for each thread. With no folder to write in, it lives in memory."""

    def __init__(self, path: Path, schema: str, root: Path) -> None:
        self.path, self._schema, self._root = path, schema, root
        self._local = threading.local()

    @property
    def connection(self) -> sqlite3.Connection:
        held: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if held is None or (not held.in_transaction and self._local.identity != self._identity()):
            self._local.connection = held = self._connect()
            self._local.identity = self._identity()
        return held

    def query(self, sql: str, *values: object) -> list[Any]:
        """Run SQL. A list or set becomes one JSON value, for `json_each`."""
        bound = [json.dumps(list(value)) if isinstance(value, list | set | frozenset) else value for value in values]
        return self.connection.execute(sql, bound).fetchall()

    def _identity(self) -> tuple[bool, int]:
        """Changes when the store appears, or when someone deletes the cache under a running process."""
        try:
            return True, self.path.stat().st_ino
        except OSError:
            return any((self._root / name).exists() for name in (".meta", "topics", "transcripts")), 0

    def _connect(self) -> sqlite3.Connection:
        if self._identity()[0]:
            with suppress(OSError):
                self._make_folder()
        if os.access(self.path.parent, os.W_OK) and (not self.path.exists() or os.access(self.path, os.W_OK)):
            connection = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
        else:
            connection = sqlite3.connect(":memory:", isolation_level=None)
            if self.path.exists():
                with suppress(sqlite3.Error):
                    sqlite3.connect(f"{self.path.as_uri()}?immutable=1", uri=True).backup(connection)
        if not connection.execute("PRAGMA user_version").fetchone()[0]:
            self._create(connection)
        # The last two only matter to large writes, which would otherwise spill and flush the same pages over and over.
        connection.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -30000; PRAGMA wal_autocheckpoint = 2000"
        )
        return connection

    def _make_folder(self) -> None:
        if not self.path.parent.is_dir():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # For a hand-made store that has no .gitignore yet.
            (self.path.parent / ".gitignore").write_text("*\n")

    def _create(self, connection: sqlite3.Connection) -> None:
        # Switching to WAL fails at once, without waiting, when two processes do it together.
        execute_when_free(connection, "PRAGMA journal_mode = WAL", _WAIT_SECONDS)
        connection.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = 1; COMMIT")

    @contextmanager
    def transaction(self, write: bool = True, keep: bool = True) -> Iterator[sqlite3.Connection]:
        """A write, or a read that sees one state throughout. Inside another transaction, it joins that one."""
        connection = self.connection
        if connection.in_transaction:
            yield connection
            return
        if write:
            _begin_writing(connection)
        else:
            connection.execute("BEGIN")
        try:
            yield connection
            if keep:
                connection.commit()
        finally:
            connection.rollback()

    def close(self) -> None:
        if held := self._local.__dict__.pop("connection", None):
            held.close()

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()
