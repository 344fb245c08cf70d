"""Checks the cues that a caller gives an entry, which say when it will be needed."""

from pathlib import Path

from memctl.errors import MemctlError
from memctl.store import secrets
from memctl.store.tags import Tags

_MAX_CUE_CHARS = 2000


def checked(tags: Tags, checkout: Path | None) -> Tags:
    """The tags with their paths written from the checkout's root. A credential in any tag is refused."""
    cues = {"when": tags.when or "", "files": "\n".join(tags.files), "commands": "\n".join(tags.commands)}
    for name, cue in cues.items():
        if len(cue) > _MAX_CUE_CHARS:
            raise MemctlError(f"`{name}` is over {_MAX_CUE_CHARS:,} characters. Give a shorter cue.")
        # As given, since a tag's brackets and escapes could hide the shape of a credential.
        secrets.refuse_secret(cue, tags.not_secret)
    secrets.refuse_secret(str(tags._replace(when=None, files=(), commands=())))
    patterns = [_from_root(pattern, checkout) for pattern in tags.files]
    return tags._replace(files=tuple(dict.fromkeys(patterns)))


def _from_root(pattern: str, checkout: Path | None) -> str:
    if pattern.count("{") > pattern.count("}"):
        raise MemctlError("`files` takes gitignore's syntax, which has no {a,b}. Give each pattern in full.")
    if checkout and Path(pattern).is_absolute() and (path := Path(pattern).resolve()).is_relative_to(checkout):
        pattern = f"./{path.relative_to(checkout).as_posix()}"
    if not pattern.startswith("./"):
        return pattern
    inside = pattern.removeprefix("./")
    if inside in ("", "."):
        return "*"
    # Without a slash before or within it, a pattern would match that name in every folder.
    return inside if "/" in inside.rstrip("/") else f"/{inside}"
