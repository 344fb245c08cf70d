"""Three-way merging by entry."""
