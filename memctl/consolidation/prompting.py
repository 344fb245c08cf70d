"""The open questions that a session starts with, so that the store is kept up without its owner."""

from itertools import islice

from memctl.cache.caches import Caches
from memctl.consolidation.questions import Answer, Item
from memctl.consolidation.queue import open_items, within
from memctl.processes import own_command
from memctl.store.entry import bare_name, one_line

_QUESTIONS, _ENTRIES, _CHARS = 3, 2, 140
_WITH_OPTION = {Answer.REWRITE: "--text TEXT", Answer.FILE: "--topic NAME", Answer.RENAME: "--topic NAME"}


def first_questions(caches: Caches, scope: set[str]) -> list[str]:
    """Each with the command that answers it."""
    return [_question(item) for item in islice(within(open_items(caches), scope), _QUESTIONS)]


def _question(item: Item) -> str:
    rows = [one_line(f"{item.to_json()['kind']}: {item.reason}", _CHARS)]
    if item.topics:
        rows.append(one_line(f"Topics: {', '.join(map(bare_name, item.topics))}", _CHARS))
    for entry in item.entries[-_ENTRIES:]:
        rows.append(f"{entry.id} {entry.tags.as_of or 'undated'} {one_line(entry.text, _CHARS)}")
    if len(item.entries) > _ENTRIES:
        rows.append(f"and {len(item.entries) - _ENTRIES} more, which `review` lists")
    verdicts = [f"{verdict} {_WITH_OPTION.get(verdict, '')}".strip() for verdict in item.verdicts]
    rows.append(f"`{own_command()} review {item.id} VERDICT`, with {' | '.join(verdicts)}")
    return "\n ".join(rows) + "\n"
