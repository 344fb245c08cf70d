"""What a whole command needs. A function that uses only one of these parts takes that part."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memctl.cache.caches import Caches
from memctl.cache.documents import Document
from memctl.encoder.fetching import Download
from memctl.encoder.lazy import LazyEncoder
from memctl.errors import MemctlError, warning_once
from memctl.settings import Settings
from memctl.store.layout import Store
from memctl.workspace.caller import Caller

if TYPE_CHECKING:
    from memctl.search.ranking import Ranker


class Workspace(NamedTuple):
    store: Store
    settings: Settings
    caches: Caches
    caller: Caller
    warn: Callable[[str], None]

    @property
    def ranker(self) -> "Ranker":
        from memctl.search.ranking import Ranker  # Deferred, since the hook on a tool call ranks nothing.

        return Ranker(self.caches, self.settings, self.caller.here)


def open_workspace(
    store: Store,
    settings: Settings,
    cwd: Path | None,
    download: Download,
    parse_transcript: Callable[[str, str], Document],
) -> Workspace:
    warn = warning_once()
    encoder = LazyEncoder(settings.model if settings.uses_model else None, download, _fetch_vocabulary, warn)
    caches = Caches(store, encoder, warn, settings.auto_consolidate, parse_transcript)
    return Workspace(store, settings, caches, Caller(store.root, cwd), warn)


def _fetch_vocabulary() -> None:
    from memctl.cache.vocabulary import fetch_vocabulary

    with suppress(MemctlError):
        fetch_vocabulary()
