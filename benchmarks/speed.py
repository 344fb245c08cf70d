"""Times and memory through every interface, beside the peers in the same run."""

import asyncio
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from mcp import Client, StdioServerParameters

from benchmarks.datasets import rows, sentences, write_topics
from memctl import Memory

MEMCTL = str(Path(sys.executable).with_name("memctl"))
SIZES = (25, 2_500, 10_000, 100_000)
RUNS, COMMITS, TEAM_RULES = 15, 10_000, 3_000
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


def in_process(work, inputs):
    times = []
    for given in inputs:
        start = time.perf_counter()
        work(given)
        times.append((time.perf_counter() - start) * 1000)
    return round(median(times))


class Bench:
    """One store, and a figure for each thing that is timed on it."""

    def __init__(self, store, questions, facts):
        self.store, self.questions, self.facts, self.figures = store, questions, iter(facts), {}

    def memctl(self, *arguments, **options):
        return timed([MEMCTL, *map(str, arguments), "--store", self.store], **options)

    def once(self, name, *arguments, **options):
        self.figures[name], self.figures[f"{name}: MB"], _ = self.memctl(*arguments, **options)

    def repeat(self, cases, runs):
        """Run the cases in turn, so that a busy moment slows all alike. The first round only warms up."""
        results = {name: [] for name in cases}
        for number in range(runs + 1):
            for name, case in cases.items():
                results[name].append(case(number))
        for name, found in results.items():
            milliseconds, megabytes, size = (round(median(column)) for column in zip(*found[1:], strict=True))
            self.figures[name] = milliseconds
            if name == "`retrieve`" or name.endswith(" search"):
                self.figures |= {f"{name}: MB": megabytes, f"{name}: bytes printed": size}

    def what_agents_call(self, peers):
        questions = self.questions

        def hook(event, prompt):
            given = {"hook_event_name": event, "session_id": str(random.random()), "prompt": prompt}
            return self.memctl("hook", "claude", stdin=json.dumps(given))

        def chat(at):
            return json.dumps([{"role": "user", "content": text} for text in questions[at : at + 3]])

        cases = {
            "`retrieve`": lambda n: self.memctl("retrieve", questions[n]),
            **{f"{name} search": lambda n, c=command: timed([c, questions[n]]) for name, command in peers.items()},
            "`retrieve`, keywords only": lambda n: self.memctl("retrieve", questions[n], env={"MEMCTL_MODEL": "none"}),
            "`add`": lambda n: self.memctl("add", next(self.facts), "--keep-both"),
            "`context`, three turns": lambda n: self.memctl("context", "--messages", "-", stdin=chat(n)),
            "hook: start": lambda n: hook("SessionStart", ""),
            "hook: prompt": lambda n: hook("UserPromptSubmit", questions[n]),
            "hook: prompt of 100 KB": lambda n: hook("UserPromptSubmit", " ".join(questions * 9)[n:100_000]),
        }
        self.repeat(cases, RUNS)

    def other_commands(self):
        ids = [entry.id for entry in Memory(self.store).entries(limit=8)]
        subprocess.run(["git", "init", "-q", "--bare", remote := f"{self.store}.git"], check=True)
        self.memctl("sync", remote)
        lines = {
            "show": lambda n: [ids[n]],
            "list": lambda n: ["--limit", 100],
            "pin": lambda n: [ids[n]],
            "forget": lambda n: [ids[n]],
            "restore": lambda n: [ids[n]],
            "edit": lambda n: [ids[n], next(self.facts)],
            "undo": lambda n: ["HEAD"],
            "block append": lambda n: ["human", f"Owns {n} kettles"],
            "work note": lambda n: [next(self.facts)],
            **dict.fromkeys(("sync", "status", "review", "log", "test", "doctor", "export"), lambda n: []),
        }
        cases = {f"`{name}`": lambda n, c=name, f=more: self.memctl(*c.split(), *f(n)) for name, more in lines.items()}
        self.repeat(cases | {"`--help`": lambda n: timed([MEMCTL, "--help"])}, 3)

    def running_processes(self):
        memory, asked = Memory(self.store), self.questions[:100]
        self.figures["Python: `retrieve`"] = in_process(memory.retrieve, asked)
        self.figures["Python: `context`"] = in_process(memory.context, asked[:30])
        self.figures["Python: `add`"] = in_process(lambda _: memory.add(next(self.facts), force=True), range(9))
        memory.close()
        asyncio.run(self._mcp(asked))
        command = [MEMCTL, "ui", "--no-browser", "--store", self.store]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            address, opener = server.stdout.readline().strip(), build_opener(ProxyHandler({}))
            for path in ("memories/search", "memories", "memories/stats", "topics", "review"):
                urls = [address.replace("/?", f"/{path}?q={quote(question)}&") for question in asked[:9]]
                self.figures[f"page: `/{path}`"] = in_process(lambda url: opener.open(url).read(), urls)
            server.terminate()

    async def _mcp(self, asked):
        server = StdioServerParameters(command=MEMCTL, args=["mcp", "--store", str(self.store)], env=dict(os.environ))
        times = []
        async with Client(server) as client:
            for question in asked:
                start = time.perf_counter()
                await client.call_tool("retrieve", {"query": question})
                times.append((time.perf_counter() - start) * 1000)
        self.figures["MCP: `retrieve`"] = round(median(times))

    def consolidation(self):
        # Import has already compared the entries. Without its results, consolidation must do that too.
        memory = Memory(self.store)
        memory.workspace.caches.topics.database.query("DELETE FROM compared")
        memory.close()
        self.once("`consolidate`, vectors cached", "consolidate")
        for _ in range(10):
            self.memctl("add", next(self.facts), "--keep-both")
        self.figures["`consolidate` again, after ten adds"] = self.memctl("consolidate")[0]

    def lost_cache(self):
        shutil.rmtree(self.store / ".meta" / "cache")
        self.figures["`retrieve` with the cache lost"] = self.memctl("retrieve", self.questions[0])[0]


def lengthen_history(store):
    commit = "commit refs/heads/main\ncommitter memctl <memctl@localhost> 1767225600 +0000\ndata 4\nAdd\n"
    change = "M 100644 inline .meta/counter\ndata 6\n{:05}\n\n".format
    stream = "".join(commit + "from HEAD^0\n" * (not number) + change(number) for number in range(COMMITS))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=store, input=stream.encode(), check=True)
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=store, check=True)


def cpu_time(arguments, folder, stdin=""):
    """The milliseconds of processor time that one command takes, which other load changes less than its duration."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([MEMCTL, *map(str, arguments)], cwd=folder, input=stdin.encode(), capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def lay_out_team(scratch, texts):
    """A store, and two checkouts of which one has a team's rules. Each has the same one rule of the owner's."""
    store = write_topics(scratch / "team-store", [f"{text} [2026-06-01]" for text in texts[:2_500]])
    rules = [f"{text} [2026-06-01]" for text in texts[-TEAM_RULES:]]
    for number in range(1, TEAM_RULES, 2):
        rules[number] += f" [files:src/part{number}/*.py]"
    folders = [scratch / "alone", scratch / "with-team"]
    for folder in folders:
        subprocess.run(["git", "init", "-q", folder], check=True)
        cpu_time(["add", "Ask before changing it", "--files", "src/part7/", "--store", store], folder)
    (write_topics(scratch / "rules", rules) / "topics").rename(folders[1] / ".memory")
    cpu_time(["init", "--store", store], folders[1])
    return store, folders


def team_overhead(store, folders, questions, facts, runs=RUNS):
    """Each command's processor time without and with the team's rules, taken in turn."""
    ids = [entry.id for entry in Memory(store).entries(limit=runs + 1)]

    def hook(event, **fields):
        given = {"hook_event_name": event, "session_id": str(random.random()), **fields}
        return ["hook", "claude"], json.dumps(given)

    def action(path):
        return hook("PreToolUse", tool_name="Read", tool_input={"file_path": path})

    cases = {
        "`retrieve`": lambda n: (["retrieve", questions[n]], ""),
        "`add`": lambda n: (["add", next(facts), "--keep-both"], ""),
        "`show`": lambda n: (["show", ids[n]], ""),
        "`list`": lambda n: (["list", "--limit", 100], ""),
        "`edit`": lambda n: (["edit", ids[n], "--kind", f"k{random.random()}"], ""),
        "hook: start": lambda n: hook("SessionStart"),
        "hook: prompt": lambda n: hook("UserPromptSubmit", prompt=questions[n]),
        "hook: action, silent": lambda n: action("README.md"),
        "hook: action": lambda n: action("src/part7/a.py"),
    }
    for name, case in cases.items():
        times = {folder: [] for folder in folders}
        for number in range(runs + 1):
            for folder in folders:
                arguments, stdin = case(number)
                times[folder].append(cpu_time([*arguments, "--store", store], folder, stdin))
        alone, with_team = (median(found[1:]) for found in times.values())
        yield (
            f"{name}, with {TEAM_RULES:,} team rules",
            f"{alone:.0f} to {with_team:.0f} ({with_team / alone - 1:+.0%})",
        )


def cell(figure):
    return figure if isinstance(figure, str) else f"{figure:,}"


def run(data, scratch, peers):
    texts = sentences(data, max(SIZES) + 100)
    random.Random(1).shuffle(texts)
    facts = [texts.pop() for _ in range(100)]
    questions = [row["question"] for row in rows(data / "longmemeval" / "questions.jsonl.xz")]
    columns = {}
    for size, aged in [*((size, False) for size in SIZES), (2_500, True)]:
        source = write_topics(scratch / f"source-{size}", [f"{text} [2026-06-01]" for text in texts[:size]]) / "topics"
        bench = Bench(scratch / f"store-{size}-{aged}", questions, facts)
        bench.once("`import`, with first indexing", "import", source)
        keywords_only = [MEMCTL, "import", source, "--store", scratch / f"plain-{size}-{aged}"]
        bench.figures["`import`, without encoding"] = timed(keywords_only, env={"MEMCTL_MODEL": "none"})[0]
        if beside := peers and size == 2_500 and not aged:
            peers.index(source)  # Installs them, if need be.
            bench.figures["peers' first indexing, together"] = round(peers.index(source) * 1000)
        if aged:
            lengthen_history(bench.store)
        bench.consolidation()
        bench.what_agents_call(peers.commands if beside else {})
        bench.running_processes()
        bench.other_commands()
        bench.lost_cache()
        columns[f"{size:,}" + f", {COMMITS:,} commits" * aged] = bench.figures
        print(size, bench.figures, file=sys.stderr)
    columns["2,500"] |= team_overhead(*lay_out_team(scratch, texts), questions, iter(texts[50_000:]))
    yield "Milliseconds, by number of entries", *columns
    for name in columns["2,500"]:
        yield name, *(cell(column.get(name, "")) for column in columns.values())
