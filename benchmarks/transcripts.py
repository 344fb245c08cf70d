"""Whether search finds the right message and the right conversation, and how long a large one takes to add."""

import json
from datetime import datetime
from itertools import cycle
from statistics import mean

from benchmarks.datasets import conversations, rows
from benchmarks.speed import MEMCTL, timed
from memctl import Memory


def write_messages(path, messages):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(message) + "\n" for message in messages)
    return path


def first_paths(matches, count):
    return set(list(dict.fromkeys(match.path for match in matches))[:count])


def sittings(data, scratch):
    turns, transcripts = [], []
    for number, conversation in enumerate(conversations(data)):
        places = {}
        for at, (when, sitting) in enumerate(conversation.sittings):
            path = scratch / f"sittings-{number}" / f"{at}.jsonl"
            said = [(turn["speaker"], f"{turn['text']} {turn.get('blip_caption', '')}") for turn in sitting]
            write_messages(
                path, ({"role": "user", "name": n, "content": t, "timestamp": when.isoformat()} for n, t in said)
            )
            places |= {turn["dia_id"]: (str(path), line) for line, turn in enumerate(sitting, 1)}
        memory = Memory(scratch / f"store-{number}")
        memory.add_transcripts(scratch / f"sittings-{number}")
        for question, evidence, _ in conversation.questions:
            if wanted := {places[id] for id in evidence if id in places}:
                top = memory.retrieve(question, limit=10, budget=0, transcripts=True)
                turns.append(len(wanted & {(match.path, match.line) for match in top}) / len(wanted))
                paths = {path for path, _ in wanted}
                many = memory.retrieve(question, limit=100, budget=0, transcripts=True)
                transcripts.append(len(paths & first_paths(many, 10)) / len(paths))
    yield "LoCoMo turn R@10", mean(turns)
    yield "LoCoMo transcript R@10", mean(transcripts)


def haystacks(data, scratch):
    sessions = {row["session_id"]: row["user_turns"] for row in rows(data / "longmemeval" / "sessions.jsonl.xz")}
    hits = []
    for number, row in enumerate(rows(data / "longmemeval" / "questions.jsonl.xz")):
        if row["question_id"].endswith("_abs"):
            continue
        wanted = set()
        for at, (id, day) in enumerate(zip(row["haystack_session_ids"], row["haystack_dates"], strict=True)):
            when = datetime.strptime(day, "%Y/%m/%d (%a) %H:%M").isoformat()
            messages = [{"role": "user", "content": text, "timestamp": when} for _, text in sessions[id]]
            path = write_messages(scratch / f"haystack-{number}" / f"{at}.jsonl", messages)
            wanted |= {str(path)} if id in row["answer_session_ids"] else set()
        memory = Memory(scratch / f"haystack-store-{number}")
        memory.add_transcripts(scratch / f"haystack-{number}")
        hits.append(bool(wanted & first_paths(memory.retrieve(row["question"], 100, 0, transcripts=True), 5)))
        memory.close()
    yield "LongMemEval transcript hit@5", mean(hits)


def large(data, scratch):
    """The worst case: all of it is speech, where most of a real transcript is tool output."""
    texts = [text for row in rows(data / "longmemeval" / "sessions.jsonl.xz") for _, text in row["user_turns"]]
    for label, tool_output in (("all speech", 0), ("nine tenths tool output", 9)):

        def messages(tool_output=tool_output):
            size = 0
            for number, text in enumerate(cycle(texts)):
                role = "tool" if number % 10 < tool_output else ("user", "assistant")[number // 10 % 2]
                yield (message := {"role": role, "content": f"{text} ({number})"})
                if (size := size + len(json.dumps(message))) > 100e6:
                    return

        path = write_messages(scratch / "large.jsonl", messages())
        store = ["--store", scratch / label]
        added = timed([MEMCTL, "transcripts", "add", path, *store])
        found = timed([MEMCTL, "retrieve", "when did my asylum application get approved?", "--transcripts", *store])
        assert found[2], "the first search found nothing"
        figures = f"{added[0] / 1000:.1f} s + {found[0] / 1000:.1f} s, {max(added[1], found[1])} MB"
        yield f"100 MB, {label}: adding, then the first search", figures


def run(data, scratch, peers):
    yield "With no model command", "memctl"
    yield from sittings(data, scratch)
    yield from haystacks(data, scratch)
    yield from large(data, scratch)
