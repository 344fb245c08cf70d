"""Moves a project's topics from one folder into another, with everything that points at them."""

from memctl.errors import MemctlError
from memctl.store.archive import archived_entries
from memctl.store.entry import project_of, topic_name, topic_path
from memctl.store.layout import ARCHIVE, TESTS
from memctl.store.merge.one_file import merge_file
from memctl.store.records import LINKS
from memctl.store.tests_file import parse_tests, with_topics_renamed
from memctl.store.topic import read_topic
from memctl.writing.draft import Draft


def fold(draft: Draft, homes: dict[str, str]) -> int:
    """Empty each folder into its home, and count the entries that moved."""

    def renamed(topic: str) -> str:
        folder = project_of(topic)
        return homes[folder] + topic.removeprefix(folder) if folder in homes else topic

    moved = 0
    for found in draft.caches.topics.outlines():
        if renamed(found.name) != found.name:
            moved += _move_topic(draft, found.name, renamed(found.name))
    if text := draft.read(ARCHIVE):
        records = [entry for entry in archived_entries(text) if entry.project in homes]
        refiled = {entry.line: entry._replace(headings=()).retagged(topic=renamed(entry.topic)) for entry in records}
        draft.write(ARCHIVE, read_topic("archive", text).replaced({**refiled}).text)
    links = {tuple(sorted(map(renamed, link))) for link in draft.records(LINKS)}
    draft.set_records(LINKS, {link for link in links if link[0] != link[1]})
    _rename_in_tests(draft, homes)
    return moved


def _move_topic(draft: Draft, name: str, new_name: str) -> int:
    source, path = draft.topic(name), topic_path(new_name)
    target = read_topic(new_name, draft.read(path) or "")
    # As if two machines had each started the file, which keeps headings, lead-ins and comments.
    merged = read_topic(new_name, merge_file(path, "", target.text, source.text))
    if source.is_block and target.is_block:
        merged = merged.with_header({"limit": source.limit + target.limit})
    draft.write(path, merged.text)
    draft.write(topic_path(name), None)
    for entry in source.entries:
        draft.follow(entry, entry._replace(topic=new_name))
    return len(source.entries)


def _rename_in_tests(draft: Draft, homes: dict[str, str]) -> None:
    text = draft.read(TESTS) or ""
    try:
        tests = parse_tests(text)
    except MemctlError:
        return  # `doctor` reports the file, and it must not block the move.
    renames = {}
    for test in tests:
        for topic in test.topics:
            if (folder := project_of(topic_name(topic))) in homes:
                renames[test.query, topic] = topic.replace(folder, homes[folder], 1)
    if renames:
        draft.write(TESTS, with_topics_renamed(text, renames))
