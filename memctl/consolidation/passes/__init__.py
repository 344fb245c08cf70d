"""The passes. Each is a function of a `Survey` that proposes changes, and touches no cache, disk or clock.

To add one, write it in this package and put it in `PASSES`.
"""

from collections.abc import Callable, Iterable

from memctl.consolidation.changes import Proposal
from memctl.consolidation.passes.asking import ask
from memctl.consolidation.passes.entries import by_calendar, follow_renames, merge_repeats, supersede
from memctl.consolidation.passes.regrouping import regroup
from memctl.consolidation.passes.splitting import split_large
from memctl.consolidation.passes.topics import join_spellings, link
from memctl.consolidation.survey import Survey

Pass = Callable[[Survey], Iterable[Proposal]]

# When one changes a topic, they start again from the first, on a new survey.
PASSES: tuple[Pass, ...] = (
    merge_repeats,
    by_calendar,
    supersede,
    follow_renames,
    regroup,
    ask,  # Before a split, so that a question records the order in which its entries stood.
    split_large,
    join_spellings,
    link,
)
