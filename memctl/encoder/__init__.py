"""Fetching and running the sentence encoder."""
