"""Moves entries from one topic to another."""

from memctl.store.entry import topic_path
from memctl.store.names import slug
from memctl.store.topic import Topic, new_topic
from memctl.text.terms import terms
from memctl.writing.draft import Draft

# In the title of a topic that was split off, between the old title and the theme.
THEME = " · "


def can_be_joined(topic: Topic) -> bool:
    """Frontmatter and comments have no place in another file."""
    return not topic.header.length and "<!--" not in topic.text


def same_name(first: str, second: str) -> bool:
    return [terms(word) or word for word in slug(first).split("-")] == [terms(w) or w for w in slug(second).split("-")]


def join_topics(draft: Draft, source: str, target: str) -> None:
    topic = draft.topic(source)
    # The old name goes along as a heading, since it may be what an entry is about.
    title = (topic.title or new_topic(source).title).partition(THEME)[0]
    shared = same_name(source, target) or title == draft.topic(target).title.partition(THEME)[0]
    above = () if shared else (title,)
    for entry in topic.entries:
        moved = entry.moved(target, *above)
        draft.append(moved)
        draft.follow(entry, moved)
    draft.write(topic_path(source), None)
