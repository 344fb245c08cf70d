"""Searchable copies of the files. The schema and every SQL statement are here, behind named queries."""
