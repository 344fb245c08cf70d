"""What a team's rules in the checkout add to each command."""

import random
import resource
import subprocess
from statistics import median

from benchmarks.datasets import rows, sentences, write_topics
from benchmarks.speed import CUED_EVERY, MEMCTL, as_lines, hook_event, tool_call
from memctl import Memory

RUNS, TEAM_RULES = 25, 3_000


def cpu_time(arguments, folder, stdin=""):
    """The milliseconds of processor time that one command takes, which other load changes less than its duration."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([MEMCTL, *map(str, arguments)], cwd=folder, input=stdin.encode(), capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def lay_out_team(scratch, texts):
    """A store, and two checkouts of which one has a team's rules. Each has the same one rule of the owner's."""
    store = write_topics(scratch / "team-store", as_lines(texts[:2_500], CUED_EVERY))
    rules = as_lines(texts[-TEAM_RULES:], 2)
    folders = [scratch / "alone", scratch / "with-team"]
    for folder in folders:
        subprocess.run(["git", "init", "-q", folder], check=True)
        cpu_time(["add", "Ask before changing it", "--files", "src/part8/", "--store", store], folder)
    (write_topics(scratch / "rules", rules) / "topics").rename(folders[1] / ".memory")
    cpu_time(["init", "--store", store], folders[1])
    return store, folders


def team_overhead(store, folders, questions, facts):
    """Each command's processor time without and with the team's rules, taken in turn."""
    ids = [entry.id for entry in Memory(store).entries(limit=RUNS + 1)]

    hook = ["hook", "claude"]
    cases = {
        "`retrieve`": lambda n: (["retrieve", questions[n]], ""),
        "`add`": lambda n: (["add", next(facts), "--keep-both"], ""),
        "`show`": lambda n: (["show", ids[n]], ""),
        "`list`": lambda n: (["list", "--limit", 100], ""),
        "`edit`": lambda n: (["edit", ids[n], "--kind", f"k{random.random()}"], ""),
        "hook: start": lambda n: (hook, hook_event("SessionStart")),
        "hook: prompt": lambda n: (hook, hook_event("UserPromptSubmit", prompt=questions[n])),
        "hook: tool call, silent": lambda n: (hook, tool_call("README.md")),
        "hook: tool call, with entries": lambda n: (hook, tool_call("src/part8/a.py")),
    }
    for name, case in cases.items():
        times = {folder: [] for folder in folders}
        for number in range(RUNS + 1):
            for folder in folders:
                arguments, stdin = case(number)
                times[folder].append(cpu_time([*arguments, "--store", store], folder, stdin))
        alone, with_team = (median(found[1:]) for found in times.values())
        yield name, round(alone), round(with_team), f"{with_team / alone - 1:+.0%}"


def run(data, scratch, peers):
    texts = sentences(data, 20_000)
    random.Random(1).shuffle(texts)
    questions = [row["question"] for row in rows(data / "longmemeval" / "questions.jsonl.xz")]
    store, folders = lay_out_team(scratch, texts)
    yield "Milliseconds of processor time", "No team", f"{TEAM_RULES:,} team rules", "Added"
    yield from team_overhead(store, folders, questions, iter(texts[10_000:]))
    for command in ("doctor", "consolidate"):
        yield f"`{command} --team`", "", round(cpu_time([command, "--team", "--store", store], folders[1])), ""
    adds = [["add", text, "--team", "--keep-both", "--store", store] for text in texts[11_000:11_005]]
    yield "`add --team`", "", round(median(cpu_time(arguments, folders[1]) for arguments in adds)), ""
