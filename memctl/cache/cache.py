"""A searchable copy of a set of files, brought up to date before every use."""

import hashlib
import json
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

from memctl.cache.database import Database
from memctl.errors import MemctlError, explain
from memctl.store.entry import BY_COPY, BY_PLACE, BY_TEXT, Entry, project_of
from memctl.store.layout import ARCHIVE, Store, stamped_size
from memctl.store.tags import read_tags
from memctl.text.passages import split_passages
from memctl.text.periods import date_terms
from memctl.text.repeats import plain_words
from memctl.text.terms import terms

# Raise it when the tables, terms or passages change. Old caches are then left unused.
VERSION = 3
# The number of an entry or passage is its file's number, shifted by this much, plus its place in the file.
FILE_SHIFT = 24
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (no INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT, digest INTEGER,
    passages INTEGER, name TEXT, title TEXT, summary TEXT, size INTEGER, "limit" INTEGER, problems TEXT);
CREATE TABLE IF NOT EXISTS mentions (no INTEGER PRIMARY KEY, entities TEXT, capitalised TEXT, wikilinks TEXT,
    aliases TEXT);
CREATE TABLE IF NOT EXISTS entries (no INTEGER PRIMARY KEY, id TEXT, full_id TEXT, words INTEGER, standing REAL,
    text TEXT, tags TEXT, topic TEXT, headings TEXT, line INTEGER, lead TEXT, copy INTEGER);
CREATE INDEX IF NOT EXISTS entries_by_id ON entries (id, full_id);
CREATE INDEX IF NOT EXISTS entries_by_words ON entries (words);
CREATE TABLE IF NOT EXISTS retired (id TEXT, key TEXT, PRIMARY KEY (id, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS entries_by_standing ON entries (standing);
CREATE INDEX IF NOT EXISTS entries_with_keys ON entries (no) WHERE instr(tags, '[keys:');
CREATE TABLE IF NOT EXISTS passages (no INTEGER PRIMARY KEY, entry INTEGER, start INTEGER, end INTEGER,
    key INTEGER, terms TEXT, around TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS keywords USING fts5 (terms, around, content=passages, content_rowid=no,
    tokenize="ascii tokenchars '+#'");
CREATE TABLE IF NOT EXISTS frequencies (term TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, sentence BLOB, words BLOB);
CREATE TABLE IF NOT EXISTS signs (no INTEGER PRIMARY KEY, bits BLOB);
CREATE TABLE IF NOT EXISTS compared (id TEXT PRIMARY KEY, method TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS pairs (a TEXT, b TEXT, cosine REAL, PRIMARY KEY (a, b)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value) WITHOUT ROWID
"""
_ENTRY = "text, tags, topic, headings, line, lead, copy"
# A twin that has been removed still counts, or the id that was printed for it would pass to the one that is left.
_ID_LENGTH = f"""CASE
    WHEN EXISTS (SELECT 1 FROM entries AS twin WHERE twin.id = entries.id AND twin.no != entries.no) THEN CASE
        WHEN EXISTS (SELECT 1 FROM entries AS twin WHERE twin.id = entries.id AND twin.no != entries.no AND twin.full_id
            BETWEEN substr(entries.full_id, 1, {BY_PLACE}) AND substr(entries.full_id, 1, {BY_PLACE}) || '~')
        THEN {BY_COPY} ELSE {BY_PLACE} END
    WHEN EXISTS (SELECT 1 FROM retired WHERE retired.id = entries.id AND key != substr(full_id, 1, {BY_PLACE}))
    THEN {BY_PLACE} ELSE {BY_TEXT} END"""
DEFAULT_PRIORITY, DEFAULT_CONFIDENCE, PINNED_STANDING = 5, 0.8, 100
# A file changed this recently can change again within one tick of the filesystem's clock, and keep its stamp.
# About a second and a half of indexing.
_QUICK_BYTES = 1_500_000
# Between transactions, so that a process which is waiting for the cache gets its turn.
_YIELD_SECONDS = 0.012
_SETTLE_NS, _COARSE_SETTLE_NS = 20_000_000, 2_000_000_000


class Outline(NamedTuple):
    name: str
    title: str = ""
    summary: str = ""
    size: int = 0
    limit: int = 0  # In tokens, for a core block.
    problems: str = ""


class Mentions(NamedTuple):
    entities: str = ""
    capitalised: str = ""  # Words that open a sentence, and so may or may not be names.
    wikilinks: str = ""
    aliases: str = ""  # The names by which a link can mean this topic.


class Document(NamedTuple):
    outline: Outline
    entries: Sequence[Entry] = ()
    mentions: Mentions = Mentions()
    retired: Collection[str] = ()  # Only for the archive: the ids that its entries had.


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def encoder_input(entry: Entry, start: int, end: int) -> str:
    """A passage under its nearest headings. The topic is left out, so that moving an entry keeps its vector."""
    return ": ".join([*(heading[:80] for heading in entry.context[-2:]), entry.text[start:end]])


def file_range(no: int) -> tuple[int, int]:
    return no << FILE_SHIFT, ((no + 1) << FILE_SHIFT) - 1


def _row(entry: Entry) -> tuple[Any, ...]:
    return entry.text, str(entry.tags), entry.topic, "\n".join(entry.headings), entry.line, entry.lead, entry.copy


def _entry(text: str, tags: str, topic: str, headings: str, line: int, lead: str, copy: int, id_length: int) -> Entry:
    above = tuple(headings.split("\n")) if headings else ()
    return Entry(text, read_tags(tags), topic, above, line, lead, copy, id_length)


@lru_cache(maxsize=256)
def _around(words: str, day: date | None) -> str:
    return " ".join([*dict.fromkeys(terms(words)), *([date_terms(day)] if day else ())])


def _standing(entry: Entry) -> float:
    """The order of entries when there is no question: pins, then priority, then confidence, then the newest."""
    tags = entry.tags
    confidence = DEFAULT_CONFIDENCE if tags.confidence is None else tags.confidence
    day = tags.as_of.toordinal() if tags.as_of else 0
    return PINNED_STANDING * tags.pinned + (tags.priority or DEFAULT_PRIORITY) + confidence * 0.9 + day * 1e-8


class Cache:
    def __init__(
        self,
        store: Store,
        name: str,
        scan: Callable[[], Iterable[tuple[str, str]]],
        parse: Callable[[str, str], Document],
    ) -> None:
        self.store, self.name, self._scan, self._parse = store, name, scan, parse
        self.database = Database(store.cache / f"{name}-{VERSION}.sqlite", _SCHEMA, store.root)

    def query(self, sql: str, *values: object) -> list[Any]:
        """Run SQL. A list or set becomes one JSON value, for `json_each`."""
        bound = [json.dumps(list(value)) if isinstance(value, list | set) else value for value in values]
        return self.database.connection.execute(sql, bound).fetchall()

    def refresh(self, question: str | None = None, most_bytes: int = _QUICK_BYTES) -> bool:
        """Catch up with the files, and say whether that is complete.

        With a question, if the new files come to over `most_bytes`, only those likeliest to answer it are taken in.
        """
        known, found = dict(self.query("SELECT path, stamp FROM files")), dict(self._scan())
        if known == found:
            return True
        changed = sorted(path for path in {*known, *found} if known.get(path) != found.get(path))
        sizes = {path: stamped_size(found[path]) for path in changed if path not in known}
        complete = question is None or sum(sizes.values()) <= most_bytes
        if not complete:
            from memctl.cache.triage import likeliest_first

            ranked = likeliest_first(self.store, list(sizes), question or "")
            before = accumulate((sizes[path] for path in ranked), initial=0)
            taken = [path for path, size in zip(ranked, before, strict=False) if size < _QUICK_BYTES // 4]
            changed, complete = [path for path in changed if path in known] + taken, len(taken) == len(ranked)
        while changed:
            # Short transactions, so that another process never waits long and a kill loses little.
            with self.database.transaction() as connection:
                counts: Counter[str] = Counter()
                deadline = time.monotonic() + 0.5
                while changed and time.monotonic() < deadline:
                    path = changed.pop()
                    self._update(path, found.get(path), counts)
                _count_terms(connection, counts)
            if changed:
                time.sleep(_YIELD_SECONDS)
        return complete

    def _update(self, path: str, stamp: str | None, counts: Counter[str]) -> None:
        stored = self.query("SELECT stamp, digest FROM files WHERE path = ?", path)
        if stored and stored[0][0] == stamp:
            return
        if stamp and stamp[0].isdigit():
            changed_at = int(stamp.partition(" ")[0])
            if 0 <= time.time_ns() - changed_at < (_SETTLE_NS if changed_at % 10**7 else _COARSE_SETTLE_NS):
                stamp = "unsettled"
        try:
            text = self.store.read(path)
        except (MemctlError, OSError) as error:
            self._put(path, stamp or "", 0, Document(Outline("", problems=f"Skipped: {explain(error)}")), counts)
            return
        if text is None:
            self._put(path, "", 0, None, counts)
        elif stored and stored[0][1] == digest(text):
            self.query("UPDATE files SET stamp = ? WHERE path = ?", stamp or "", path)
        else:
            self._put(path, stamp or "", digest(text), self._parse(path, text), counts)

    def overlay(self, texts: dict[str, str | None]) -> None:
        """Pretend that the files hold these texts. The next refresh checks them against the disk."""
        counts: Counter[str] = Counter()
        for path, text in texts.items():
            self._put(path, "", digest(text or ""), None if text is None else self._parse(path, text), counts)
        _count_terms(self.database.connection, counts)

    def _put(self, path: str, stamp: str, text_digest: int, document: Document | None, counts: Counter[str]) -> None:
        self.query("INSERT OR IGNORE INTO files (path) VALUES (?)", path)
        [(no, title)] = self.query("SELECT no, title FROM files WHERE path = ?", path)
        first, last = file_range(no)
        entries = document.entries if document else ()
        # Most changes are near the end of a file, so the entries before the first difference stay as they are.
        kept = 0
        if document and document.outline.title == title:
            old = self.query(f"SELECT {_ENTRY} FROM entries WHERE no BETWEEN ? AND ? ORDER BY no", first, last)
            while kept < min(len(old), len(entries)) and old[kept] == _row(entries[kept]):
                kept += 1
        passages = self._truncate(first, last, kept, counts)
        self.query("DELETE FROM signs WHERE no = ?", no)
        if path == ARCHIVE:
            self._set_retired(document.retired if document else ())
        if document is None:
            self.query("DELETE FROM files WHERE no = ?", no)
            self.query("DELETE FROM mentions WHERE no = ?", no)
            return
        passages += self._extend(document, first + kept, first + passages, entries[kept:], counts)
        values = (no, path, stamp, text_digest, passages, *document.outline)
        self.query(f"REPLACE INTO files VALUES ({', '.join('?' * len(values))})", *values)
        self.query("REPLACE INTO mentions VALUES (?, ?, ?, ?, ?)", no, *document.mentions)

    def _set_retired(self, keys: Collection[str]) -> None:
        self.query("DELETE FROM retired")
        self.query(f"INSERT INTO retired SELECT substr(value, 1, {BY_TEXT}), value FROM json_each(?)", sorted(keys))

    def _truncate(self, first: int, last: int, kept: int, counts: Counter[str]) -> int:
        """Drop a file's entries after the first `kept`, and count the passages that remain."""
        where, values = "no BETWEEN ? AND ? AND entry >= ?", (first, last, first + kept)
        if dropped := self.query(f"SELECT no, terms, around FROM passages WHERE {where}", *values):
            unindex = "INSERT INTO keywords (keywords, rowid, terms, around) VALUES ('delete', ?, ?, ?)"
            self.database.connection.executemany(unindex, dropped)
            counts.subtract(_distinct_terms(dropped))
            self.query(f"DELETE FROM passages WHERE {where}", *values)
        self.query("DELETE FROM entries WHERE no BETWEEN ? AND ?", first + kept, last)
        return int(self.query("SELECT count(*) FROM passages WHERE no BETWEEN ? AND ?", first, last)[0][0])

    def _extend(
        self, document: Document, entry_no: int, passage_no: int, entries: Sequence[Entry], counts: Counter[str]
    ) -> int:
        rows: list[tuple[Any, ...]] = []
        for no, entry in enumerate(entries, entry_no):
            labels = " ".join((document.outline.title, *entry.context, *entry.tags.keys, entry.tags.kind or ""))
            # A table's header says what every row is about.
            header = entry.text[:300].partition("\n")[0] if entry.text.startswith("|") else ""
            around = _around(f"{labels} {header}", entry.tags.as_of)
            for start, end in split_passages(entry.text):
                key, own = digest(encoder_input(entry, start, end)), " ".join(terms(entry.text[start:end]))
                rows.append((passage_no + len(rows), no, start, end, key, own, around))
        insert = self.database.connection.executemany
        described = []
        for no, entry in enumerate(entries, entry_no):
            full_id = entry.full_id
            words = digest(plain_words(entry.text))
            described.append((no, full_id[:BY_TEXT], full_id, words, _standing(entry), *_row(entry)))
        insert("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", described)
        insert("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        indexed = [(row[0], row[5], row[6]) for row in rows]
        insert("INSERT INTO keywords (rowid, terms, around) VALUES (?, ?, ?)", indexed)
        counts.update(_distinct_terms(indexed))
        return len(rows)

    def entries(self, where: str = "1", *values: object) -> list[Entry]:
        return list(self.numbered(where, *values).values())

    def numbered(self, where: str, *values: object) -> dict[int, Entry]:
        rows = self.query(f"SELECT no, {_ENTRY}, {_ID_LENGTH} FROM entries WHERE {where}", *values)
        return {no: _entry(*row) for no, *row in rows}

    def with_text_ids(self, ids: Iterable[str]) -> list[Entry]:
        return self.entries("id IN (SELECT value FROM json_each(?))", set(ids))

    def with_words(self, *texts: str) -> list[Entry]:
        """The entries, in any project, that have the same plain words as one of these texts."""
        words = {digest(plain_words(text)) for text in texts}
        return self.entries("words IN (SELECT value FROM json_each(?)) ORDER BY no", words)

    def sharing_words(self) -> list[Entry]:
        """The entries that have the same plain words as another."""
        return self.entries("words IN (SELECT words FROM entries GROUP BY words HAVING count(*) > 1) ORDER BY no")

    def named(self, ids: Iterable[str]) -> dict[str, Entry]:
        """The entries that these ids or keys still name, each beyond doubt."""
        wanted, found = set(ids), {}
        for entry in self.with_text_ids(id[:BY_TEXT] for id in wanted):
            for name in wanted.intersection(entry.names):
                if len(name) >= entry.id_length:
                    found[name] = entry
        return found

    def starting_with(self, prefix: str) -> list[Entry]:
        """The entries whose full id starts so."""
        where = "id BETWEEN ?1 AND ?1 || '~' AND full_id BETWEEN ?2 AND ?2 || '~' ORDER BY no"
        return self.entries(where, prefix[:BY_TEXT], prefix)

    def retired_starting_with(self, prefix: str) -> list[str]:
        sql = "SELECT key FROM retired WHERE id BETWEEN ?1 AND ?1 || '~' AND key BETWEEN ?2 AND ?2 || '~'"
        return [key for (key,) in self.query(sql, prefix[:BY_TEXT], prefix)]

    def in_file(self, path: str) -> list[Entry]:
        found = self.query("SELECT no FROM files WHERE path = ?", path)
        return self.entries("no BETWEEN ? AND ? ORDER BY no", *file_range(found[0][0])) if found else []

    def outlines(self) -> dict[int, Outline]:
        rows = self.query("""SELECT no, name, title, summary, size, "limit", problems FROM files WHERE name != ''""")
        return {no: Outline(*row) for no, *row in rows}

    def files_by_scope(self, projects: set[str]) -> tuple[set[int], set[int]]:
        """The files of these projects, and the others."""
        rows = self.query("SELECT no, name FROM files")
        inside = {no for no, name in rows if project_of(name) in projects}
        return inside, {no for no, _ in rows} - inside

    def problems(self) -> list[str]:
        rows = self.query("SELECT problems FROM files WHERE problems != '' ORDER BY path")
        return [problem for (problems,) in rows for problem in problems.split("\n")]

    def frequencies(self, wanted: Iterable[str]) -> dict[str, int]:
        """In how many passages each term occurs, for those that occur at all."""
        sql = "SELECT term, count FROM frequencies WHERE term IN (SELECT value FROM json_each(?)) AND count > 0"
        return dict(self.query(sql, set(wanted)))

    def drop_unused_vectors(self) -> None:
        self.query("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM passages)")

    def scrub(self) -> None:
        """Leave no trace of removed text in the file."""
        self.drop_unused_vectors()
        for statement in (
            "INSERT INTO keywords (keywords) VALUES ('optimize')",
            "VACUUM",
            "PRAGMA wal_checkpoint(TRUNCATE)",
        ):
            self.query(statement)

    def size(self) -> int:
        return int(self.query("SELECT total(passages) FROM files")[0][0])


def _distinct_terms(rows: Iterable[tuple[int, str, str]]) -> Iterator[str]:
    return chain.from_iterable({*own.split(), *around.split()} for _, own, around in rows)


def _count_terms(connection: sqlite3.Connection, counts: Counter[str]) -> None:
    upsert = "INSERT INTO frequencies VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
    connection.executemany(upsert, sorted(item for item in counts.items() if item[1]))
    connection.executemany("DELETE FROM frequencies WHERE term = ? AND count <= 0", [(t,) for t in -counts])
