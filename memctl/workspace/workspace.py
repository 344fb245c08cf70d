"""A store opened for use: its settings, caches, encoder and the caller's project."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memctl.cache.cache import Cache
from memctl.cache.database import Database
from memctl.cache.documents import Document, Outline
from memctl.cache.local import Local
from memctl.encoder.fetching import Download, find_model
from memctl.errors import MemctlError, NotFoundError, log
from memctl.processes import detach
from memctl.settings import Settings
from memctl.store.entry import INDEX, topic_name
from memctl.store.layout import ARCHIVE, Store, stamp
from memctl.store.lock import try_lock
from memctl.store.names import slug
from memctl.store.projects.project import Project, Projects
from memctl.store.projects.switch import why_off

if TYPE_CHECKING:
    from memctl.encoder.model import Encoder


def _parse_topic(path: str, text: str) -> Document:
    from memctl.cache.outline import describe
    from memctl.store.archive import retired_ids
    from memctl.store.index import written_by_hand
    from memctl.store.topic import read_topic

    if path == ARCHIVE:
        return Document(Outline(""), retired=retired_ids(text))
    if path == INDEX:
        return Document(Outline(""), written_by_hand(text, text))
    return describe(read_topic(topic_name(path), text))


def _parse_archive(path: str, text: str) -> Document:
    from memctl.store.archive import archived_entries

    return Document(Outline("archive"), archived_entries(text))


class Workspace:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        cwd: Path | None,
        download: Download,
        parse_transcript: Callable[[str, str], Document],
    ) -> None:
        self.store, self.settings, self.download, self._cwd = store, settings, download, cwd
        self.topics = Cache(store, "topics", self._scan_topics, _parse_topic)
        self.archive = Cache(store, "archive", lambda: self._scan(ARCHIVE), _parse_archive)
        self.transcripts = Cache(store, "transcripts", lambda: store.scan("transcripts", ".jsonl"), parse_transcript)
        self.local = Local(store)
        self.projects = Projects(store.root)
        self.caches = [self.topics, self.archive, self.transcripts]
        self._said: set[str] = set()
        self._helped_until = 0.0

    def _scan_topics(self) -> list[tuple[str, str]]:
        return [*self.store.scan("topics", ".md"), *self._scan(INDEX), *self._scan(ARCHIVE)]

    def _scan(self, name: str) -> Iterator[tuple[str, str]]:
        if (path := self.store.root / name).is_file():
            yield name, stamp(path.stat())

    def warn(self, message: str) -> None:
        """Say a thing once, however often a long-running process meets it."""
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)

    def fresh(self, question: str | None = None) -> Cache:
        """The topics as they are on disk now, or with a question, at least those that bear on it."""
        self.store.check_format()
        if not self.topics.refresh(question):
            self.catch_up()
        problems = self.topics.problems()
        for problem in problems[:3]:
            self.warn(problem)
        if len(problems) > 3:
            self.warn(f"{len(problems) - 3} more problems in topic files. `memctl doctor` lists them.")
        return self.topics

    def warn_if_absent(self) -> bool:
        """For commands that only read, and would otherwise answer a mistyped path with silence."""
        if absent := not self.store.exists():
            self.warn(f"No memory store at {self.store.root} yet. `memctl add` creates one.")
        return absent

    @property
    def databases(self) -> list[Database]:
        return [self.local.database, *(cache.database for cache in self.caches)]

    @cached_property
    def encoder(self) -> "Encoder | None":
        if not self.settings.uses_model:
            return None
        for _ in range(2):
            if (folder := find_model(self.settings.model, self.download)) is None:
                break
            from memctl.encoder.loading import load_encoder

            try:
                return load_encoder(folder)
            except Exception:  # Damaged, or prepared by another runtime, which has no common error type.
                shutil.rmtree(folder, ignore_errors=True)
        self.warn("Searching by keyword only. Run `memctl init` with a network to search by meaning too.")
        return None

    def complete_vectors(self, cache: Cache) -> None:
        if cache.size() and self.encoder:
            from memctl.cache import vectors

            vectors.complete(cache, self.encoder)

    def catch_up(self) -> None:
        """Say that the cache is behind, and have a background process finish it."""
        self.warn("Searching mostly by keyword while the index and vectors catch up. `memctl init` finishes them now.")
        if not self.settings.auto_consolidate or not self.store.cache.is_dir() or time.monotonic() < self._helped_until:
            return
        with suppress(MemctlError), try_lock(self.store.cache / "encoding.lock") as idle:  # Fails if read-only.
            if idle:
                self._helped_until = time.monotonic() + 10
                detach("encode", "--store", str(self.store.root))

    def finish_catching_up(self) -> None:
        with try_lock(self.store.cache / "encoding.lock", 1) as held:
            for cache in self.caches if held else ():
                if cache.exists():
                    cache.refresh()
                    self.complete_vectors(cache)

    def refresh_vectors(self) -> None:
        """After a small write, do what the next search would otherwise have to."""
        self.topics.refresh()
        if encoder := self.__dict__.get("encoder"):
            from memctl.cache import vectors

            vectors.encode(self.topics, encoder, vectors.missing(self.topics, encoder, 16))
            vectors.seal(self.topics)

    @property
    def folder(self) -> Path:
        try:
            return (self._cwd or Path.cwd()).resolve()
        except OSError:
            return Path(self.store.root.anchor)  # The working folder has been deleted.

    @property
    def checkout(self) -> Path | None:
        found = self.projects.checkout_at(self.folder)
        return found.folder if found else None

    @property
    def here(self) -> Project:
        return self.projects.at(self.folder)

    @property
    def project(self) -> str:
        """The folder under topics/ for new facts, or "" outside any project."""
        here = self.here
        return "" if here.is_plain else here.name

    @property
    def off(self) -> str:
        """What has switched memctl off here, or "" if it is on."""
        return why_off(self.projects, self.folder)

    def topics_named(self, name: str) -> list[str]:
        """The topics that a name can mean: its own, or those of that name in any project, or all of a project."""
        wanted = "/".join(map(slug, name.removeprefix("topics/").removesuffix(".md").strip("/").split("/")))
        found = []
        for topic in self.topics.names():
            parts = [slug(part) for part in topic.split("/")]
            if wanted in ("/".join(parts), parts[-1], parts[0]):
                found.append(topic)
        if not found:
            raise NotFoundError(f"No topic is named {name!r}. {self.store.root / INDEX} lists them.")
        return found
