"""The JSON API. Each route checks its input and calls Memory."""

from collections.abc import Callable, Mapping
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memctl import files
from memctl.errors import MemctlError, NotFoundError, explain
from memctl.memory import Memory
from memctl.store.entry import Entry
from memctl.store.secrets import DoubtfulSecretError
from memctl.store.tags import ALL_TAGS, VALUE_TAGS

_MAX_BODY_BYTES = 8 * 2**20
_PAGE, _MAX_PAGE = 100, 1000
_MATCHES, _MAX_MATCHES = 20, 100
_COMMITS = 50
_MAX_DIGITS = 9
_ADD_OPTIONS = {
    "topic": str,
    "replace": str,
    "pin": bool,
    "global": bool,
    "team": bool,
    "keep_both": bool,
    "force": bool,
    "not_secret": bool,
}
_KINDS_IN_WORDS = {list: "a list", str: "text", bool: "true or false"}


class Given:
    """A request's path, query and body values."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values

    def get(self, name: str, kind: type, required: bool = False) -> Any:
        value = self.values.get(name)
        if (required or value is not None) and not isinstance(value, kind):
            raise MemctlError(f"`{name}` must be {_KINDS_IN_WORDS[kind]}.")
        return value

    def text(self, name: str) -> str:
        return str(self.get(name, str, required=True))

    def flag(self, name: str) -> bool:
        return self.values.get(name) in (True, "1", "true")

    def number(self, name: str, default: int, most: int = 10**_MAX_DIGITS) -> int:
        text = str(self.values.get(name, default))
        if not text.isdecimal() or len(text) > _MAX_DIGITS:
            raise MemctlError(f"`{name}` must be a whole number.")
        return min(int(text), most)

    def tags(self) -> dict[str, Any]:
        return {name: self.values[name] for name in VALUE_TAGS if name in self.values}


def _listed(entries: list[Entry]) -> dict[str, Any]:
    return {"entries": [entry.to_json() for entry in entries]}


def _list(memory: Memory, given: Given) -> Any:
    limit, offset = given.number("limit", _PAGE, _MAX_PAGE) or _PAGE, given.number("offset", 0)
    entries = memory.entries(given.get("topic", str), archived=given.flag("archived"), limit=limit + 1, offset=offset)
    return _listed(entries[:limit]) | {"more": len(entries) > limit}


def _search(memory: Memory, given: Given) -> Any:
    options = {"topic": given.get("topic", str), "archived": given.flag("archived"), "browsing": given.flag("browsing")}
    options["all_projects"] = True  # The page is the owner's.
    limit = given.number("limit", _MATCHES, _MAX_MATCHES)
    matches = memory.retrieve(given.text("q"), limit, given.number("budget", 0), **options)
    return {"matches": [match.to_json() for match in matches]}


def _add(memory: Memory, given: Given) -> Response:
    options = {name.replace("global", "global_"): given.get(name, kind) for name, kind in _ADD_OPTIONS.items()}
    result = memory.add(given.text("text"), **options, **given.tags())
    return JSONResponse(result.to_json(), {"added": 201, "known": 200, "conflict": 409}[result.status])


def _edit(memory: Memory, given: Given) -> Any:
    # As in a JSON merge patch, null removes a tag.
    tags = {name: "" if value is None else value for name, value in given.values.items() if name in ALL_TAGS}
    if tags.get("not_secret") is False:
        del tags["not_secret"]  # It only says that the caller overrules nothing.
    return memory.edit(given.text("id"), given.get("text", str), **tags).to_json()


def _pin(memory: Memory, given: Given) -> Any:
    return memory.pin(given.text("id"), given.get("pinned", bool) is not False).to_json()


def _show(memory: Memory, given: Given) -> Any:
    entries = memory.show(given.text("id"))
    steps = memory.history(entries[0]) if len(entries) == 1 else []
    return _listed(entries) | {"history": [step.to_json() for step in steps]}


def _move(memory: Memory, given: Given) -> Any:
    ids = given.get("ids", list) or []
    if not all(isinstance(id, str) for id in ids):
        raise MemctlError("`ids` must be a list of ids, as text.")
    topic, global_, source = given.get("topic", str), bool(given.get("global", bool)), given.get("from", str)
    return _listed(memory.move(*ids, topic=topic, global_=global_, from_=source, team=bool(given.get("team", bool))))


def _clear(memory: Memory, given: Given) -> Any:
    if given.values.keys() - {"token"}:
        raise MemctlError("Clearing takes no fields, and would forget every topic. Delete entries by id instead.")
    return {"forgotten": len(memory.forget(everything=True))}


def _review(memory: Memory, given: Given) -> Any:
    items = memory.review(all_projects=True)
    return {"items": [item.to_json() for item in items[: given.number("limit", _PAGE)]], "open": len(items)}


def _history(memory: Memory, given: Given) -> Any:
    commits = memory.log(given.number("limit", _COMMITS, _MAX_PAGE), given.flag("consolidations"))
    return {"commits": [commit.to_json() for commit in commits]}


_ROUTES: dict[str, Callable[[Memory, Given], Any]] = {
    "GET /memories": _list,
    "POST /memories": _add,
    "GET /memories/search": _search,
    "GET /memories/stats": lambda memory, _: memory.status(recalls=True),
    "POST /memories/move": _move,
    "POST /memories/clear": _clear,
    "POST /memories/{id:path}/pin": _pin,
    "POST /memories/{id:path}/confirm": lambda memory, given: memory.confirm(given.text("id")).to_json(),
    "POST /memories/{id:path}/restore": lambda memory, given: memory.restore(given.text("id")).to_json(),
    "GET /memories/{id:path}": _show,
    "PATCH /memories/{id:path}": _edit,
    "DELETE /memories/{id:path}": lambda memory, given: _listed(memory.forget(given.text("id"))),
    "GET /topics": lambda memory, _: memory.topics(),
    "GET /review": _review,
    "POST /review": lambda memory, given: {"applied": len(memory.resolve(given.get("verdicts", list, required=True)))},
    "GET /history": _history,
    "GET /history/{commit}": lambda memory, given: memory.change(given.text("commit")),
    "POST /history/{commit}/undo": lambda memory, given: {"undone": memory.undo(given.text("commit")).to_json()},
    "GET /tests": lambda memory, _: {"tests": [outcome.to_json() for outcome in memory.test()]},
}


async def _read(request: Request) -> Given:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            raise MemctlError(f"The request is over the limit of {_MAX_BODY_BYTES >> 20} MB. Send less.")
    fields = files.load_json(files.decode(bytes(body), "The request") or "{}", "The request")
    if not isinstance(fields, dict):
        raise MemctlError("The request's body must be a JSON object.")
    return Given({**request.query_params, **fields, **request.path_params})


def routes(memory: Memory) -> list[Route]:
    memory.workspace.caller.client = "the page"

    def route(line: str, handle: Callable[[Memory, Given], Any]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                result = await run_in_threadpool(handle, memory, await _read(request))
            except DoubtfulSecretError as error:
                return JSONResponse({"error": explain(error), "doubtful": True}, 400)
            except (MemctlError, OSError) as error:
                return JSONResponse({"error": explain(error)}, 404 if isinstance(error, NotFoundError) else 400)
            return result if isinstance(result, Response) else JSONResponse(result)

        method, path = line.split()
        return Route(path, endpoint, methods=[method])

    return [route(*item) for item in _ROUTES.items()]
