"""Tidying a store: passes propose changes with reasons, and one place applies them."""
