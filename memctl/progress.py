"""A progress bar on stderr, shown only to a person at a terminal."""

import sys
from collections.abc import Iterable


def track(steps: Iterable[int], total: int, label: str) -> None:
    """Run through `steps`, each of which is an amount of work done."""
    if not sys.stderr.isatty():
        for _ in steps:
            pass
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        for amount in steps:
            bar.advance(task, amount)
