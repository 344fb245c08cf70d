"""A checkout's `.memory/`, with the face of a store, so that the same cache and the same write path serve it.

Only its topics are in the checkout. Its archive and records would conflict in pull requests, so they stay on this
machine, in the owner's store but outside its history.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memctl import files
from memctl.errors import MemctlError
from memctl.store.entry import TEAM_FOLDER, is_team_path
from memctl.store.layout import FORMAT_FILE, Store, stamp, stamped_size
from memctl.store.team import checkout_files

MAX_FILE_BYTES, MAX_DEPTH = 2**20, 3
# Of the whole folder.
MAX_BYTES, MAX_LINES, MAX_FILES, MAX_PATTERNS = 4 * 2**20, 50_000, 1000, 20_000
_CUES = r"(?i)\[\s*(?:files|commands)\s*:[^\[\]\n]*"
# Under the store's private folder, and under its cache.
KEPT_IN = "team"
CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7})(?:\s|$)"
_ATTRIBUTES = f"{TEAM_FOLDER}/.gitattributes"
_UNION = b"# Where two branches add at one spot, git keeps the lines of both.\n*.md merge=union\n"
_MERGE_ATTEMPTS = 100


class TeamFolder(Store):
    def __init__(self, owner: Store, checkout: Path, project_key: str) -> None:
        self.owner, self.checkout = owner, checkout
        self.git, self.private = owner.git, owner.private
        # A project's checkouts share their archive, and each has a cache of its own.
        self.root = owner.private / KEPT_IN / project_key
        self.cache = owner.cache / KEPT_IN / f"{project_key}-{checkout.stat().st_ino}"

    @property
    def is_a_store(self) -> bool:
        """Whether someone has given that name to a store of their own."""
        folder = self.checkout / TEAM_FOLDER
        return self.owner.root.is_relative_to(folder) or os.path.lexists(folder / FORMAT_FILE)

    def exists(self) -> bool:
        return (self.checkout / TEAM_FOLDER).is_dir()

    def read(self, path: str) -> str | None:
        if not is_team_path(path):
            return super().read(path)
        text = self.read_unchecked(path)
        if text and ("<<<" in text or ">>>" in text) and re.search(CONFLICT_MARKER, text):
            raise MemctlError(f"{path} holds conflict markers. Resolve the conflict first.")
        return text

    def read_unchecked(self, path: str) -> str | None:
        if path.count("/") > MAX_DEPTH:
            raise MemctlError(f"{path} is over the limit of {MAX_DEPTH} levels in {TEAM_FOLDER}/. Move it up.")
        data = checkout_files.read_bytes(self.checkout, path, MAX_FILE_BYTES + 1)
        if data is None:
            return None
        _require_file_size(path, len(data))
        return files.decode(data, path)

    def scan(self, folder: str, suffix: str) -> Iterator[tuple[str, str]]:
        """Its topic files, for which the store has the folder `topics`."""
        return iter(self.topic_files().items() if folder == "topics" else ())

    def topic_files(self) -> dict[str, str]:
        """Each one's stamp. Reading what is no ordinary file later says what is wrong with it."""
        return self._listed()[0]

    def other_files(self) -> list[str]:
        return self._listed()[1]

    def _listed(self) -> tuple[dict[str, str], list[str]]:
        if (self.checkout / TEAM_FOLDER).is_symlink():
            raise MemctlError(f"{TEAM_FOLDER} is a link, which memctl does not follow. Replace it with a folder.")
        stamps, others, waiting, seen = {}, [], [TEAM_FOLDER], 0
        while waiting:
            folder = waiting.pop()
            items = _listing(self.checkout / folder)
            if (seen := seen + len(items)) > MAX_FILES:
                raise _over(f"{MAX_FILES:,} files")
            for item in items:
                path = f"{folder}/{item.name}"
                with suppress(OSError):  # Removed since the listing.
                    if not item.is_dir(follow_symlinks=False):
                        if (item.name.lower().endswith(".md") or item.is_symlink()) and not is_readme(path):
                            stamps[path] = stamp(item.stat(follow_symlinks=False))
                        else:
                            others.append(path)
                    elif path.count("/") < MAX_DEPTH:
                        waiting.append(path)
                    else:
                        stamps[f"{path}/"] = "too deep"
        if sum(size for size in map(stamped_size, stamps.values()) if size <= MAX_FILE_BYTES) > MAX_BYTES:
            raise _over(f"{MAX_BYTES >> 20} MB")
        return stamps, others

    def require_limits(self, planned: Mapping[str, str | None]) -> dict[str, str]:
        """Gives the readable files, as they are or are planned. Size alone says little of how long they take."""
        texts = {path: text for path, text in planned.items() if text is not None}
        for path in self.topic_files().keys() - planned.keys():
            with suppress(MemctlError, OSError):
                texts[path] = self.read_unchecked(path) or ""
        whole = files.plain("".join(texts.values()))
        limits = {
            f"{MAX_FILES:,} files": len(texts) > MAX_FILES,
            f"{MAX_BYTES >> 20} MB": len(whole.encode()) > MAX_BYTES,
            f"{MAX_LINES:,} lines": whole.count("\n") > MAX_LINES,
            f"{MAX_PATTERNS:,} patterns": count_patterns(whole) > MAX_PATTERNS,
        }
        for limit, is_over in limits.items():
            if is_over:
                raise _over(limit)
        return texts

    def apply(self, changes: Mapping[str, tuple[str | None, str | None]]) -> None:
        """Write each file in one step. What gains an entry goes before what loses it, so a kill loses none."""
        topics = {path: new for path, (_, new) in changes.items() if is_team_path(path)}
        for path, text in topics.items():
            _require_file_size(path, len((text or "").encode()))
        self.require_limits(topics)
        if topics and not os.path.lexists(self.checkout / _ATTRIBUTES):
            checkout_files.swap(self.checkout, _ATTRIBUTES, None, _UNION)

        def turn(path: str) -> tuple[bool, bool]:
            old, new = changes[path]
            return len(new or "") < len(old or ""), path in topics

        for path in sorted(changes, key=turn):
            old, new = changes[path]
            if path in topics:
                self._write_topic(path, old, new)
            else:
                files.replace(self.inside(path), new or "")

    def _write_topic(self, path: str, old: str | None, new: str | None) -> None:
        now, merged = old, new
        for _ in range(_MERGE_ATTEMPTS):
            if checkout_files.swap(self.checkout, path, _encoded(now), _encoded(merged)):
                return
            # Someone saved the file since it was read. Their edit is kept.
            from memctl.store.merge.one_file import merge_file

            now = self.read(path)
            merged = merge_file(path, old or "", now or "", new or "")
        raise MemctlError(f"{path} keeps changing. Try again when it has stopped.")


def is_readme(path: str) -> bool:
    """It tells people what the folder is, and its examples are not rules."""
    return path.lower().endswith("/readme.md")


def count_patterns(text: str) -> int:
    """Of `files` and `commands`, without parsing the text."""
    return sum(tag.count(",") + tag.count("，") + 1 for tag in re.findall(_CUES, text))


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as listing:
        visible = (item for item in listing if item.name[0] != "." and item.name.isprintable())
        return list(islice(visible, MAX_FILES + 1))
    return []


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()


def _require_file_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise MemctlError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it into several topics.")


def _over(limit: str) -> MemctlError:
    return MemctlError(f"{TEAM_FOLDER}/ is over the limit of {limit}. Remove some of it.")
