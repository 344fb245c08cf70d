"""Looking after a store as a whole: sync and purge."""
