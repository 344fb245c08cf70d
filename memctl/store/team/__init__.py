"""The team's memory: topic files in a checkout's `.memory/`. The checkout may be a stranger's."""
