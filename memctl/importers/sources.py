"""Finds the files to import, and recognises each one's format from its content."""

import os
from collections.abc import Iterator
from pathlib import Path

from memctl import files
from memctl.errors import MemctlError
from memctl.importers.batch import Batch
from memctl.importers.markdown import read_markdown

_SUFFIXES = (".md", ".markdown", ".mdc", ".txt")
_NOT_NOTES = (".git", "node_modules", ".venv", "venv", ".obsidian", ".trash", "__pycache__")


def source_files(path: Path, store: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name not in _NOT_NOTES and Path(folder, name) != store)
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))


def read_source(path: Path) -> Batch:
    if not path.is_file():
        raise MemctlError(f"{path} is not a file or folder. Check the path.")
    return read_markdown(files.plain(files.read_text(path)))
