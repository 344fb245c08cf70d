"""Builds the Typer app, with only the command that was asked for."""

import inspect
import json
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from memctl import __version__, files
from memctl.errors import MemctlError
from memctl.settings import GUARD

if TYPE_CHECKING:
    pass

# Each module and its commands, in the order of the help.
COMMANDS = {
    "remember": ("add", "retrieve"),
    "entries": ("list", "show", "edit", "forget", "restore", "confirm", "pin"),
    "tidy": ("consolidate", "review", "log", "undo", "test", "schedule"),
    "store": ("init", "status", "doctor", "encode", "import"),
}
# The subcommand of each group that runs when none is named.
GROUPS: dict[str, tuple[str, str]] = {}
_HIDDEN = ("encode",)
# Their text may start with a dash.
_LITERAL = ("add", "retrieve", "edit")
_HELP = """Long-term memory for AI agents, as markdown in git.

\b
Examples:
  memctl add "Prefers PostgreSQL for new projects"
  memctl retrieve "which database?"
  memctl consolidate
"""
StoreOption = Annotated[str | None, typer.Option("--store", metavar="PATH", help="The store. [default: ~/.memctl]")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MUST_DECIDE = 3


class Report(NamedTuple):
    """What a command has to say, to a script and to a reader."""

    data: object
    text: str
    status: int = 0


def note(message: str) -> None:
    print(message, file=sys.stderr)


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    data = sys.stdin.buffer.read(files.MAX_FILE_BYTES + 1)
    if len(data) > files.MAX_FILE_BYTES:
        raise MemctlError(f"The input is over the limit of {files.MAX_FILE_BYTES >> 20} MB. Send less.")
    return files.plain(files.decode(data, "The input"))


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def _as_command(function: Callable[..., Report]) -> Callable[..., None]:
    """Give a function its Memory, and the options that all commands share."""

    def command(store: str | None, as_json: bool, **options: Any) -> None:
        from memctl.memory import Memory

        if os.environ.get(GUARD):
            raise MemctlError("The model command may not call memctl. It should only answer its prompt.")
        memory: Memory = Memory(store)
        report = function(memory, **options, **({"as_json": as_json} if "as_json" in own else {}))
        memory.close()
        text = json.dumps(report.data, ensure_ascii=False) if as_json and report.data is not None else report.text
        sys.stdout.write(text + "\n" * (bool(text) and not text.endswith("\n")))
        raise typer.Exit(report.status)

    own = inspect.signature(function).parameters
    shared = (("store", None, StoreOption), ("as_json", False, JsonOption))
    parameters = [parameter for name, parameter in own.items() if name not in ("memory", "as_json")]
    parameters += [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=d, annotation=a) for n, d, a in shared]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("\nExample", "\n\b\nExample")
    return command


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"memctl {__version__}")
        raise typer.Exit


def _options(
    store: StoreOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Only describes --store, which `run` has moved after the command."""


def build(only: str | None = None) -> typer.Typer:
    style: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}
    app = typer.Typer(add_completion=only is None, no_args_is_help=True, **style)
    app.callback(help=_HELP)(_options)
    groups = {name: typer.Typer(help=text, **style) for name, (_, text) in GROUPS.items()}
    for module, names in COMMANDS.items():
        for name in (name for name in names if only in (None, name.split()[0])):
            found = vars(import_module(f"memctl.cli.{module}"))
            function = found.get(f"{name}_") or found[name.replace(" ", "_")]
            group, _, last = name.rpartition(" ")
            settings = {"ignore_unknown_options": name in _LITERAL}
            groups.get(group, app).command(last, hidden=name in _HIDDEN, context_settings=settings)(
                _as_command(function)
            )
    for name, group_app in groups.items():
        if group_app.registered_commands:
            app.add_typer(group_app, name=name)
    return app


def run(arguments: list[str]) -> int:
    at = 0
    while at < len(arguments) and arguments[at].partition("=")[0] in ("--store", "--json"):
        at += 2 if arguments[at] == "--store" else 1
    shared, words = arguments[:at], arguments[at:]
    known = [name for names in COMMANDS.values() for name in names]
    only = words[0] if words and words[0] in (name.split()[0] for name in known) else None
    if only in GROUPS and " ".join(words[:2]) not in known and words[1:] != ["--help"]:
        words.insert(1, GROUPS[only][0])
    if only:
        length = 1 + (only in GROUPS)
        arguments = [*words[:length], *shared, *words[length:]]
    try:
        build(only)(arguments, prog_name="memctl")
    except SystemExit as done:
        return int(done.code or 0)
    return 0
