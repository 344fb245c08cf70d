"""Moves a project's topics from one folder into another."""

from memctl.store.archive import archived_entries
from memctl.store.entry import project_of
from memctl.store.layout import ARCHIVE
from memctl.writing.draft import Draft
from memctl.writing.following import refile_in_archive
from memctl.writing.refiling import move_topics


def fold(draft: Draft, homes: dict[str, str]) -> int:
    """Empty each folder into its home, and count the entries that moved."""

    def renames(topics: list[str]) -> dict[str, str]:
        leaving = [(topic, folder) for topic in topics if homes.get(folder := project_of(topic), folder) != folder]
        return {topic: homes[folder] + topic.removeprefix(folder) for topic, folder in leaving}

    moved = move_topics(draft, renames(draft.caches.topics.names()))
    only_archived = renames([record.topic for record in archived_entries(draft.read(ARCHIVE) or "")])
    refile_in_archive(draft, {topic: (home, ()) for topic, home in only_archived.items()})
    return len(moved)
