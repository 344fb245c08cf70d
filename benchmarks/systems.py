"""What memctl is measured against: two baselines, and the peers that a script installs."""

import re
import sqlite3
import subprocess
import time

import numpy as np

from memctl.text.terms import terms


class BM25:
    """Stemmed, without stop words."""

    def __init__(self, texts):
        self.texts, self.index = texts, sqlite3.connect(":memory:")
        self.index.execute("""CREATE VIRTUAL TABLE t USING fts5 (terms, tokenize="ascii tokenchars '+#'")""")
        self.index.executemany(
            "INSERT INTO t (rowid, terms) VALUES (?, ?)", enumerate(" ".join(terms(t)) for t in texts)
        )

    def search(self, query, limit):
        match = " OR ".join(f'"{term}"' for term in terms(query)) or '""'
        found = self.index.execute("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT ?", (match, limit))
        return [self.texts[at] for (at,) in found]


class EncoderAlone:
    def __init__(self, texts, encoder):
        self.texts, self.encoder = texts, encoder
        self.vectors = np.array([encoder.encode(text).sentence for text in texts])

    def search(self, query, limit):
        return [self.texts[at] for at in np.argsort(-(self.vectors @ self.encoder.encode(query).sentence))[:limit]]


class Peers:
    """`script DIR NOTES` indexes a folder of markdown, and leaves one DIR/NAME-search command for each peer."""

    def __init__(self, script, folder):
        self.script, self.folder = script, folder

    def index(self, notes):
        """Index the notes in every peer, and give the seconds that took."""
        start = time.perf_counter()
        subprocess.run(["bash", self.script, self.folder, notes], check=True, capture_output=True)
        return time.perf_counter() - start

    @property
    def commands(self):
        return {path.name.removesuffix("-search"): str(path) for path in sorted(self.folder.glob("*-search"))}

    def search(self, name, query):
        """The peer's output, or "" if it names no file."""
        output = subprocess.run([self.commands[name], query], capture_output=True, text=True, check=True).stdout
        return output if re.search(r"\.md\b", output) else ""
