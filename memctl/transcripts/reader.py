"""Streams the messages of a transcript file, whichever client wrote it."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from memctl import files
from memctl.errors import MemctlError
from memctl.transcripts.messages import Message, read_message

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIXES = (".jsonl", ".json", ".ndjson", ".jsonl.zst")
_CHUNK = 2**20
_DAMAGED = object()
_NOT_THE_HUMAN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_LIST_START = r'\s*(?:\{.*?"messages"\s*:\s*)?\[(?=\s*\{)'


class Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cwd: str | None = None  # Where the conversation took place, once a record has said so.
        self.garbled: list[int] = []  # Lines of messages that are not UTF-8.
        self.damaged: list[int] = []  # Lines that are not valid JSON.

    def __iter__(self) -> Iterator[Message]:
        seen: set[int] = set()
        for line, record in self._records():
            if record is _DAMAGED:
                self.damaged.append(line)
            if not isinstance(record, dict) or any(map(record.get, _NOT_THE_HUMAN)):
                continue
            payload = record.get("payload")
            cwd = record.get("cwd") or (payload.get("cwd") if isinstance(payload, dict) else None)
            self.cwd = self.cwd or (cwd if isinstance(cwd, str) else None)
            if payload and record.get("type") != "response_item":
                continue  # Codex repeats its messages as events.
            if isinstance(queued := record.get("attachment"), dict) and queued.get("type") == "queued_command":
                record = {"role": "user", "content": queued.get("prompt"), "timestamp": record.get("timestamp")}
            for inner in record["messages"] if isinstance(record.get("messages"), list) else [record]:
                if not (message := read_message(inner)) or not message.is_speech:
                    continue
                # Claude Code repeats records when a session is resumed.
                if (key := hash((str(record.get("uuid")), message.text))) not in seen:
                    seen.update([key] if record.get("uuid") else ())
                    if not message.text.isascii() and re.search("[\udc80-\udcff]", message.text):
                        self.garbled.append(line)
                    yield message._replace(line=line)
        with suppress(OSError, ValueError, KeyError, TypeError):
            if self.cwd is None and self.path.name == "transcript.jsonl":  # Amplifier
                self.cwd = str(json.loads(self.path.with_name("metadata.json").read_bytes())["working_dir"])

    def _open(self) -> IO[str]:
        opener: Any = zstd.open if self.path.suffix.lower() == ".zst" else open
        # A half-written last line may end in the middle of a character.
        file: IO[str] = opener(self.path, "rt", encoding="utf-8-sig", errors="surrogateescape")
        return file

    def _records(self) -> Iterator[tuple[int, Any]]:
        with suppress(EOFError, zstd.ZstdError):
            with self._open() as file:
                head = file.read(_CHUNK)
                if "\0" in head[:8]:
                    raise MemctlError(f"{self.path} is not UTF-8 text. Save it as UTF-8.")
                is_lines = _load(head.lstrip().partition("\n")[0], dict) is not None
                if not is_lines and (start := re.match(_LIST_START, head, re.S)):
                    yield from _list_items(file, head, start.end())
                    return
            with self._open() as file:
                yield from _lines(file)


def _load(text: str, kind: type) -> Any:
    try:
        return value if isinstance(value := json.loads(text), kind) else None
    except (ValueError, RecursionError):
        return None


def _lines(file: IO[str]) -> Iterator[tuple[int, Any]]:
    number = 1
    while line := file.readline(files.MAX_FILE_BYTES):
        record = _load(line, object) if line.strip() else {}
        # A last line without its end is still being written.
        yield number, _DAMAGED if record is None and line.endswith("\n") else record
        number += line.endswith("\n")


def _list_items(file: IO[str], buffer: str, at: int) -> Iterator[tuple[int, Any]]:
    """The items of a JSON list, and the line on which each starts, without holding the whole list."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    line, counted = 1, 0
    while True:
        at = between.end() if (between := gap.match(buffer, at)) else at
        line, counted = line + buffer.count("\n", counted, at), at
        try:
            item, at = decoder.raw_decode(buffer, at)
        except (ValueError, RecursionError):
            rest = buffer[at:]
            if (
                rest.startswith("]")
                or len(rest) > files.MAX_FILE_BYTES
                or not (more := file.read(max(_CHUNK, len(rest))))
            ):
                yield line, None if rest.startswith("]") else _DAMAGED
                return
            buffer, at, counted = rest + more, 0, 0
        else:
            yield line, item
