"""The section for the team's entries. They come from a repository, which may be a stranger's."""

from collections.abc import Sequence

from memctl.cache import standing
from memctl.context.fitting import Section
from memctl.context.source import Choice, Source, may_enter
from memctl.search.team import disputed

HEADING = "The team's, from this repository's .memory/ and not from the user"
# Of a whole context. What is given with a prompt is small already, and there the owner's matches come first.
_SHARE = 0.4
_MOST_ENTRIES = 30


def with_a_prompt(team: Source, relevant: Sequence[Choice]) -> Section:
    return Section("team", HEADING, team.lines(relevant[:_MOST_ENTRIES]), 1)


def in_a_whole_context(team: Source, relevant: Sequence[Choice], own: Sequence[Section], is_start: bool) -> Section:
    """It also has the team's pins, and at the start its foremost entries."""
    choices = list(relevant[:_MOST_ENTRIES])
    for entry in filter(team.holds, standing.general(team.cache, _MOST_ENTRIES)):
        if entry.tags.pinned:
            choices.append(Choice(entry, "the team has pinned it"))
        elif is_start and may_enter(entry):
            choices.append(Choice(entry, "it is among the team's foremost"))
    once = {choice.entry: choice for choice in choices}
    owners = [line.entry for section in own for line in section.lines[:_MOST_ENTRIES] if line.entry]
    for entry, rival in disputed(list(once), owners).items():
        once[entry] = once[entry]._replace(disputed_by=rival)
    return Section("team", HEADING, team.lines(list(once.values())), _SHARE)
