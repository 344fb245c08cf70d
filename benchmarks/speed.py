"""Whole-process times and memory, beside the peers in the same run."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.datasets import rows, sentences, write_topics
from memctl import Memory

MEMCTL = str(Path(sys.executable).with_name("memctl"))
SIZES = (25, 2_500, 100_000)
RUNS = 21


# Runs the command from a small process, because a child's peak memory starts at its parent's.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
milliseconds = round((time.perf_counter() - start) * 1000)
print(os.waitstatus_to_exitcode(status), milliseconds, usage.ru_maxrss >> 10, file=sys.stderr)
"""


def timed(command, stdin="", env=None):
    """The milliseconds, peak megabytes and output size of one process."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, input=stdin.encode(), env=os.environ | (env or {}), capture_output=True, check=True)
    status, milliseconds, megabytes = map(int, done.stderr.split()[-3:])
    if status not in (0, 3):
        raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
    return milliseconds, megabytes, len(done.stdout)


def medians(cases):
    """Run the cases in turn, so that a busy moment slows all alike."""
    results = {name: [] for name in cases}
    for number in range(RUNS + 1):
        for name, case in cases.items():
            results[name].append(case(number))
    return {name: [round(median(column)) for column in zip(*runs[1:], strict=True)] for name, runs in results.items()}


def in_process(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def command_cases(store, questions, facts):
    def memctl(*arguments, **options):
        return timed([MEMCTL, *arguments, "--store", store], **options)

    some_id = Memory(store).entries(limit=1)[0].id
    return {
        "`retrieve`": lambda n: memctl("retrieve", questions[n]),
        "`retrieve`, keywords only": lambda n: memctl("retrieve", questions[n], env={"MEMCTL_MODEL": "none"}),
        "`add`": lambda n: memctl("add", facts[n], "--keep-both"),
        "`show`": lambda n: memctl("show", some_id),
        "`status`": lambda n: memctl("status"),
        "`log`": lambda n: memctl("log"),
    }


def run(data, scratch, peers):
    texts = sentences(data, max(SIZES) + 100)
    random.Random(1).shuffle(texts)
    facts = [texts.pop() for _ in range(100)]
    lines = [f"{text} [2026-06-01]" for text in texts]
    questions = [row["question"] for row in rows(data / "longmemeval" / "questions.jsonl.xz")]
    yield "Whole process, median", "Entries", "ms", "MB", "Bytes printed"
    for size in sorted({*SIZES, 10_000}):
        source = write_topics(scratch / f"source-{size}", lines[:size]) / "topics"
        store = scratch / f"store-{size}"
        yield "`import`, with first indexing", size, *timed([MEMCTL, "import", source, "--store", store])
        if size >= 10_000:
            yield from consolidation(store, size, facts)
        if size == 10_000:
            memory = Memory(store)
            times = [in_process(lambda memory=memory, q=q: memory.retrieve(q)) for q in questions]
            yield "`Memory.retrieve`, in a running process", size, round(median(times)), "", ""
            continue
        cases = command_cases(store, questions, facts)
        if peers and size == 2_500:
            peers.index(source)  # Installs them, if need be.
            yield "peers: first indexing, all together", size, round(peers.index(source) * 1000), "", ""
            cases |= {f"{name} search": lambda n, c=c: timed([c, questions[n]]) for name, c in peers.commands.items()}
        for name, figures in medians(cases).items():
            yield name, size, *figures


def consolidation(store, size, facts):
    command = [MEMCTL, "consolidate", "--store", store]
    # Import has already compared the entries. Without its results, consolidation must do that too.
    memory = Memory(store)
    memory.workspace.topics.query("DELETE FROM compared")
    memory.close()
    yield "`consolidate`, vectors cached", size, *timed(command)
    for fact in facts[-10:]:
        timed([MEMCTL, "add", fact, "--keep-both", "--store", store])
    yield "`consolidate` again, after ten adds", size, *timed(command)
    shutil.copytree(store, cold := store.with_name(f"{store.name}-cold"), ignore=shutil.ignore_patterns("cache"))
    yield "`retrieve` after losing the cache", size, *timed([MEMCTL, "retrieve", facts[0], "--store", cold])
