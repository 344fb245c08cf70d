"""A year of adds, updates, expiries and nightly consolidations, beside the same facts never consolidated."""

import random
import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from statistics import mean

import time_machine

from benchmarks.datasets import conversations, rows
from memctl import Memory

START = date(2025, 1, 1)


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


def accuracy(memory, data):
    asked = [pair for conversation in conversations(data) for pair in conversation.fact_questions()]
    return mean(
        not answers.isdisjoint(match.text for match in memory.retrieve(question, 3)) for question, answers in asked
    )


def run(data, scratch, peers):
    days, lasting = diary(data)
    tidied, untidied = Memory(scratch / "tidied"), Memory(scratch / "untidied")
    homes, moves, reshaped, index_lines, most_open = {}, defaultdict(int), 0, 0, 0
    for day in range(365):
        with time_machine.travel(datetime.combine(START + timedelta(day), datetime.min.time()).astimezone()):
            for text, options in days[day]:
                # Forced, so that every conflict is left for consolidation. Nobody ever answers a review item.
                for memory in (tidied, untidied):
                    memory.add(text, force=True, **options)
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
        yield "Topics; most index lines on any day", f"{len(re.findall('→', index))}; {index_lines}"
        yield "Nights on which a topic was split or joined", reshaped
        yield "Times that an entry changed topic: mean; most", f"{mean(moves.values()):.2f}; {max(moves.values())}"
        yield "Most open review items, with none ever answered", most_open
        yield (
            "Facts hit@3: consolidated; never consolidated",
            f"{accuracy(tidied, data):.3f}; {accuracy(untidied, data):.3f}",
        )
