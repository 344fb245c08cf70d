"""The one write path, and the checks that come before a write."""
