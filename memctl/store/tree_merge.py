"""Merges whole stores. Beyond merging each file, it follows entries that one side moved to another topic."""

from collections import defaultdict
from collections.abc import Mapping

from memctl.store.entry import Entry, is_topic_path, topic_name
from memctl.store.merge import in_several_places, merge_file, merge_tags, new_copies
from memctl.store.topic import Topic, new_topic

# Text by path. A path that is missing is a file that does not exist.
Tree = Mapping[str, str]


def entries_by_id(tree: Tree) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for path in sorted(filter(is_topic_path, tree)):
        for entry in Topic(topic_name(path), tree[path]).entries:
            found[entry.text_id].append(entry)
    return dict(found)


def merge_trees(base: Tree, ours: Tree, theirs: Tree) -> dict[str, str]:
    paths = {*base, *ours, *theirs}
    merged = {path: merge_file(path, *(tree.get(path, "") for tree in (base, ours, theirs))) for path in paths}
    was, mine, other, now = map(entries_by_id, (base, ours, theirs, merged))
    changes: dict[str, dict[int, Entry | None]] = defaultdict(dict)
    missing = defaultdict(list)
    for id in {*mine, *other}:
        copies = now.get(id, [])
        wanted: list[Entry]
        if id in was and (id not in mine or id not in other):
            added = {entry.context for entry in new_copies(was[id], mine.get(id) or other[id])}
            wanted = [entry for entry in copies if entry.context in added]
        elif (
            in_several_places(was.get(id, []))
            and len({entry.topic for entry in (*was[id], *mine[id], *other[id])}) == 1
        ):
            wanted = copies  # The file's own merge has settled each.
        elif len(mine.get(id, ())) == len(other.get(id, ())) == 1:
            wanted = _one_copy(was.get(id, []), mine[id][0], other[id][0], copies)
        else:
            wanted = copies or (mine.get(id) or other[id])[:1]
        places = {(entry.topic, entry.line): entry for entry in wanted}
        for copy in copies:
            if (kept := places.get((copy.topic, copy.line))) != copy:
                changes[copy.path][copy.line] = kept
        if not copies:
            for entry in wanted:
                missing[entry.path].append(entry)
    for path in {*changes, *missing}:
        topic = Topic(topic_name(path), merged[path]) if merged[path] else new_topic(topic_name(path))
        merged[path] = topic.replaced(changes[path]).appended(missing[path]).text
    for path in paths:
        deleted = path not in ours or path not in theirs
        empty = not Topic("", merged[path]).entries if deleted and is_topic_path(path) else not merged[path]
        if deleted and empty and path in base:
            del merged[path]
        elif deleted and path in base and is_topic_path(path) and not Topic("", merged[path]).title:
            # The other side's new entries keep the file, whose title went with the deletion.
            merged[path] = new_topic(topic_name(path), Topic("", base[path]).title).text + merged[path].lstrip("\n")
    return merged


def _one_copy(was: list[Entry], mine: Entry, other: Entry, copies: list[Entry]) -> list[Entry]:
    """An entry that each side has once, perhaps in different topics."""
    if not was and mine.headings != other.headings:
        return copies
    tags = merge_tags(was[0].tags, mine.tags, other.tags) if was else (copies or [mine])[0].tags
    return [(copies or [mine])[0]._replace(tags=tags)]
