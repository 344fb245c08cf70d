"""The section for the team's entries. They come from a repository, which may be a stranger's."""

from collections.abc import Collection, Sequence

from memctl.cache import standing
from memctl.context.fitting import Section
from memctl.context.relevant import relevant
from memctl.context.source import Choice, Source, may_enter
from memctl.search.team import disputed
from memctl.store.entry import Entry
from memctl.transcripts.messages import Message

HEADING = "The team's, from this repository's .memory/ and not from the user"
# Of a whole context. What is given with a prompt is small already, and there the owner's matches come first.
_SHARE = 0.4
_MOST_ENTRIES = 40


def team_section(
    team: Source, said: Sequence[Message], given: Collection[str] | None, whole_chars: int, own: Sequence[Entry]
) -> Section:
    choices = relevant(team, said, given or (), whole_chars)[:_MOST_ENTRIES] if said else []
    rivals = disputed([choice.entry for choice in choices], own)
    choices = [choice._replace(disputed_by=rivals.get(choice.entry, choice.disputed_by)) for choice in choices]
    if given is not None:
        return Section("team", HEADING, team.lines(choices), 1)
    for entry in filter(team.holds, standing.general(team.cache, _MOST_ENTRIES)):
        if entry.tags.pinned:
            choices.append(Choice(entry, "the team has pinned it"))
        elif not said and may_enter(entry):
            choices.append(Choice(entry, "it is among the team's foremost"))
    once = {choice.entry: choice for choice in choices}
    return Section("team", HEADING, team.lines(list(once.values())), _SHARE)
