"""The section for the team's entries. They come from a repository, which may be a stranger's."""

from collections.abc import Sequence

from memctl.cache import standing
from memctl.context.fitting import Section
from memctl.context.source import Choice, Source, may_enter

HEADING = "The team's, from this repository's .memory/ and not from the user"
# Of a whole context. What is given with a prompt is small already, and there the owner's matches come first.
_SHARE = 0.4
_MOST_ENTRIES = 30


def team_section(team: Source, relevant: Sequence[Choice], is_whole: bool, is_start: bool) -> Section:
    """A whole context also has the team's pins, and if nothing has been said, its foremost entries."""
    choices = list(relevant[:_MOST_ENTRIES])
    if not is_whole:
        return Section("team", HEADING, team.lines(choices), 1)
    for entry in filter(team.holds, standing.general(team.cache, _MOST_ENTRIES)):
        if entry.tags.pinned:
            choices.append(Choice(entry, "the team has pinned it"))
        elif is_start and may_enter(entry):
            choices.append(Choice(entry, "it is among the team's foremost"))
    once = {choice.entry: choice for choice in choices}
    return Section("team", HEADING, team.lines(list(once.values())), _SHARE)
