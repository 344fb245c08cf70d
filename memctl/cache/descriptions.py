"""The vectors of a few fixed texts, kept so that each command need not encode them again."""

from collections.abc import Sequence

import numpy as np

from memctl.cache.cache import Cache
from memctl.cache.documents import digest
from memctl.encoder.model import Encoder, Floats


def vectors_of(cache: Cache, encoder: Encoder, texts: Sequence[str]) -> Floats:
    key = f"vectors {digest(repr((encoder.name, *texts)))}"
    for (stored,) in cache.database.query("SELECT value FROM notes WHERE key = ?", key):
        return np.frombuffer(stored, np.float32).reshape(len(texts), -1)
    vectors = np.array([encoder.encode(text).sentence for text in texts], np.float32)
    with cache.database.transaction():
        cache.database.query("REPLACE INTO notes VALUES (?, ?)", key, vectors.tobytes())
    return vectors
