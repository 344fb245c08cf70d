"""Whether add and consolidate catch repeats and contradictions, and never remove a true fact."""

from collections import Counter
from statistics import mean

from benchmarks.datasets import conversations, rows, write_topics
from memctl import Memory
from memctl.search.wording import same_statement

OLD, NEW = "[2026-01-10]", "[2026-06-10]"


def dated_store(folder, pairs):
    lines = [f"{pair['old']} {OLD}" for pair in pairs] + [f"{pair['new']} {NEW}" for pair in pairs]
    return Memory(write_topics(folder, lines))


def developer_facts(data, scratch):
    pairs = rows(data / "pairs" / "developer-facts.jsonl")
    total = Counter(pair["label"] for pair in pairs)
    memory = Memory(write_topics(scratch / "add", [f"{pair['old']} {OLD}" for pair in pairs]))
    memory.consolidate()
    stopped = Counter(pair["label"] for pair in pairs if memory.add(pair["new"]).status == "conflict")
    for label in ("update", "distinct", "duplicate"):
        yield f"Developer facts: `{label}` pairs stopped at `add`", stopped[label] / total[label]
    memory = dated_store(scratch / "consolidate", pairs)
    memory.consolidate()
    live = {entry.text for entry in memory.entries()}
    asked = {frozenset(entry.text for entry in item.entries) for item in memory.review()}
    handled, lost = Counter(), Counter()
    for pair in pairs:
        both = frozenset((pair["old"], pair["new"]))
        handled[pair["label"]] += both in asked or not both <= live
        lost[pair["label"]] += len(both - live) if pair["label"] == "distinct" else pair["new"] not in live
    yield "Developer facts: updates resolved or in review", handled["update"] / total["update"]
    yield "Developer facts: duplicates merged or in review", handled["duplicate"] / total["duplicate"]
    yield "Developer facts: `distinct` entries removed", lost["distinct"]
    yield "Developer facts: newer side of an update removed", lost["update"]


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
        in_review += len({entry.id for item in memory.review() for entry in item.entries})
        total += len(conversation.facts)
    yield "LoCoMo observations: stopped at `add`", stopped / total
    yield "LoCoMo observations: in review, counting both sides of a pair", in_review / total
    yield "LoCoMo observations: removed", removed


def different_meanings(data):
    for name in ("paws-different", "semantoneg-opposite"):
        pairs = [pair for pair in rows(data / "pairs" / f"{name}.jsonl.xz") if pair["old"] != pair["new"]]
        yield (
            f"{name}: of {len(pairs):,} pairs, taken for the same",
            sum(same_statement(p["old"], p["new"]) for p in pairs),
        )


def newer_first(data, scratch):
    pairs = rows(data / "pairs" / "mquake-updates.jsonl")
    memory = dated_store(scratch / "updates", pairs)
    memory.consolidate()
    wins = []
    for pair in pairs:
        texts = [match.text for match in memory.retrieve(pair["question"], budget=0)]
        wins.append(pair["new"] in texts and pair["old"] not in texts[: texts.index(pair["new"])])
    yield "MQuAKE: the newer fact is shown, and above the older", mean(wins)


def run(data, scratch, peers):
    yield "With no model command", "memctl"
    yield from developer_facts(data, scratch)
    yield from observations(data, scratch)
    yield from different_meanings(data)
    yield from newer_first(data, scratch)
