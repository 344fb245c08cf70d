"""Puts questions to the model command, and trusts nothing that comes back."""
