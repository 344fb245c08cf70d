"""Runs the passes over a draft until they have nothing more to propose."""

from collections.abc import Sequence

from memctl.consolidation.applying import apply
from memctl.consolidation.changes import Action, Change
from memctl.consolidation.limits import Limits
from memctl.consolidation.passes import PASSES, Pass
from memctl.consolidation.questions import Item
from memctl.consolidation.review import still_open
from memctl.consolidation.survey import take_survey
from memctl.store.records import REVIEW
from memctl.writing.draft import Draft

# One pass can open the way for another. They repeat, so that a second run finds nothing to do.
_MAX_ROUNDS = 40


def tidy(draft: Draft, limits: Limits, passes: Sequence[Pass] = PASSES) -> list[Change]:
    changes: list[Change] = []
    asked = set(map(_question, _open(draft)))
    for _ in range(_MAX_ROUNDS):
        survey = take_survey(draft, limits)
        for one_pass in passes:
            changes += apply(draft, list(survey.limits.allowed(one_pass(survey))))
            if draft.preview():
                break
        else:
            break
    new = [item for item in _open(draft) if _question(item) not in asked]
    return changes + [Change(Action.TO_REVIEW, item.reason, entries=item.entries) for item in new]


def _open(draft: Draft) -> list[Item]:
    return still_open(draft, sorted(draft.records(REVIEW)))


def _question(item: Item) -> object:
    """Unlike its id, this stays the same when its entries move."""
    return item.topics or frozenset(entry.text_id for entry in item.entries)
