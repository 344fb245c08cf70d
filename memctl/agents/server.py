"""The MCP server. Its tool definitions are written out, since generated ones would cost an agent twice the tokens."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jsonschema
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from memctl import __version__, reports
from memctl.errors import MemctlError, explain
from memctl.memory import Memory

_INDEX_URI = "memctl://index"
_TEXT, _FLAG, _COUNT = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
_REVIEW_ITEMS = 10


class Tool(NamedTuple):
    run: Callable[..., str]
    description: str
    required: dict[str, Any]
    optional: dict[str, Any]
    read_only: bool = False

    @property
    def schema(self) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.required | self.optional, **required}


def _add(memory: Memory, text: str, **options: Any) -> str:
    result = memory.add(text, global_=options.pop("global", False), **options)
    if result.status != "conflict":
        return reports.added(result, "call forget with id")
    ways = f'replace="{result.related[0].id}" or keep_both=true' if result.related else "force=true"
    return f"{reports.not_added(result)}\nTo store it, call add again with {ways}."


def _retrieve(memory: Memory, query: str, **options: Any) -> str:
    matches = memory.retrieve(query, **options)
    if matches.elsewhere:
        return f"No match here, and {matches.elsewhere} in other projects. If the user wants those, give all_projects."
    return matches.text or "No match."


def _review(memory: Memory, verdicts: list[dict[str, Any]] | None = None) -> str:
    applied = [f"{len(memory.resolve(verdicts))} applied"] if verdicts else []
    items = memory.review()
    shown = [f"{reports.item(item)}\n  verdicts: {', '.join(item.verdicts)}" for item in items[:_REVIEW_ITEMS]]
    return "\n".join([*applied, f"{len(items)} open", *shown])


def _block(
    memory: Memory, name: str | None = None, action: str = "show", text: str | None = None, old: str | None = None
) -> str:
    if action == "show":
        return "\n".join(f"{reports.block_size(block)}\n{block.text}" for block in memory.blocks(name)) or "No blocks."
    if not name or text is None or (action == "replace") != (old is not None) or (action == "rewrite" and not text):
        raise MemctlError("Give name and text, and with replace also old.")
    return reports.block_size(memory.write_block(name, text, old=old, whole=action == "rewrite"))


TOOLS = {
    "retrieve": Tool(
        _retrieve,
        "Search long-term memory before a task. Matches are hints to verify. transcripts searches past chats instead.",
        {"query": _TEXT},
        {"limit": _COUNT, "budget": _COUNT, "transcripts": _FLAG, "all_projects": _FLAG},
        read_only=True,
    ),
    "add": Tool(
        _add,
        "Remember one preference, correction, gotcha or decision; not secrets, nor what grep can find. "
        "global: beyond this project. temporal: true only for now.",
        {"text": _TEXT},
        {"topic": _TEXT, "expires": _TEXT, "replace": _TEXT}
        | dict.fromkeys(("global", "temporal", "pin", "keep_both", "force"), _FLAG),
    ),
    "show": Tool(
        lambda memory, id: reports.in_full(memory, memory.show(id)),
        "An entry in full, or a topic.",
        {"id": _TEXT},
        {},
        True,
    ),
    "forget": Tool(
        lambda memory, id: reports.forgotten(memory.forget(id)), "Archive a wrong entry.", {"id": _TEXT}, {}
    ),
    "review": Tool(
        _review,
        "List open questions about the memory, or answer them with [{id, verdict, text?}].",
        {},
        {"verdicts": {"type": "array", "items": {"type": "object"}}},
    ),
    "block": Tool(
        _block,
        "Show or change a core block (human, persona, ...), which is always in context.",
        {},
        {"name": _TEXT, "action": {"enum": ["show", "append", "replace", "rewrite"]}, "text": _TEXT, "old": _TEXT},
    ),
}


def _call(memory: Memory, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        if (tool := TOOLS.get(name)) is None:
            raise MemctlError(f"No tool is named {name!r}. There are: {', '.join(TOOLS)}.")
        given = {key: value for key, value in arguments.items() if value is not None}
        validator = jsonschema.Draft202012Validator({**tool.schema, "additionalProperties": False})
        if wrong := next(validator.iter_errors(given), None):
            raise MemctlError(f"{wrong.message[:300]}. {name} takes: {', '.join(tool.schema['properties'])}.")
        text, failed = tool.run(memory, **given), False
    except (MemctlError, OSError) as error:
        text, failed = explain(error), True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def serve(memory: Memory) -> None:
    # Writes may wait for the lock, so reads have a thread of their own. Each thread keeps its cache open.
    reading, writing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    async def list_tools(*_: object) -> types.ListToolsResult:
        hints = {True: types.ToolAnnotations(read_only_hint=True), False: None}
        tools = [
            types.Tool(
                name=name, description=tool.description, input_schema=tool.schema, annotations=hints[tool.read_only]
            )
            for name, tool in TOOLS.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        pool = reading if params.name in TOOLS and TOOLS[params.name].read_only else writing
        return await asyncio.wrap_future(pool.submit(_call, memory, params.name, params.arguments or {}))

    async def list_resources(*_: object) -> types.ListResourcesResult:
        index = types.Resource(
            name="index", uri=_INDEX_URI, description="What the memory holds", mime_type="text/markdown"
        )
        return types.ListResourcesResult(resources=[index])

    async def read_resource(_: object, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if params.uri != _INDEX_URI:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {_INDEX_URI}.")
        text = await asyncio.wrap_future(reading.submit(memory.index))
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=_INDEX_URI, mime_type="text/markdown", text=text)]
        )

    server: Server[Any] = Server(
        "memctl",
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())
    writing.shutdown()
