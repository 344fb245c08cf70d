"""The command line: parse, call Memory, print."""

import gc
import os
import sys

from memctl.errors import MemctlError, explain


def main() -> None:
    # The arrays here are small, and starting a pool of threads for them takes longer than a search.
    if "consolidate" not in sys.argv and "import" not in sys.argv:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            status = _run(sys.argv[1:])
            sys.stdout.flush()
        except BrokenPipeError:
            status = 0  # The reader has seen all that it wanted.
        except (MemctlError, OSError) as error:
            print(f"memctl: {explain(error)}", file=sys.stderr)
            status = 1
        sys.stderr.flush()
    except (KeyboardInterrupt, BrokenPipeError):
        status = 130
    # All is written and closed. Unloading the encoder's libraries would only keep the caller waiting.
    os._exit(status)


def _run(arguments: list[str]) -> int:
    from memctl.cli.app import run

    return run(arguments)
