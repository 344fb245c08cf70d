"""The merge driver. Each store's git configuration names it, as `python -m memctl.store.merge`."""

import sys
from pathlib import Path

from memctl import files
from memctl.errors import MemctlError
from memctl.store.merge.one_file import merge_file


def main(base: str, ours: str, theirs: str, path: str) -> None:
    try:
        merged = merge_file(path, *(files.read_text(Path(name)) for name in (base, ours, theirs)))
    except MemctlError as error:
        sys.exit(f"memctl cannot merge {path}: {error}")
    Path(ours).write_bytes(merged.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
