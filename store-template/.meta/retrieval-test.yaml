# Questions that this store must keep answering. `memctl test` runs them, and
# `memctl consolidate` makes no change that breaks one. For example:
#
#   - query: which database do I prefer?
#     expected_topics: [workspace]
#     expected_keywords: [PostgreSQL]
tests:
