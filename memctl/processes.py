"""Starting memctl again, from cron, git, a hook or the background."""

import subprocess
import sys
from pathlib import Path


def python_module(module: str = "memctl") -> list[str]:
    # -P keeps the working folder off the import path: it may hold someone else's `memctl/`.
    return [sys.executable, "-P", "-m", module]


def detach(*arguments: str, folder: Path | None = None) -> None:
    """Run a memctl command that outlives this process and holds none of its pipes."""
    subprocess.Popen(
        [*python_module(), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder or Path(sys.executable).anchor,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
