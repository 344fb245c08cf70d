"""The command line: parse, call Memory, print."""

import gc
import os
import sys

from memctl.cli import quick
from memctl.cli.command import GROUPS, MODULES, UsageError, execute, find_command, parameters
from memctl.errors import MemctlError, explain, is_blocked


def main() -> None:
    if os.name == "posix" and sys.getfilesystemencoding() != "utf-8":
        _start_again_in_utf8()
    # The arrays here are small, and starting a pool of threads for them takes longer than a search.
    if "consolidate" not in sys.argv and "import" not in sys.argv:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            status = _run(sys.argv[1:])
            sys.stdout.flush()
        except BrokenPipeError:
            status = 0  # The reader has seen all that it wanted.
        except (MemctlError, OSError) as error:
            print(f"memctl: {_explain(error)}", file=sys.stderr)
            status = 2 if isinstance(error, UsageError) else 1
        sys.stderr.flush()
    except (KeyboardInterrupt, BrokenPipeError):
        status = 130
    # All is written and closed. Unloading the encoder's libraries would only keep the caller waiting.
    os._exit(status)


def _start_again_in_utf8() -> None:
    """A store's file names are UTF-8 whatever the locale, and Python settles their encoding as it starts."""
    # Under another locale's real encoding the arguments have been read correctly, and must stay the same text.
    arguments = [word.encode(errors="surrogateescape") for word in ("-X", "utf8", *sys.orig_argv[1:])]
    os.execve(sys.executable, [os.fsencode(sys.executable), *arguments], os.environ | {"PYTHONUTF8": "1"})


def _explain(error: Exception) -> str:
    if not is_blocked(error):
        return explain(error)
    from memctl.agents.grant import sandbox_advice

    return f"{explain(error)} {sandbox_advice()}"


def _run(arguments: list[str]) -> int:
    at = 0
    while at < len(arguments) and arguments[at].partition("=")[0] in ("--store", "--json"):
        at += 2 if arguments[at] == "--store" else 1
    shared, words = arguments[:at], arguments[at:]
    if next((word for word in words if word[:1] != "-"), "") == "hook" and sorted(words) != ["--help", "hook"]:
        from memctl.agents.hook import run_hook

        run_hook([*words[words.index("hook") + 1 :], *shared])
        return 0
    if words and words[0] in GROUPS and " ".join(words[:2]) not in MODULES and words[1:] != ["--help"]:
        words.insert(1, GROUPS[words[0]][0])
    length = 2 if words and words[0] in GROUPS else 1
    if (name := " ".join(words[:length])) in MODULES:
        arguments = [*words[:length], *shared, *words[length:]]
        function = find_command(name)
        if (options := quick.parse(parameters(function), arguments[length:])) is not None:
            return execute(function, **options)
    from memctl.cli.app import build

    try:
        build()(arguments, prog_name="memctl")
    except SystemExit as done:
        return int(done.code or 0)
    return 0
