"""How memctl reports trouble."""

import errno
import logging
from collections.abc import Callable

log = logging.getLogger("memctl")


class MemctlError(Exception):
    """A failure the caller can fix. The message says how."""


class NotFoundError(MemctlError):
    """No entry or topic has that name."""


class BlockedError(MemctlError):
    """The system does not let this process write where it must."""


def is_blocked(error: Exception) -> bool:
    denied = isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    return denied or isinstance(error, BlockedError)


def explain(error: Exception) -> str:
    """One line with the cause and the next step, for a failure that is not a bug."""
    if isinstance(error, OSError) and error.errno:
        where = f" {error.filename}" if error.filename else " a file"
        return f"Cannot use{where}: {error.strerror or error}. Check the path, its permissions and the free space."
    return str(error)


def warning_once() -> Callable[[str], None]:
    """A function that logs each message once, however often a long-running process meets its cause."""
    said: set[str] = set()

    def warn(message: str) -> None:
        if message not in said:
            said.add(message)
            log.warning("%s", message)

    return warn
