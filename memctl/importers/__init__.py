"""Bringing memories in. Each reader turns one format into entries, and one path files them all."""
