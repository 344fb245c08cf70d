"""Finds the files to import, and recognises each one's format from its content."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memctl import files
from memctl.errors import MemctlError
from memctl.importers import amplifier, characters, other_stores
from memctl.importers.batch import Batch, fields, items
from memctl.importers.export import EXPORT, read_export
from memctl.importers.markdown import read_markdown
from memctl.store.index import is_index_path
from memctl.store.private import holds_private, public_data, without_private
from memctl.store.secrets.formats import WHOLE_PRIVATE_KEY

_NOTES, _JSON, _YAML = (".md", ".markdown", ".mdc", ".txt"), (".json", ".jsonl", ".af"), (".yaml", ".yml")
_NOT_NOTES = ("node_modules", "venv", "__pycache__", ".git", ".venv", ".obsidian", ".trash", ".meta")
_SAMPLED_ROWS = 100
_UNKNOWN = "{} is in no format that memctl imports. For a conversation, use `memctl transcripts add`."


def source_files(path: Path, store: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name not in _NOT_NOTES and Path(folder, name) != store)
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(_NOTES + _JSON + _YAML))


def reason_to_pass_over(file: Path, root: Path) -> str | None:
    """For a file in a folder that only describes or lists the memories beside it."""
    if file.name == "README.md" and file.with_name("memory-store.yaml").exists():
        return "it is Amplifier's guide, not a memory"
    inside = file.relative_to(root).as_posix()
    if (root / ".meta" / "format").exists() and (is_index_path(inside) or inside == "archive.md"):
        return "it is another store's index or archive"
    return None


def read_source(path: Path) -> Batch:
    if not path.is_file():
        raise MemctlError(f"{path} is not a file or folder. Check the path.")
    text, suffix = files.plain(files.read_text(path)), path.suffix.lower()
    if suffix in _JSON or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        batch = _read_json(text, str(path))
    else:
        batch = _read_text(without_private(text), path)  # First, since the tags may enclose several entries.
    if holds_private(text):
        batch.skip("<private>", "text within these tags is never stored")
    return batch


def _read_text(text: str, path: Path) -> Batch:
    suffix = path.suffix.lower()
    if suffix not in (".md", ".markdown", ".mdc"):
        if re.search(amplifier.MEMORY_START, text) or re.match(r"(?i)(?:\s*#.*)*\s*memories:", text):
            return amplifier.read_memory_store(text)
        if re.search(amplifier.WORK_LOG_KEYS, text):
            return amplifier.read_work_log(text)
    # On one line, so that a key stays in one entry, where it is redacted whole.
    text = re.sub(WHOLE_PRIVATE_KEY, lambda found: found[0].replace("\n", " "), text)
    if re.search(characters.PERSONA_SECTION, text):
        return characters.read_persona(text)
    if suffix in _YAML:
        raise MemctlError(_UNKNOWN.format(path))
    return read_markdown(text)


def _read_json(text: str, name: str) -> Batch:
    broken = []
    try:
        data = files.load_json(text, name)
    except MemctlError:
        data = []
        for number, line in enumerate(text.split("\n"), 1):
            try:
                if line.strip():
                    data.append(json.loads(line))
            except (ValueError, RecursionError):
                broken.append((f"line {number}", "it is not valid JSON"))
        if sum(isinstance(row, dict) for row in data) < max(len(broken), 1):
            raise
    if isinstance(data, str):  # One of Letta's exports is encoded twice.
        data = files.load_json(data, name)
    if _depth(data) > files.MAX_NESTING:
        raise MemctlError(f"{name} is nested over {files.MAX_NESTING} levels deep. Flatten it.")
    try:
        json.dumps(data, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        data = json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    if (batch := _recognise(public_data(data))) is None:
        raise MemctlError(_UNKNOWN.format(name))
    batch.skipped += broken
    return batch


def _depth(data: object) -> int:
    level, depth = [data], 0
    while level := [inner for value in level if isinstance(value, dict | list) for inner in items(value)]:
        depth += 1
    return depth


def _recognise(data: Any) -> Batch | None:
    top = fields(data)
    inner = fields(top.get("data")) if "spec" in top else top
    if "entries" in inner:
        return characters.read_lorebook(inner, in_card=isinstance(inner["entries"], list))
    if not inner.keys().isdisjoint(("characterbook", "firstmes", "personality")) or (inner is not top and inner):
        return characters.read_card(inner)
    if "corememory" in top or "blocks" in top:
        return other_stores.read_letta(top)
    if "facts" in top or {"user", "history"} <= top.keys():
        return other_stores.read_deerflow(top)
    if "entities" in top:
        return other_stores.read_graph(items(top["entities"]) + items(top.get("relations")))
    rows = data if isinstance(data, list) else [data]
    if "results" in top:
        rows = items(top["results"])
    keys = {key for row in rows[:_SAMPLED_ROWS] for key in fields(row)}
    if EXPORT in keys:
        return read_export(rows)
    if "memory" in keys or ("results" in top and not rows):
        return other_stores.read_mem0(rows)
    if keys & {"entitytype", "relationtype"}:
        return other_stores.read_graph(rows)
    return None
