"""Readers for the JSON of other memory stores: Letta, DeerFlow, mem0 and the MCP reference server."""

import re
from collections import defaultdict
from typing import Any

from memctl.importers.batch import Batch, Format, fields, items
from memctl.store.names import slug


def is_letta(data: dict[str, Any]) -> bool:
    return "corememory" in data or "blocks" in data or any(_own_blocks(fields(a)) for a in items(data.get("agents")))


def _own_blocks(agent: dict[str, Any]) -> list[Any]:
    return items(agent.get("corememory") or agent.get("memoryblocks") or fields(agent.get("memory")).get("blocks"))


def read_letta(data: dict[str, Any]) -> Batch:
    """Of several agents, each gets blocks of its own, such as `persona-ada`. What all of them share stays one block."""
    batch = Batch(Format.LETTA)
    agents = [fields(agent) for agent in items(data.get("agents"))]
    listed = [fields(block) for block in items(data.get("blocks")) or _own_blocks(data)]
    missing_ids = {str(id) for agent in agents for id in items(agent.get("blockids"))}
    owners: dict[str, list[str]] = defaultdict(list)
    own = []
    for number, agent in enumerate(agents, 1):
        name = slug(str(agent.get("name") or "")) or str(number)
        own += [(fields(block), [name]) for block in _own_blocks(agent)]
        for id in items(agent.get("blockids")):
            owners[str(id)].append(name)
    for block, names in [*((block, owners[str(block.get("id"))]) for block in listed), *own]:
        missing_ids.discard(str(block.get("id")))
        label = slug(str(block.get("label") or "").removeprefix("system/")) or "context"
        if len(names) < len(agents):
            label = slug("-".join([label, *names]))
        if label in batch.headers:
            label = f"{len(batch.headers) + 1}-{label}"
        batch.add_block(label, block.get("value"))
        batch.note_unused(block, ("label", "value", "id"))
    for id in sorted(missing_ids):
        batch.skip(id, f"the agent {owners[id][0]} has this block, but the file does not hold it")
        batch.is_damaged = True
    batch.note_unused(data, ("blocks", "corememory", "createdat"))
    return batch


def read_deerflow(data: dict[str, Any]) -> Batch:
    batch = Batch(Format.DEERFLOW)
    for group in ("user", "history"):
        if not isinstance(data.get(group), dict):
            continue
        for name, section in data[group].items():
            if summary := fields(section).get("summary"):
                heading = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
                batch.add(name, summary, group, heading, date=fields(section).get("updatedat"))
    for fact in map(fields, items(data.get("facts"))):
        add_deerflow_fact(batch, fact)
    return batch


def add_deerflow_fact(batch: Batch, fact: dict[str, Any]) -> None:
    text, source, category = fact.get("content"), fact.get("source"), fact.get("category")
    if isinstance(text, str) and fact.get("sourceerror"):
        text += f"\nThis corrects: {fact['sourceerror']}"
    if isinstance(source, dict):
        source = fields(source).get("threadid")
    tags = {"date": fact.get("createdat"), "confidence": fact.get("confidence"), "source": items(source)}
    batch.add(fact.get("id"), text, category, kind=category, **tags)
    batch.note_unused(fact, ("id", "content", "category", "confidence", "createdat", "source", "sourceerror"))


def read_mem0(results: list[Any]) -> Batch:
    batch = Batch(Format.MEM0)
    rows = [fields(row) for row in results]
    owners = [row.get("userid") or row.get("agentid") for row in rows]
    several = len(set(map(str, owners))) > 1
    used = ["id", "memory", "categories", "createdat", "updatedat", "expirationdate"]
    if several:
        used += ["userid", "agentid"]
    for row, owner in zip(rows, owners, strict=True):
        category = next(iter(items(row.get("categories"))), "")
        tags = {"date": row.get("updatedat") or row.get("createdat"), "expires": row.get("expirationdate")}
        # "Prefers tabs" is two facts if two people's memories say it.
        batch.add(row.get("id"), row.get("memory"), category, owner if several else "", kind=category, **tags)
        batch.note_unused(row, used)
    return batch


def read_graph(records: list[Any]) -> Batch:
    batch = Batch(Format.GRAPH)
    rows = [fields(record) for record in records]
    kinds = {str(row.get("name")): row.get("entitytype") for row in rows if "entitytype" in row}
    for number, row in enumerate(rows, 1):
        if "entitytype" in row and (name := row.get("name")):
            kind = row["entitytype"]
            for said in items(row.get("observations")) or [kind]:
                if isinstance(said, str) and said.strip():
                    # An observation leaves its subject out, and means nothing without it.
                    batch.add(name, f"{name}: {said}", kind, kind=kind)
                else:
                    batch.skip(name, "it has no text")
        elif all(row.get(key) for key in ("from", "relationtype", "to")):
            relation = str(row["relationtype"]).replace("_", " ")
            topic = kinds.get(str(row["from"])) or "relations"
            batch.add(number, f"{row['from']} {relation} {row['to']}", topic, kind="relation")
        else:
            batch.skip(f"record {number}", "it is neither an entity nor a relation")
            batch.is_damaged = True
        batch.note_unused(row, ("type", "name", "entitytype", "observations", "from", "to", "relationtype"))
    return batch
