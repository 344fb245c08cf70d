"""The routes that read the log, and naming the commit that undoes a write."""

from collections.abc import Callable
from typing import Any

from memctl.memory import Memory
from memctl.web.given import Given
from memctl.web.markup import markup

_COMMITS, _ROWS = 50, 100
_MOVED_SHOWN = 50
_LISTS = ("removed", "added", "retagged", "decided", "moved", "notes")


def undoable(write: Callable[[Memory, Given], Any]) -> Callable[[Memory, Given], Any]:
    """The route, with the `commit` that undoes it in its answer."""

    def handle(memory: Memory, given: Given) -> Any:
        answer, commit = memory.undoable(lambda: write(memory, given))
        return answer | {"commit": commit}

    return handle


def log(memory: Memory, given: Given) -> Any:
    limit = given.number("limit", _COMMITS)
    commits = memory.log(limit + 1, given.flag("consolidations"))
    return {"commits": [commit.to_json() for commit in commits[:limit]], "more": len(commits) > limit}


def change(memory: Memory, given: Given) -> Any:
    """Each list is cut at `limit`, since an import may have added a hundred thousand entries."""
    change, limit = memory.change(given.text("commit")), given.number("limit", _ROWS)
    change["totals"] = {name: len(change[name]) for name in _LISTS}
    for name in _LISTS:
        change[name] = change[name][:limit]
    for move in change["moved"]:
        move |= {"total": len(move["entries"]), "entries": move["entries"][:_MOVED_SHOWN]}
    entries = [*change["added"], *(row["entry"] for row in change["removed"] + change["retagged"])]
    entries += [row["successor"] for row in change["removed"] if row["successor"]]
    entries += [entry for row in change["decided"] + change["moved"] for entry in row["entries"]]
    for entry in entries:
        entry["markup"] = markup(entry["text"])
    return change
