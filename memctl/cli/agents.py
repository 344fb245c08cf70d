"""Connecting agents."""

from pathlib import Path
from typing import Annotated

from memctl.cli.command import Argument, Option, Report, note
from memctl.memory import Memory

ClientName = Annotated[str, Argument("claude, codex, gemini or cursor.")]


def setup(
    memory: Memory,
    client: ClientName,
    project: Annotated[bool, Option("For this project only. By default, for all of yours.")] = False,
    mcp: Annotated[bool, Option("Also register the MCP server.")] = False,
    remove: Annotated[bool, Option("Take out all that setup put in.")] = False,
    dry_run: Annotated[bool, Option("Print the diff and change nothing.")] = False,
) -> Report:
    """Give an agent this memory: hooks and instructions.

    Examples:
      memctl setup claude
      memctl setup codex --project --mcp --dry-run
    """
    from memctl.agents.setup import apply_setup, plan_setup
    from memctl.files import diff
    from memctl.settings import Settings

    folder = (memory.workspace.checkout or Path.cwd()) if project else None
    # A client may be started without this shell's environment, so any other store is named outright.
    store = None if memory.path == Path(Settings().store).expanduser().resolve() else memory.path
    edits = plan_setup(client, folder, store, mcp, remove)
    if not dry_run:
        apply_setup(edits)
    if edits and not dry_run and not remove:
        if client == "codex":
            note("Codex runs new hooks only once you have approved them with /hooks.")
        if memory.workspace.settings.uses_model and memory.workspace.encoder is None:
            note("Hooks never download, so they search by keyword until then.")
    actions = {
        str(path): "removed" if not new else "changed" if old else "created" for path, (old, new) in edits.items()
    }
    preview = "".join(diff(str(path), old, new) for path, (old, new) in edits.items())
    text = preview if dry_run else "\n".join(f"{action} {path}" for path, action in actions.items())
    return Report({"files": actions, "diff": preview, "applied": not dry_run}, text or "Nothing to change.")


def instructions(memory: Memory) -> Report:
    """Print what an agent needs to know to use memctl.

    Example:
      memctl instructions >> AGENTS.md
    """
    from memctl.agents.instructions import INSTRUCTIONS

    return Report({"instructions": INSTRUCTIONS}, INSTRUCTIONS)


def hook(memory: Memory, client: ClientName) -> Report:
    """Answer one hook event, read from stdin. `setup` has the client call this. It always exits 0.

    Example:
      echo '{"hook_event_name": "SessionStart"}' | memctl hook claude
    """
    from memctl.agents.hook import run_hook

    # `main` usually gets here first, since loading settings or parsing options could end in another exit status.
    run_hook([client, "--store", str(memory.path)])
    return Report(None, "")


def mcp(memory: Memory) -> Report:
    """Serve the memory to an MCP client on stdin and stdout.

    Example:
      memctl mcp
    """
    from memctl.agents.server import serve

    serve(memory)
    return Report(None, "")
