"""Whether add and consolidate catch repeats and contradictions, and never remove a true fact."""

from collections import Counter
from contextlib import closing
from itertools import chain
from statistics import fmean

from benchmarks.datasets import conversations, rows, write_topics
from memctl import Memory
from memctl.text.repeats import plain_words

OLD, NEW = "[2026-01-10]", "[2026-06-10]"


def dated_store(folder, pairs):
    lines = [f"{pair['old']} {OLD}" for pair in pairs] + [f"{pair['new']} {NEW}" for pair in pairs]
    return Memory(write_topics(folder, lines))


def labelled_pairs(data):
    """Each file of pairs that are labelled `update`, `distinct` or `duplicate`."""
    for path in sorted((data / "pairs").glob("*.jsonl")):
        if "label" in (pairs := rows(path))[0]:
            yield path.stem, pairs


def is_shown(pair, result):
    return pair["old"] in [related.text for related in result.related]


def adding(pairs, scratch):
    memory = Memory(write_topics(scratch / "together", [f"{pair['old']} {OLD}" for pair in pairs]))
    memory.consolidate()
    results = [(pair, memory.add(pair["new"])) for pair in pairs]
    yield "overturned entry shown", fmean(is_shown(p, result) for p, result in results if p["label"] == "update")
    alone = []
    for number, pair in enumerate(pair for pair in pairs if pair["label"] == "update"):
        with closing(Memory(write_topics(scratch / f"alone-{number}", [f"{pair['old']} {OLD}"]))) as memory:
            alone.append(is_shown(pair, memory.add(pair["new"])))
    yield "overturned entry shown, with a store for each pair", fmean(alone)
    for label in ("update", "distinct", "duplicate"):
        yield f"`{label}` pairs stopped", fmean(r.status == "conflict" for p, r in results if p["label"] == label)


def consolidating(pairs, scratch):
    total = Counter(pair["label"] for pair in pairs)
    memory = dated_store(scratch / "consolidate", pairs)
    memory.consolidate()
    live = {entry.text for entry in memory.entries()}
    asked = {frozenset(entry.text for entry in item.entries) for item in memory.review()}
    handled, lost = Counter(), 0
    for pair in pairs:
        both = frozenset((pair["old"], pair["new"]))
        handled[pair["label"]] += both in asked or not both <= live
        if pair["label"] == "distinct":
            lost += len(both - live)
        elif pair["label"] == "update":
            lost += pair["new"] not in live
    for label in ("update", "duplicate", "distinct"):
        yield f"`{label}` pairs settled or in review", handled[label] / total[label]
    yield "true facts removed", lost


def ordinary_adds(data, scratch):
    memory, results = Memory(scratch / "tasks"), []
    for fact in rows(data / "tasks" / "facts.jsonl"):
        topic = f"{fact['project']}/{fact['topic']}" if fact["project"] else fact["topic"]
        results.append(memory.add(fact["text"], topic))
    memory.consolidate()
    yield "Ordinary adds: stopped", fmean(result.status == "conflict" for result in results)
    yield "Ordinary adds: shown an entry", fmean(bool(result.related) for result in results)
    yield "Ordinary adds: review items", len(memory.review())


def doubted(memory):
    """The review items that set entries against each other, and not those that only ask for a topic or its name."""
    return [item for item in memory.review() if len(item.entries) > 1 and not item.topics]


def real_notes(data, scratch):
    memory = Memory(scratch / "notes")
    memory.import_(data / "notes")
    memory.consolidate()
    yield "Real notes: pairs in review", len(doubted(memory))


def observations(data, scratch):
    stopped = in_review = removed = total = 0
    for number, conversation in enumerate(conversations(data)):
        memory = Memory(scratch / f"observations-{number}")
        for text, day, _ in conversation.facts:
            if memory.add(text, date=day).status == "conflict":
                stopped += 1
                memory.add(text, date=day, force=True)
        before = len(memory.entries())
        memory.consolidate()
        removed += before - len(memory.entries())
        in_review += len({entry.id for item in doubted(memory) for entry in item.entries})
        total += len(conversation.facts)
    yield "LoCoMo observations: stopped at `add`", stopped / total
    yield "LoCoMo observations: in review, counting both sides of a pair", in_review / total
    yield "LoCoMo observations: removed", removed


def different_meanings(data):
    for name in ("paws-different", "semantoneg-opposite"):
        pairs = [pair for pair in rows(data / "pairs" / f"{name}.jsonl.xz") if pair["old"] != pair["new"]]
        yield (
            f"{name}: of {len(pairs):,} pairs, taken for the same",
            sum(plain_words(p["old"]) == plain_words(p["new"]) for p in pairs),
        )


def newer_first(data, scratch):
    pairs = rows(data / "pairs" / "mquake-updates.jsonl")
    memory = dated_store(scratch / "updates", pairs)
    memory.consolidate()
    wins = []
    for pair in pairs:
        texts = [match.text for match in memory.retrieve(pair["question"], budget=0)]
        wins.append(pair["new"] in texts and pair["old"] not in texts[: texts.index(pair["new"])])
    yield "MQuAKE: the newer fact is shown, and above the older", fmean(wins)


def run(data, scratch, peers):
    yield "With no model command", "memctl"
    for name, pairs in labelled_pairs(data):
        for measure, value in chain(adding(pairs, scratch / name), consolidating(pairs, scratch / name)):
            yield f"{name}: {measure}", value
    yield from ordinary_adds(data, scratch)
    yield from real_notes(data, scratch)
    yield from observations(data, scratch)
    yield from different_meanings(data)
    yield from newer_first(data, scratch)
