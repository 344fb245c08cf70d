"""Layer 2: redacted conversations and their summaries, outside git."""
