"""The memory that an agent gets before a model call."""
