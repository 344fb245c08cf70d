"""Times and memory through every interface, beside the peers in the same run."""

import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from mcp import Client, StdioServerParameters

from benchmarks.datasets import rows, sentences, write_topics
from memctl import Memory

MEMCTL = str(Path(sys.executable).with_name("memctl"))
SIZES = (25, 2_500, 10_000, 100_000)
RUNS, COMMITS, CUED_EVERY = 15, 10_000, 10
_FACTS = 120
_JSON = {"Content-Type": "application/json"}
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


def hook_event(name, **fields):
    return json.dumps({"hook_event_name": name, "session_id": str(random.random()), **fields})


def tool_call(path):
    return hook_event("PreToolUse", tool_name="Read", tool_input={"file_path": path})


def cues(question):
    return "--when", question, "--files", "db/migrations/,*.sql", "--commands", "make migrate"


def as_lines(texts, cued_every):
    lines = [f"{text} [2026-06-01]" for text in texts]
    for number in range(0, len(lines), cued_every):
        lines[number] += f" [files:src/part{number}/*.py]"
    return lines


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
            return self.memctl("hook", "claude", stdin=hook_event(event, prompt=prompt))

        def chat(at):
            return json.dumps([{"role": "user", "content": text} for text in questions[at : at + 3]])

        cases = {
            "`retrieve`": lambda n: self.memctl("retrieve", questions[n]),
            **{f"{name} search": lambda n, c=command: timed([c, questions[n]]) for name, command in peers.items()},
            "`retrieve`, keywords only": lambda n: self.memctl("retrieve", questions[n], env={"MEMCTL_MODEL": "none"}),
            "`add`": lambda n: self.memctl("add", next(self.facts), "--keep-both"),
            "`add`, with cues": lambda n: self.memctl("add", next(self.facts), "--keep-both", *cues(questions[n])),
            "`context`, three turns": lambda n: self.memctl("context", "--messages", "-", stdin=chat(n)),
            "hook: start": lambda n: hook("SessionStart", ""),
            "hook: prompt": lambda n: hook("UserPromptSubmit", questions[n]),
            "hook: prompt of 100 KB": lambda n: hook("UserPromptSubmit", " ".join(questions * 9)[n:100_000]),
        }
        self.repeat(cases, RUNS)

    def tool_calls(self):
        """An agent makes many between two writes, so there is none among these."""

        def hook(path):
            return self.memctl("hook", "claude", stdin=tool_call(path))

        cases = {
            "Python, importing `json` and `sqlite3`": lambda n: timed([sys.executable, "-c", "import json, sqlite3"]),
            "hook: tool call, silent": lambda n: hook("README.md"),
            "hook: tool call, with entries": lambda n: hook(f"src/part{CUED_EVERY}/a.py"),
            "`retrieve`, beside those": lambda n: self.memctl("retrieve", self.questions[n]),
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
            "move": lambda n: [ids[n + 4], "--topic", f"refiled-{n}"],
            "log HEAD": lambda n: [],
            "move --from": lambda n: [f"refiled-{n}", "--topic", "refiled"],
            "retrieve --all-projects": lambda n: [self.questions[n]],
            **dict.fromkeys(("context --last", "project", "setup claude --dry-run"), lambda n: []),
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
        ids = [entry.id for entry in memory.entries(limit=5, offset=10)]
        self.figures["Python: `move`"] = in_process(lambda id: memory.move(id, topic="moved"), ids)
        memory.close()
        asyncio.run(self._mcp(asked))
        command = [MEMCTL, "ui", "--no-browser", "--store", self.store]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            address, opener = server.stdout.readline().strip(), build_opener(ProxyHandler({}))
            for path in ("memories/search", "memories", "memories/stats", "overview", "topics", "review", "history"):
                urls = [address.replace("/?", f"/{path}?q={quote(question)}&") for question in asked[:9]]
                self.figures[f"page: `/{path}`"] = in_process(lambda url: opener.open(url).read(), urls)
            bodies = [json.dumps({"text": next(self.facts), "force": True}).encode() for _ in range(5)]
            adds = [Request(address.replace("/?", "/memories?"), body, _JSON) for body in bodies]
            self.figures["page: adding"] = in_process(lambda request: opener.open(request).read(), adds)
            server.terminate()

    async def _mcp(self, asked):
        server = StdioServerParameters(command=MEMCTL, args=["mcp", "--store", str(self.store)], env=dict(os.environ))
        calls = {"retrieve": [{"query": question} for question in asked]}
        calls["add"] = [{"text": next(self.facts), "force": True, "when": question} for question in asked[:9]]
        async with Client(server) as client:
            for tool, inputs in calls.items():
                times = []
                for arguments in inputs:
                    start = time.perf_counter()
                    await client.call_tool(tool, arguments)
                    times.append((time.perf_counter() - start) * 1000)
                self.figures[f"MCP: `{tool}`"] = round(median(times))

    def consolidation(self):
        # Import has already compared the entries. Without its results, consolidation must do that too.
        memory = Memory(self.store)
        memory.workspace.caches.topics.database.query("DELETE FROM compared")
        memory.close()
        self.once("`consolidate`, vectors cached", "consolidate")
        for _ in range(10):
            self.memctl("add", next(self.facts), "--keep-both")
        self.figures["`consolidate` again, after ten adds"] = self.memctl("consolidate")[0]

    def purge(self):
        [entry] = Memory(self.store).entries(limit=1, offset=20)
        self.once("`purge`", "purge", entry.id, "--yes")
        self.figures["`retrieve` after it"] = self.memctl("retrieve", self.questions[0])[0]

    def lost_cache(self):
        shutil.rmtree(self.store / ".meta" / "cache")
        self.figures["`retrieve` with the cache lost"] = self.memctl("retrieve", self.questions[0])[0]


def lengthen_history(store):
    commit = "commit refs/heads/main\ncommitter memctl <memctl@localhost> 1767225600 +0000\ndata 4\nAdd\n"
    change = "M 100644 inline .meta/counter\ndata 6\n{:05}\n\n".format
    stream = "".join(commit + "from HEAD^0\n" * (not number) + change(number) for number in range(COMMITS))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=store, input=stream.encode(), check=True)
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=store, check=True)


def run(data, scratch, peers):
    texts = sentences(data, max(SIZES) + _FACTS)
    random.Random(1).shuffle(texts)
    facts = [texts.pop() for _ in range(_FACTS)]
    questions = [row["question"] for row in rows(data / "longmemeval" / "questions.jsonl.xz")]
    columns = {}
    for size, aged in [*((size, False) for size in SIZES), (2_500, True)]:
        source = write_topics(scratch / f"source-{size}", as_lines(texts[:size], CUED_EVERY)) / "topics"
        bench = Bench(scratch / f"store-{size}-{aged}", questions, facts)
        bench.once("`import`, with first indexing", "import", source)
        keywords_only = [MEMCTL, "import", source, "--store", scratch / f"plain-{size}-{aged}"]
        name = "`import`, without encoding"
        bench.figures[name], bench.figures[f"{name}: MB"], _ = timed(keywords_only, env={"MEMCTL_MODEL": "none"})
        bench.figures["`import` again, unchanged"] = bench.memctl("import", source)[0]
        if beside := peers and size == 2_500 and not aged:
            peers.index(source)  # Installs them, if need be.
            bench.figures["peers' first indexing, together"] = round(peers.index(source) * 1000)
        if aged:
            lengthen_history(bench.store)
        bench.consolidation()
        bench.what_agents_call(peers.commands if beside else {})
        bench.tool_calls()
        bench.running_processes()
        bench.other_commands()
        bench.purge()
        bench.lost_cache()
        columns[f"{size:,}" + f", {COMMITS:,} commits" * aged] = bench.figures
        print(size, bench.figures, file=sys.stderr)
    yield "Milliseconds, by number of entries", *columns
    for name in columns["2,500"]:
        yield name, *(f"{column[name]:,}" if name in column else "" for column in columns.values())
