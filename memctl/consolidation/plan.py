"""Runs the passes over a draft until they have nothing more to propose."""

from collections.abc import Sequence

from memctl.consolidation.applying import apply
from memctl.consolidation.changes import Change
from memctl.consolidation.limits import Limits
from memctl.consolidation.passes import PASSES, Pass
from memctl.consolidation.survey import take_survey
from memctl.writing.draft import Draft

# One pass can open the way for another. They repeat, so that a second run finds nothing to do.
_MAX_ROUNDS = 40


def tidy(draft: Draft, limits: Limits, passes: Sequence[Pass] = PASSES) -> list[Change]:
    changes: list[Change] = []
    for _ in range(_MAX_ROUNDS):
        survey = take_survey(draft, limits)
        for one_pass in passes:
            changes += apply(draft, list(survey.limits.allowed(one_pass(survey))))
            if draft.preview():
                break
        else:
            break
    return changes
