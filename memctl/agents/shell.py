"""Finds the commands in a shell's command line, and the files that they name. Nothing is run or expanded."""

import os
import re
import shlex

# Of a longer line, or a longer command, only the start is read.
_MAX_CHARS, _MAX_WORDS = 20_000, 100
_SEPARATORS = ";&|()`\n"
_TOKEN = r"""(?s)#[^\n]*|\d*[<>]+&?|&>+|[;&|()`\n]|(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>`])++"""
_HERE_DOCUMENT = r"""(?s)(?<!<)<<-? *['"\\]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)"""
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
_SHELLS = ("sh", "bash", "zsh")
# Each of these runs a command that comes later among its words, and so does any program whose second word is one.
_RUNNERS = ("sudo", "env", "time", "timeout", "nice", "nohup", "xargs", "command", "exec", "npx", "bunx", "uvx")
# And these run a script, which a cue names as a program.
_INTERPRETERS = (*_SHELLS, "source", ".", "python", "python3", "node")
_RUNNING_WORDS = ("run", "exec", "dlx", "-m")


def read_line(line: str, folder: str) -> tuple[list[list[str]], list[str]]:
    """The words of each command, and the paths of the files, for a line that starts in this folder."""
    commands, paths = [], []
    earlier_folders = []
    for words, redirected in _simple_commands(line):
        paths += [os.path.join(folder, name) for name in redirected]
        if not words:
            continue
        program = os.path.basename(words[0])
        if program in ("(", "pushd"):
            earlier_folders.append(folder)
        if program in ("cd", "pushd"):
            folder = os.path.join(folder, os.path.expanduser(words[-1] if words[1:] else "~"))
        elif program in (")", "popd") and earlier_folders:
            folder = earlier_folders.pop()
        elif program in _SHELLS and words[2:] and words[-2].startswith("-") and words[-2].endswith("c"):
            inner_commands, inner_paths = read_line(words[-1], folder)
            commands += inner_commands
            paths += inner_paths
        elif program not in ("(", ")", "memctl"):  # memctl's words are about files, and touch none.
            commands += _wrapped(words)
            paths += _files(words, folder)
    return commands, paths


def _simple_commands(line: str) -> list[tuple[list[str], list[str]]]:
    """Each one's words from its program on, and the files of its redirections. A bracket is one by itself."""
    line = line[:_MAX_CHARS].replace("\\\n", "")
    if "<<" in line:
        line = re.sub(_HERE_DOCUMENT, r"\2", line, flags=re.MULTILINE)
    commands = []
    words: list[str] = []
    redirected: list[str] = []
    redirection = ""
    for token in [*re.findall(_TOKEN, line), "\n"]:
        if token in _SEPARATORS:
            commands.append((words[:_MAX_WORDS], redirected))
            if token in "()":
                commands.append(([token], []))
            words, redirected, redirection = [], [], ""
        elif token.lstrip("0123456789&").startswith(("<", ">")):
            redirection = token
        elif redirection:
            if not redirection.endswith(("&", "<<")):  # Those take a descriptor, or text.
                redirected.append(_unquoted(token))
            redirection = ""
        elif not token.startswith("#"):
            if "$(" in token and "'" not in token.partition("$(")[0]:
                commands += _simple_commands(token.partition("$(")[2].rpartition(")")[0])
            if words or not _comes_before_a_program(token):
                words.append(_unquoted(token))
    return commands


def _comes_before_a_program(token: str) -> bool:
    name, equals, _ = token.partition("=")
    return token in _KEYWORDS or (bool(equals) and name.isidentifier())


def _unquoted(word: str) -> str:
    if not any(mark in word for mark in "'\"\\"):
        return word
    try:
        return "".join(shlex.split(word, posix=os.name != "nt")).strip("\"'")
    except ValueError:  # A quote is left open.
        return word


def _wrapped(words: list[str]) -> list[list[str]]:
    """The command, and each one that it may run, as `sudo` and `uv run` do."""
    program = os.path.basename(words[0])
    if program in _RUNNERS or program in _INTERPRETERS or (words[1:] and words[1] in _RUNNING_WORDS):
        return [words[at:] for at, word in enumerate(words) if not word.startswith("-")]
    return [words]


def _files(words: list[str], folder: str) -> list[str]:
    """A word names a file if that is there, or if it looks like one and its folder is there."""
    paths = []
    for at, word in enumerate(words):
        # As in `--config=a.toml`, `tests/a.py::test_b` and `a.py:12`.
        name = word.rpartition("=")[2]
        name = name if os.path.isabs(name) else name.partition(":")[0]
        if not name or name.startswith("-") or (at == 0 and "/" not in name):
            continue
        path = os.path.join(folder, os.path.expanduser(name))
        may_be_new = "." in os.path.basename(name) and " " not in name and os.path.isdir(os.path.dirname(path))
        if may_be_new or os.path.lexists(path):
            paths.append(path)
    return paths
