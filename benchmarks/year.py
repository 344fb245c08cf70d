"""A year of adds, updates, moves, purges and nightly consolidations, beside the same facts never consolidated."""

import random
import subprocess
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import product
from statistics import mean

import time_machine

from benchmarks.datasets import conversations, rows
from memctl import Memory

START = date(2025, 1, 1)
TWIN_DAYS, MOVE_DAYS, PURGE_DAYS = 10, 7, 30


def diary(data):
    """What is added on each day, as (text, options), and the texts that must outlast the year."""
    rng, days, lasting = random.Random(0), defaultdict(list), set()
    for conversation in conversations(data):
        for at, (text, _, _) in enumerate(conversation.facts):
            days[at * 365 // len(conversation.facts)].append((text, {}))
            lasting.add(text)
    for pair in rows(data / "pairs" / "developer-facts.jsonl"):
        for day, side in zip(sorted(rng.sample(range(365), 2)), ("old", "new"), strict=True):
            days[day].append((pair[side], {}))
        lasting |= {"distinct": {pair["old"], pair["new"]}, "update": {pair["new"]}, "duplicate": set()}[pair["label"]]
    passing = rows(data / "pairs" / "mquake-updates.jsonl")
    for day in range(0, 350, 3):
        options = {"temporal": True} if day % 2 else {"expires": START + timedelta(day + 10)}
        days[day].append((passing[day]["old"], options))
    return days, lasting


def owners_turn(day, memories, spare, twins, purged):
    """On some days the owner says one thing of two people, refiles an entry, or erases one for good."""
    if day % TWIN_DAYS == 0:
        twins.append(next(spare))
        for memory, person in product(memories, ("alice", "bob")):
            memory.add(twins[-1], person, force=True)
    tidied = memories[0]
    if day % MOVE_DAYS == 0:
        entries = [entry for entry in tidied.entries() if entry.text not in twins]
        tidied.move(random.Random(day).choice(entries).id, topic=f"refiled-{day % 4}")
    if day % PURGE_DAYS == 0:
        if purged:
            tidied.purge(*(entry.id for entry in tidied.entries() if entry.text == purged[-1]))
        if day + PURGE_DAYS < 365:
            purged.append(next(spare))
            tidied.add(purged[-1], force=True)


def accuracy(memory, data):
    asked = [pair for conversation in conversations(data) for pair in conversation.fact_questions()]
    return mean(
        not answers.isdisjoint(match.text for match in memory.retrieve(question, 3)) for question, answers in asked
    )


def run(data, scratch, peers):
    days, lasting = diary(data)
    tidied, untidied = Memory(scratch / "tidied"), Memory(scratch / "untidied")
    homes, moves, reshaped, index_lines, most_open = {}, defaultdict(int), 0, 0, 0
    spare = (row["old"] for row in reversed(rows(data / "pairs" / "mquake-updates.jsonl")))
    twins, purged = [], []
    for day in range(365):
        with time_machine.travel(datetime.combine(START + timedelta(day), datetime.min.time()).astimezone()):
            for text, options in days[day]:
                # Forced, so that every conflict is left for consolidation. Nobody ever answers a review item.
                for memory in (tidied, untidied):
                    memory.add(text, force=True, **options)
            owners_turn(day, (tidied, untidied), spare, twins, purged)
            reshaped += any(change.kind in ("split", "joined") for change in tidied.consolidate().changes)
            for entry in tidied.entries():
                moves[entry.id] += homes.get(entry.id, entry.topic) != entry.topic
                homes[entry.id] = entry.topic
            index = (tidied.path / "MEMORY.md").read_text("utf-8")
            index_lines, most_open = max(index_lines, index.count("\n")), max(most_open, len(tidied.review()))
    with time_machine.travel(datetime.combine(START + timedelta(365), datetime.min.time()).astimezone()):
        found = {text for text in lasting if text in (match.text for match in tidied.retrieve(text, budget=0))}
        yield "After 365 days", "memctl"
        yield "Entries added", sum(map(len, days.values()))
        yield f"Of {len(lasting):,} true facts, not retrieved by their own words", len(lasting - found)
        copies = Counter(entry.text for entry in tidied.entries())
        yield f"Of {len(twins)} facts about two people, not kept for both", sum(copies[text] != 2 for text in twins)
        history = subprocess.run(["git", "log", "--all", "-p"], cwd=tidied.path, capture_output=True, check=True).stdout
        yield f"Of {len(purged)} purged facts, still in git", sum(text.encode() in history for text in purged)
        topics = {entry.topic for entry in tidied.entries()}
        yield "Topics; most index lines on any day", f"{len(topics)}; {index_lines}"
        yield "Nights on which a topic was split or joined", reshaped
        yield "Times that an entry changed topic: mean; most", f"{mean(moves.values()):.2f}; {max(moves.values())}"
        yield "Most open review items, with none ever answered", most_open
        yield (
            "Facts hit@3: consolidated; never consolidated",
            f"{accuracy(tidied, data):.3f}; {accuracy(untidied, data):.3f}",
        )
