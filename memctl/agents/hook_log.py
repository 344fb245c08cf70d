"""When each hook last ran, and how hooks have failed. Kept outside the store, which may be what is missing."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memctl.settings import cache_folder

_MAX_BYTES = 20_000


def _folder() -> Path:
    return cache_folder() / "hooks"


def record_run(client: str, event: str) -> None:
    with suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_folder() / f"{client}-{event}").touch()


def last_run(client: str, event: str) -> str | None:
    with suppress(OSError):
        return f"{datetime.fromtimestamp((_folder() / f'{client}-{event}').stat().st_mtime):%Y-%m-%d %H:%M}"
    return None


def record_failure(message: str) -> None:
    from memctl.store.entry import one_line
    from memctl.store.secrets import redact

    with suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        path = _folder() / "failures.log"
        full = path.exists() and path.stat().st_size > _MAX_BYTES
        with path.open("w" if full else "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M} {one_line(redact(message), 300)}\n")


def failures(count: int = 5) -> list[str]:
    with suppress(OSError):
        return (_folder() / "failures.log").read_text("utf-8", "replace").splitlines()[-count:]
    return []
