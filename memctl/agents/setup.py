"""Installs memctl into a client's settings, and takes it out again. All that is not memctl's stays as it is."""

import json
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from memctl import files
from memctl.agents.clients import CLIENTS, Client, find_client
from memctl.agents.instructions import INSTRUCTIONS
from memctl.errors import MemctlError
from memctl.importers.markdown import INSTRUCTION_MARKS
from memctl.processes import python_module

# A file's text now and after the change. "" is a file that does not exist.
Edits = dict[Path, tuple[str, str]]
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'";&|<>])++"""
# The whole command, since one that also does something else is its owner's.
_OWN_HOOK = (
    rf"(?=.*memctl(?:\.exe)?'? hook ){_WORD}(?: -P -m memctl)? hook (?:{'|'.join(CLIENTS)})(?: --store {_WORD})?"
)
_RULE_HEADER = "---\ndescription: Long-term memory\nalwaysApply: true\n---\n"
# At the end of a session Codex waits at most this long, and Claude Code would wait for whatever is set.
_END_SECONDS = 3


def _read(path: Path) -> str:
    return files.read_text(path) if path.exists() else ""


def _folder(client: Client, project: Path | None) -> Path:
    return project / client.folder if project else client.user_folder()


def installed_in(name: str, project: Path | None) -> list[Path]:
    """The settings files, the user's and the project's, that hold memctl's hooks."""
    client, found = CLIENTS[name], []
    for path in dict.fromkeys(_folder(client, place) / client.hooks_file for place in (None, project)):
        with suppress(MemctlError, OSError):
            found += [path] if f" hook {name}" in (text := _read(path)) and "memctl" in text else []
    return found


def _program(shared: bool) -> list[str]:
    script = Path(sys.executable).with_name("memctl")
    # A project's settings go to other people's machines, where only the bare name can be right.
    if shared and shutil.which("memctl"):
        return ["memctl"]
    return [str(script)] if script.exists() else python_module()


def plan_setup(name: str, project: Path | None, store: Path | None, mcp: bool, remove: bool) -> Edits:
    client = find_client(name)
    folder, program = _folder(client, project), _program(shared=project is not None)
    where = ["--store", str(store)] if store else []
    hook = None if remove else shlex.join([*program, "hook", name, *where])
    steps: list[tuple[Path, Callable[[str, Path], str]]] = [
        (folder / client.hooks_file, partial(_edit_json, change=partial(_set_hooks, name=name, command=hook)))
    ]
    if name != "cursor":
        steps.append(((project or folder) / client.instructions_file, partial(_edit_instructions, remove=remove)))
    elif project:  # Cursor keeps a user's rules in no file. Its start hook gives the instructions instead.
        steps.append((folder / client.instructions_file, partial(_edit_rule, remove=remove)))
    if mcp or remove:
        server = None if remove else {"command": program[0], "args": [*program[1:], "mcp", *where]}
        steps.append(_server_step(name, folder, project, server))
    edits: Edits = {}
    for path, change in steps:
        path = path.resolve()  # People link these files to a dotfiles repository.
        old, current = edits.get(path) or (_read(path),) * 2
        edits[path] = (old, change(current, path))
    return {path: (old, new) for path, (old, new) in edits.items() if old != new}


def apply_setup(edits: Edits) -> None:
    for path, (_, new) in edits.items():
        if new:
            files.replace(path, new)
            continue
        path.unlink()
        for folder in path.parents[:2]:
            if folder.name in ("rules", *(client.folder for client in CLIENTS.values())):
                with suppress(OSError):
                    folder.rmdir()


def _server_step(
    name: str, folder: Path, project: Path | None, server: dict[str, Any] | None
) -> tuple[Path, Callable[[str, Path], str]]:
    if name == "codex":
        return folder / "config.toml", partial(_edit_toml, server=server)
    moved = folder != Path.home() / ".claude"
    claude = project / ".mcp.json" if project else (folder if moved else Path.home()) / ".claude.json"
    path = {"claude": claude, "gemini": folder / "settings.json", "cursor": folder / "mcp.json"}[name]
    typed = {"type": "stdio", **server} if server and name == "cursor" else server
    return path, partial(_edit_json, change=partial(_set_server, server=typed))


def _edit_json(text: str, path: Path, change: Callable[[dict[str, Any]], None]) -> str:
    before, settings = (files.load_json(text if text.strip() else "{}", str(path)) for _ in range(2))
    try:
        change(settings)
    except (AttributeError, TypeError):
        raise MemctlError(f"{path} is not laid out as its client documents. Correct it and try again.") from None
    if settings == before:
        return text
    if settings in ({}, {"version": 1}):
        return ""
    indent = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else 2
    return _like(text, json.dumps(settings, indent=indent, ensure_ascii=False) + "\n" * (not text.endswith("}")))


def _like(old: str, new: str) -> str:
    return "\ufeff" * old.startswith("\ufeff") + (new.replace("\n", "\r\n") if "\r\n" in old else new)


def _is_own(handler: Any) -> bool:
    return bool(re.fullmatch(_OWN_HOOK, str(handler.get("command"))))


def _foreign(groups: list[Any]) -> Iterator[Any]:
    for group in groups:
        handlers = [handler for handler in group.get("hooks", ()) if not _is_own(handler)]
        if not _is_own(group) and (handlers or not group.get("hooks")):
            yield {**group, "hooks": handlers} if handlers else group


def _set_hooks(settings: dict[str, Any], name: str, command: str | None) -> None:
    client, hooks = CLIENTS[name], settings.get("hooks", {})
    touched = False
    for event, moment in client.events.items():
        old = hooks.get(event, [])
        new = list(_foreign(old))
        if command:
            timeout = _END_SECONDS if moment == "end" and name in ("claude", "codex") else client.timeout
            handler = {"command": command, "timeout": timeout}
            own = handler if name == "cursor" else {"hooks": [{"type": "command", **handler}]}
            new = old if own in old and len(old) == len(new) + 1 else [*new, own]
        if new != old:
            touched = True
            hooks.update({event: new}) if new else hooks.pop(event)
    if touched:
        if name == "cursor":
            settings.setdefault("version", 1)
        settings.update(hooks=hooks) if hooks else settings.pop("hooks")


def _set_server(settings: dict[str, Any], server: dict[str, Any] | None) -> None:
    servers = settings.get("mcpServers", {})
    if server:
        settings["mcpServers"] = {**servers, "memctl": {**servers.get("memctl", {}), **server}}
    elif servers.pop("memctl", None) and not servers:
        del settings["mcpServers"]


def _with_section(text: str, start: str, end: str, body: str | None) -> str:
    """The text with the marked section set, or removed together with the blank line that came with it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    section = f"{start}\n{body}{end}\n".replace("\n", newline) if body else ""
    if not (found := re.search(rf"(?s)(\r?\n)?{re.escape(start)}.*?{re.escape(end)}(?:\r?\n)?", text)):
        return text + newline * bool(text and section) + section
    before, after = text[: found.start()], text[found.end() :]
    return before + ((found[1] or "") if section or (after and not before.endswith("\n")) else "") + section + after


def _edit_instructions(text: str, path: Path, remove: bool) -> str:
    return _with_section(text, *INSTRUCTION_MARKS, None if remove else INSTRUCTIONS)


def _edit_rule(text: str, path: Path, remove: bool) -> str:
    return "" if remove else _RULE_HEADER + INSTRUCTIONS


def _edit_toml(text: str, path: Path, server: dict[str, Any] | None) -> str:
    rows = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in (server or {}).items())
    new = _with_section(text, "# memctl: start", "# memctl: end", f"[mcp_servers.memctl]\n{rows}" if server else None)
    try:
        before, after = (tomllib.loads(files.plain(version)) for version in (text, new))
    except tomllib.TOMLDecodeError as error:
        raise MemctlError(f"{path} cannot take the server as valid TOML ({error}). Correct it and try again.") from None
    for settings in (before, after):
        settings["mcp_servers"] = {k: v for k, v in settings.get("mcp_servers", {}).items() if k != "memctl"}
    if before != after:
        raise MemctlError(f"{path} has other settings between memctl's start and end marks. Move them out.")
    return new
