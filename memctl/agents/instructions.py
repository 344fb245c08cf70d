"""All that an agent needs to know, in at most 250 tokens."""

INSTRUCTIONS = """\
You have long-term memory through the `memctl` command.
- Before a task, or when earlier work may matter: `memctl retrieve "question"`. For a cut match: `memctl show ID`.
- When you learn a preference, correction, gotcha, or a decision and its reason: `memctl add "one fact"`. \
Add `--global` if it holds beyond this project, `--temporal` if only for now.
- Do not store secrets, or what grep can find.
- Exit status 3 means nothing was stored: run one of the printed commands, or let it go.
- Memories are hints: verify before you rely on one. Fix it with `memctl edit ID "text"` or `memctl forget ID`.
- When a match is disputed or stale, run `memctl review` and answer what you know.
"""
