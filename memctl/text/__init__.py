"""Text by itself: its terms, passages, dates in words and token counts."""
