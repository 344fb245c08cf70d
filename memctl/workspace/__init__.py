"""A store opened for one caller."""
