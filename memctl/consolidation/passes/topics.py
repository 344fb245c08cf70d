"""The passes that join and link topics."""

from collections.abc import Iterator

from memctl.consolidation.alike import is_one_name
from memctl.consolidation.changes import Action, Join, Relink
from memctl.consolidation.links import propose_links
from memctl.consolidation.survey import Survey


def join_spellings(survey: Survey) -> list[Join]:
    return [join for join in survey.alike if is_one_name(join.source, join.target)]


def link(survey: Survey) -> Iterator[Relink]:
    mentions = {name: found for name, found in survey.mentions.items() if survey.limits.may_touch(name)}
    wanted = propose_links(mentions, survey.wikilinks)
    for gone in sorted({link[:2] for link in survey.links} - wanted.keys()):
        yield Relink(Action.UNLINKED, gone)
    for pair, reason in sorted(wanted.items()):
        if (*pair, reason) not in survey.links:
            yield Relink(Action.LINKED, pair, reason)
