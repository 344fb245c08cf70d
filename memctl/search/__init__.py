"""From a question to its results: signals, relevance and ranking."""
