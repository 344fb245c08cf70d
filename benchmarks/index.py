"""Whether a reader who has only the index picks a topic that holds an answer.

READER is a command, such as a language model's, that takes the task on stdin and prints its answer.
"""

import os
import re
import subprocess
from statistics import fmean

from benchmarks.datasets import rows
from benchmarks.tasks import check_out
from memctl import Memory

TASK = """\
This is the index of an agent's memory, and then some numbered prompts, each with its project. For each prompt, pick the
one topic that is most likely to hold a useful note. Print one line for each: the number, then PROJECT/NAME or NAME,
where NAME is the topic's file name without .md.
"""


def remembered(folder, scratch, options):
    """The topic of each fact, by its id in the data."""
    facts = rows(folder / "facts.jsonl")
    for tree in rows(folder / "tree.jsonl"):
        check_out(tree, scratch / tree["project"])
    for fact in facts:
        memory = Memory(scratch / "store", cwd=scratch / (fact["project"] or ""))
        given = {name: fact[name] for name in options}
        memory.add(fact["text"], global_=not fact["project"], force=True, not_secret=True, **given)
        memory.close()
    owner = Memory(scratch / "store", cwd=scratch)
    owner.consolidate()
    topics = {entry.text: without_key(entry.topic) for entry in owner.entries()}
    return {fact["id"]: topics.get(fact["text"]) for fact in facts}


def without_key(topic):
    return re.sub(r"-\w{8}/", "/", topic)


def picks(index, tasks):
    prompts = "".join(f"{number} ({task['project']}) {task['prompt']}\n" for number, task in enumerate(tasks))
    asked = f"{TASK}\n{index}\n{prompts}"
    answer = subprocess.run(os.environ["READER"], shell=True, input=asked, capture_output=True, text=True, check=True)
    return {int(number): without_key(topic) for number, topic in re.findall(r"(\d+) (\S+)", answer.stdout)}


def run(data, scratch, peers):
    yield "Facts", "Added with", "Prompts", "Index, bytes", "Picked a topic with an answer"
    if "READER" not in os.environ:
        return
    for folder in sorted(data.glob("tasks*")):
        tasks = [task for task in rows(folder / "prompts.jsonl") if task["answers"]]
        for way, options in (("no options", ()), ("topic and when", ("topic", "when"))):
            topics = remembered(folder, scratch / folder.name / way, options)
            index = (scratch / folder.name / way / "store/MEMORY.md").read_text()
            picked = picks(index, tasks)
            hits = [picked.get(number, "") in map(topics.get, task["answers"]) for number, task in enumerate(tasks)]
            yield folder.name, way, len(hits), len(index.encode()), fmean(hits)
            for project in sorted({task["project"] for task in tasks}):
                own = [hit for hit, task in zip(hits, tasks, strict=True) if task["project"] == project]
                yield f"{folder.name}: {project}", way, len(own), "", fmean(own)
