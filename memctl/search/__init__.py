"""Finding entries: the cache, keyword and vector signals, ranking and the token budget."""
