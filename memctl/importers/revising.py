"""Makes a plan's changes to the entries that are there already."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from memctl.importers.following import Plan
from memctl.store.archive import Cause
from memctl.store.entry import Entry, topic_path
from memctl.store.topic import Topic
from memctl.writing.changes import withdraw_seeded_tests
from memctl.writing.draft import Draft


def revise(draft: Draft, plan: Plan, is_block: Callable[[str], bool]) -> list[Entry]:
    """Gives the entries that are left to add, since they could not take another's lines."""
    elsewhere = []
    for entry, new in plan.updated.items():
        if new.place == entry.place:
            draft.replace(entry, new)
        else:
            draft.replace(entry, None)
            draft.follow(entry, new)
            elsewhere.append(new)
    done = set()
    for entry, new in plan.replaced.items():
        # A block's limit is raised only for what is added to it.
        in_place = new.place == entry.place and not is_block(new.topic) and new not in done
        draft.archive(entry, Cause.SOURCE_CHANGED, "its source has changed it", new, new if in_place else None)
        if not in_place and new not in done:
            elsewhere.append(new)
        done.add(new)
    for entry in plan.archived:
        draft.archive(entry, Cause.LEFT_SOURCE, "its source no longer has it")
    if plan.replaced or plan.archived:
        withdraw_seeded_tests(draft, [*plan.replaced, *plan.archived])
    return elsewhere


def drop_emptied(draft: Draft, plan: Plan) -> None:
    """The headings and topics that have lost their last entry."""
    left = defaultdict(set)
    for entry in (*plan.updated, *plan.replaced, *plan.archived):
        left[entry.topic].add(entry.headings)
    for name, headings in left.items():
        draft.change_topic(name, partial(Topic.without_sections, emptied=headings))
        topic = draft.topic(name)
        if not topic.entries and not topic.is_block and "<!--" not in topic.text:
            draft.write(topic_path(name), None)
