"""How two entries relate."""
