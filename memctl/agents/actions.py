"""What a tool call is about to touch or run. The clients name their tools differently, but its arguments much alike."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False  # The hook on each tool call has no time to import `typing`.
if TYPE_CHECKING:
    from memctl.agents.events import Json

_PATH_ARGUMENTS = ("file_path", "filePath", "path", "notebook_path", "absolute_path")
_FOLDER_ARGUMENTS = ("workdir", "working_directory", "dir_path")
_TEXT_ARGUMENTS = ("command", "patchText", "input")
_ARGUMENTS = (*_PATH_ARGUMENTS, *_FOLDER_ARGUMENTS, *_TEXT_ARGUMENTS)
_PATCH = "*** Begin Patch"
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$"
_MOST = 100


def session_of(raw: Json) -> tuple[str, str]:
    """The session of an event, and the sub-agent, if it comes from one."""
    return str(raw.get("session_id") or raw.get("conversation_id")), str(raw.get("agent_id") or "")


def conversation_key(client: str, session: str, agent: str) -> str:
    return f"conversation {client} {session} {agent}"


def read_action(arguments: Json | str, folder: str, roots: list[str]) -> tuple[list[str], list[str]]:
    """The paths from the root of their worktree, with a slash after each folder, and the commands."""
    if isinstance(arguments, str):
        arguments = {"input": arguments}
    texts = {name: _nameable(arguments[name]) for name in _ARGUMENTS if isinstance(arguments.get(name), str)}
    folder = os.path.join(folder, *(texts[name] for name in _FOLDER_ARGUMENTS if name in texts))
    paths = [os.path.join(folder, texts[name]) for name in _PATH_ARGUMENTS if name in texts]
    for text in (texts[name] for name in _TEXT_ARGUMENTS if name in texts):
        if _PATCH in text:
            paths += [os.path.join(folder, name) for name in re.findall(_PATCHED_FILE, text)]
    commands: list[list[str]] = []
    if "command" in texts and not texts["command"].lstrip().startswith(_PATCH):
        from memctl.agents.shell import read_line

        commands, named = read_line(texts["command"], folder)
        paths += named
    inside = [_from_root(path, roots) for path in list(dict.fromkeys(paths))[:_MOST]]
    return [path for path in inside if path], [_spelled(words) for words in commands[:_MOST]]


def with_earlier_names(paths: list[str], renames: dict[str, str]) -> dict[str, str]:
    """Each path, by every name that it has had. `renames` has the new names of files and folders, by the old."""
    names = {}
    for path in paths:
        names[path] = path
        for old, new in renames.items():
            if f"{path}/".startswith(f"{new}/"):
                names[old + path.removeprefix(new)] = path
    return names


def _nameable(text: str) -> str:
    """Without what JSON can hold and a file's name cannot."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def _from_root(path: str, roots: list[str]) -> str:
    """Empty for a root itself, and for what lies outside them. One worktree may lie within another."""
    path = os.path.normpath(path)
    folder, name = os.path.split(path)
    # A link may lead into the checkout, or a folder of the checkout may be a link that leads out of it.
    for spelling in (os.path.join(os.path.realpath(folder), name), path):
        for root in sorted(roots, key=len, reverse=True):
            prefix = os.path.join(root, "")
            if os.path.normcase(spelling + os.sep).startswith(os.path.normcase(prefix)):
                inside = spelling[len(prefix) :].replace(os.sep, "/")
                return f"{inside}/" if inside and os.path.isdir(path) else inside
    return ""


def _spelled(words: list[str]) -> str:
    """With a space between its words and none within them, and its program by name alone."""
    program, *rest = ["_".join(word.split()) or "_" for word in words]
    return " ".join([os.path.basename(program), *rest])
