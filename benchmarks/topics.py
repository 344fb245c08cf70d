"""How well facts are filed when nobody names their topics."""

import os
from collections import Counter
from itertools import combinations
from unittest.mock import patch

from benchmarks.datasets import rows
from benchmarks.tasks import check_out
from memctl import Memory


def filed(folder, scratch, consolidate_every):
    """Each fact, with the topic that it ends up in."""
    facts = rows(folder / "facts.jsonl")
    for tree in rows(folder / "tree.jsonl"):
        check_out(tree, scratch / tree["project"])
    owner = Memory(scratch / "store", cwd=scratch)
    for number, fact in enumerate(facts, 1):
        memory = Memory(scratch / "store", cwd=scratch / (fact["project"] or ""))
        memory.add(fact["text"], global_=not fact["project"], force=True, not_secret=True)
        memory.close()
        if number % consolidate_every == 0:
            owner.consolidate()
    owner.consolidate()
    topics = {entry.text: entry.topic for entry in owner.entries()}
    return [(fact, topics[fact["text"]]) for fact in facts]


def figures(found):
    sizes = Counter(topic for _, topic in found)
    together = labelled = both = 0
    for (a, a_topic), (b, b_topic) in combinations(found, 2):
        has_one_label = (a["project"], a["topic"]) == (b["project"], b["topic"])
        together += a_topic == b_topic
        labelled += has_one_label
        both += has_one_label and a_topic == b_topic
    waiting = sum(size for topic, size in sizes.items() if topic.endswith("inbox"))
    return len(sizes), Counter(sizes.values())[1] / len(sizes), waiting / len(found), 2 * both / (together + labelled)


def run(data, scratch, peers):
    yield "Facts", "Filed", "Topics", "With one entry", "In the inbox", "Pair agreement (F)"
    ways = {
        "consolidated at the end": ({}, 10**9),
        "consolidated every 11 adds": ({}, 11),
        "keywords only": ({"MEMCTL_MODEL": "none"}, 10**9),
    }
    for folder in sorted(data.glob("tasks*")):
        for way, (settings, every) in ways.items():
            with patch.dict(os.environ, settings):
                found = filed(folder, scratch / folder.name / way, every)
            yield folder.name, way, *figures(found)
            for project in sorted({fact["project"] for fact, _ in found} - {None}):
                yield f"{folder.name}: {project}", way, *figures([row for row in found if row[0]["project"] == project])
