"""The files and their git history: entries, topics, the index, locking and merging."""
