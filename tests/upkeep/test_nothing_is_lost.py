"""Two machines do everything at random with a few texts in many places, and are checked against a model.

The model gives each acknowledged add a token. A removal ends the tokens that its machine has seen for that fact.
"""

import random
import subprocess
from collections import defaultdict
from itertools import count

import pytest

from memctl import MemctlError, Memory
from tests.helpers import git, is_clean, write

TEXTS = ["Port is 8080", "Needs Redis", "Owls roost here"]
TOPICS = ["alice", "bob", "carol"]
HEADINGS = ["", "Staging", "Production"]
ACTIONS = ["add"] * 4 + ["import", "edit", "forget"] * 2 + ["consolidate", "undo", "undo", "revert", "sync", "sync"]


def fact(entry):
    return entry.topic, entry.headings, entry.text


class Machine:
    def __init__(self, folder, numbers, restated):
        self.memory, self.numbers = Memory(folder), numbers
        # Facts that `git revert` took wrongly and memctl put back. That counts as an add, and may outlive a removal.
        self.restated = restated
        self.seen, self.ended = set(), set()
        self.commits = {}  # What each did: the tokens that it started, and the facts that it removed.

    def alive(self):
        tokens = defaultdict(set)
        for token in self.seen - self.ended:
            tokens[token[0]].add(token)
        return tokens

    def did(self, added=(), removed=(), ended=()):
        alive = self.alive()
        self.ended |= {*ended, *(token for gone in removed for token in alive[gone])}
        started = {(new, next(self.numbers)) for new in added if new not in self.alive()}
        self.seen |= started
        lost = {gone for gone, tokens in alive.items() if tokens and gone not in self.alive()}
        if started or lost or ended:
            self.commits[git(self.memory.path, "rev-parse", "HEAD")] = (started, lost)

    def check(self, log):
        live = {fact(entry) for entry in self.memory.entries()}
        assert self.alive().keys() <= live and live - self.alive().keys() <= self.restated, log
        ids = [entry.id for entry in self.memory.entries()]
        assert len(set(ids)) == len(ids) and is_clean(self.memory.path), log


def act(machine, action, rng, scratch):
    memory, text, topic = machine.memory, rng.choice(TEXTS), rng.choice(TOPICS)
    entry = rng.choice(memory.entries() or [None])
    if action == "add":
        memory.add(text, topic, force=True)
        machine.did(added=[(topic, (), text)])
        return topic, text
    if action == "import":
        headings = sorted(rng.sample(HEADINGS, 2))
        body = "".join(f"## {heading}\n- {text}\n" if heading else f"- {text}\n" for heading in headings)
        memory.import_(write(scratch / f"{next(machine.numbers)}.md", body), topic)
        machine.did(added=[(topic, (heading,) if heading else (), text) for heading in headings])
        return topic, headings, text
    if action in ("edit", "forget") and entry and entry.text != text:
        memory.edit(entry.id, text) if action == "edit" else memory.forget(entry.id)
        machine.did(added=[(*fact(entry)[:2], text)] if action == "edit" else [], removed=[fact(entry)])
        return fact(entry), text
    if action == "consolidate" and (commit := memory.consolidate().commit):
        machine.commits[commit] = (set(), set())
    if action in ("undo", "revert") and machine.commits:
        commit = rng.choice(list(machine.commits))
        if take_back(memory, commit, action):
            started, lost = machine.commits[commit]
            machine.did(added=lost, ended=started)
            if action == "revert":
                machine.restated |= {token[0] for token in started} & machine.alive().keys()
            del machine.commits[commit]
            return memory.change(commit)["subject"]
    return None


def take_back(memory, commit, how):
    if memory.change(commit)["undone"]:
        return False
    if how == "undo":
        try:
            return memory.undo(commit)
        except MemctlError as error:
            assert "left to undo" in str(error)
            return False
    head = git(memory.path, "rev-parse", "HEAD")
    subprocess.run(["git", "revert", "--no-edit", commit], cwd=memory.path, capture_output=True)
    memory.entries()
    return git(memory.path, "rev-parse", "HEAD") != head


@pytest.mark.parametrize("seed", range(8))
def test_every_acknowledged_fact_is_live_until_someone_removes_it(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("MEMCTL_MODEL", "none")
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    rng, numbers, restated, log = random.Random(seed), count(), set(), []
    *machines, remote = (Machine(tmp_path / name, numbers, restated) for name in ("a", "b", "unused"))
    for machine in machines:
        machine.memory.sync(tmp_path / "remote.git")
    steps = [(rng.choice(machines), rng.choice(ACTIONS)) for _ in range(45)]
    for machine, action in [*steps, *((machine, "sync") for machine in machines * 2)]:
        # Or the same change in the same second would be one and the same commit on both machines.
        monkeypatch.setenv("TZ", f"UTC-0:0{machines.index(machine)}")
        if action == "sync":
            machine.memory.sync()
            for side in (machine, remote):
                side.seen, side.ended = machine.seen | remote.seen, machine.ended | remote.ended
            log.append(f"{machine.memory.path.name} sync")
        else:
            log.append(f"{machine.memory.path.name} {action} {act(machine, action, rng, tmp_path)}")
        machine.check("\n".join(log))
    archived = {fact(record) for record in machines[0].memory.entries(archived=True)}
    assert archived <= {token[0] for token in remote.ended} | restated
