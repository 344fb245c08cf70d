"""Readers for the JSON of other memory stores: Letta, DeerFlow, mem0 and the MCP reference server."""

import re
from typing import Any

from memctl.importers.batch import Batch, Format, fields, items


def read_letta(data: dict[str, Any]) -> Batch:
    batch = Batch(Format.LETTA)
    inline = [block for agent in items(data.get("agents")) for block in items(fields(agent).get("memoryblocks"))]
    for block in map(fields, [*items(data.get("blocks") or data.get("corememory")), *inline]):
        label = str(block.get("label") or "context").removeprefix("system/").replace("/", "-")
        batch.add_block(label, block.get("value"))
        batch.note_unused(block, ("label", "value", "id"))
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
        batch.note_unused(row, ("type", "name", "entitytype", "observations", "from", "to", "relationtype"))
    return batch
