"""Puts the context into a list of messages, in that list's own shape."""

import json
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from memctl.context.assemble import assemble
from memctl.errors import MemctlError
from memctl.search.tokens import count_each
from memctl.search.workspace import Workspace
from memctl.transcripts.messages import CLOSE, OPEN, fields_of, read_message

_TOKENS_PER_MESSAGE = 4


def _role(message: object) -> str:
    return found.role if (found := read_message(message)) else ""


def _is_memory(message: object) -> bool:
    content = fields_of(message).get("content")
    if isinstance(content, list) and len(content) == 1:
        content = content[0].get("text") if isinstance(content[0], Mapping) else content[0]
    return (
        isinstance(content, str) and content.startswith(OPEN) and content.endswith(CLOSE) and content.count(OPEN) == 1
    )


def _like(example: object, role: str, text: str) -> Any:
    """A message of the same kind as the example."""
    kind = "system" if role == "system" else "human"
    name = f"{kind.title()}Message"
    if type(example).__module__.startswith("langchain"):
        return getattr(import_module("langchain_core.messages"), name)(content=text)
    if not isinstance(example, Mapping) or "role" in example or "type" not in example:
        return {"role": role, "content": text}
    if "lc" in example:
        return {**example, "id": [*example["id"][:-1], name], "kwargs": {"content": text, "type": kind}}
    return (
        {"type": kind, "data": {"content": text, "type": kind}}
        if "data" in example
        else {"type": kind, "content": text}
    )


def _costs(messages: Sequence[object]) -> list[int]:
    texts = []
    for fields in map(fields_of, messages):
        parts = [fields.get(name) for name in ("content", "tool_calls", "arguments", "output")]
        texts.append(
            "".join(p if isinstance(p, str) else json.dumps(p, default=str, ensure_ascii=False) for p in parts if p)
        )
    return [count + _TOKENS_PER_MESSAGE for count in count_each([t.encode(errors="replace").decode() for t in texts])]


def inject(
    workspace: Workspace, messages: Sequence[Any], budget: int, total_budget: int | None, role: str | None
) -> list[Any]:
    kept = [message for message in messages if not _is_memory(message)]
    roles = [_role(message) for message in kept]
    start = next((at for at, found in enumerate(roles) if found != "system"), len(kept))
    # Anthropic's lists have no system messages, and every API takes a user message.
    role = role or ("system" if "system" in roles else "user")
    # A history can start only with a user message, or a tool's result would lose its call.
    cuts = [at for at, found in enumerate(roles) if at == start or (at > start and found == "user")] or [start]
    costs = _costs(kept) if total_budget is not None else []
    if total_budget is not None:
        spare = total_budget - sum(costs[:start]) - sum(costs[cuts[-1] :])
        if spare < 0:
            raise MemctlError(f"The system messages and the last turn alone are {-spare} tokens over total_budget.")
        budget = max(min(budget, spare - _TOKENS_PER_MESSAGE), 1)
    context = assemble(workspace, kept, budget, apart=True)
    example = kept[0] if kept else None
    memory = [_like(example, role, str(context))] if context else []
    deep = {depth: _like(example, role, text) for depth, text in context.deep.items()}
    cut = start
    if total_budget is not None:
        room = total_budget - sum(costs[:start]) - sum(_costs([*memory, *deep.values()]))
        if sum(costs[cuts[-1] :]) > room:
            return inject(workspace, kept, budget - _TOKENS_PER_MESSAGE * len(deep), total_budget, role)
        cut = next(at for at in cuts if sum(costs[at:]) <= room)
    history = kept[cut:]
    for depth in sorted(deep, reverse=True):
        at = max(len(history) - depth, 0)
        while 0 < at < len(history) and (_role(history[at]) == "tool" or _calls_tools(history[at - 1])):
            at -= 1
        history.insert(at, deep[depth])
    return [*kept[:start], *memory, *history]


def _calls_tools(message: object) -> bool:
    return (found := read_message(message)) is not None and found.calls_tools
