import asyncio
import json
import os
import subprocess
import time
import tomllib

import pytest
from mcp import Client, StdioServerParameters

from memctl import Memory
from memctl.agents.clients import CLIENTS
from memctl.search.tokens import count_tokens, vocabulary
from memctl.settings import GUARD
from memctl.store.opening import locked
from tests.helpers import MEMCTL, ago, checkout, run, run_json, texts, unrelated_facts, write, write_topic

FOREIGN = {
    "model": "x",
    "hooks": {"SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "mine"}]}]},
}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if ".git" not in path.parts}


def event(name, client="claude", *arguments, env=None, **fields):
    done = run(
        "hook", client, *arguments, stdin=json.dumps({"hook_event_name": name, "session_id": "1", **fields}), env=env
    )
    assert done.stderr == ""
    answer = json.loads(done.stdout or "{}")
    return answer.get("additional_context") or answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("scope", [[], ["--project"]], ids=["user", "project"])
@pytest.mark.parametrize("client", CLIENTS)
def test_setup_works_is_idempotent_and_leaves_nothing_behind(memory, home, tmp_path, client, scope):
    memory.add("Staging uses port 8443", pin=True)
    project = checkout(tmp_path / "app")
    root = project if scope else home
    options = {"cwd": project, "env": {"PATH": f"{os.path.dirname(MEMCTL)}:{os.environ['PATH']}"}}  # noqa: PTH120
    assert "hook" in run("setup", client, "--mcp", "--dry-run", *scope, **options).stdout and snapshot(root) == {}
    run("setup", client, "--mcp", *scope, **options)
    installed = snapshot(root)
    assert (
        run("setup", client, "--mcp", *scope, **options).stdout == "Nothing to change.\n"
        and snapshot(root) == installed
    )
    hooks = json.loads((root / CLIENTS[client].folder / CLIENTS[client].hooks_file).read_text())["hooks"]
    start, [group] = next(iter(hooks.items()))
    handler = group.get("hooks", [group])[0]
    assert handler["timeout"] == (10_000 if client == "gemini" else 10)
    bare = {name: value for name, value in os.environ.items() if name != "MEMCTL_STORE"} | options["env"]
    done = subprocess.run(
        handler["command"],
        shell=True,
        input=json.dumps({"hook_event_name": start}),
        env=bare,
        capture_output=True,
        text=True,
    )
    assert "8443" in done.stdout
    [row] = [row for row in run_json("doctor", **options)["hooks"] if row["client"] == client]
    assert row["installed_in"] and row["last_runs"][start]
    run("setup", client, "--remove", *scope, **options)
    assert snapshot(root) == {}


def test_setup_keeps_what_is_not_its_own(home):
    target = write(home / "dotfiles/settings.json", json.dumps(FOREIGN, indent=4) + "\n")
    write(home / ".claude/CLAUDE.md", "# Mine\r\n\r\nBe brief.")
    (home / ".claude/settings.json").symlink_to(target)
    write(home / ".claude.json", json.dumps({"mcpServers": {"other": {"command": "x"}}}, indent=2))
    write(home / ".codex/config.toml", '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "x"\n')
    before = snapshot(home)
    for client in ("claude", "codex"):
        run("setup", client, "--mcp")
    assert json.loads(target.read_text())["hooks"]["SessionStart"][0] == FOREIGN["hooks"]["SessionStart"][0]
    assert list(tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]) == ["other", "memctl"]
    assert (
        "memctl retrieve" in (home / ".claude/CLAUDE.md").read_text() and (home / ".claude/settings.json").is_symlink()
    )
    for client in ("claude", "codex"):
        run("setup", client, "--remove")
    assert snapshot(home) == before


@pytest.mark.parametrize("text", ['{"hooks": {}, // comment\n}', "[]", '{"hooks": {"SessionStart": "x"}}'])
def test_setup_refuses_settings_that_it_cannot_parse(home, text):
    write(home / ".claude/settings.json", text)
    before = snapshot(home)
    assert "settings.json" in run("setup", "claude", status=1).stderr and snapshot(home) == before


def test_the_instructions_are_short():
    text = run("instructions").stdout
    assert all(word in text for word in ("retrieve", "add", "review", "grep", "status 3", "verify"))
    assert count_tokens(text) <= 250 if vocabulary() else len(text) <= 800


def test_each_entry_is_given_once_until_compaction(store):
    write_topic(store, "big", *(f"{fact}, and so on{' and on' * 60} [priority:6]" for fact in unrelated_facts(120)))
    write_topic(store, "last", "Never force-push [pinned]", "Staging uses port 8443 [priority:1]")
    write_topic(store, "ports", f"Preview uses port 7001{', as ever' * 14} [priority:1]")
    start = event("SessionStart", source="startup")
    assert "Never force-push" in start and "Left out" in start and len(start) < 10_000
    asked = {"name": "UserPromptSubmit", "prompt": "which port does preview use?"}
    assert "uses port 7001" not in start and "7001" in event(**asked) and "7001" not in event(**asked)
    assert event("UserPromptSubmit", prompt="make the button rounder") == ""
    assert "7001" in event(**asked, session_id="2")
    assert event("PreCompact") == event("PreCompact") == "" and "force-push" in event("SessionStart", source="compact")
    assert "7001" in event(**asked)


def test_gemini_gets_the_context_again_after_compression(store):
    write_topic(store, "rules", "Never force-push [pinned]")
    event("PreCompress", "gemini")
    assert ["force-push" in event("BeforeAgent", "gemini", prompt="hello") for _ in range(2)] == [True, False]


def test_hooks_use_the_events_project(store, tmp_path):
    here, there = checkout(tmp_path / "here"), checkout(tmp_path / "there")
    Memory(store, cwd=there).add("Staging uses port 8443")
    for folder, known in ((here, False), (there, True)):
        assert (
            "8443"
            in event(
                "UserPromptSubmit", prompt="staging port " + "log line\n" * 12_000 + "staging port", cwd=str(folder)
            )
        ) == known
        assert ("8443" in event("sessionStart", "cursor", env={"CURSOR_PROJECT_DIR": str(folder)})) == known


def test_cursor_does_not_run_claudes_hooks_as_well_as_its_own(store):
    write_topic(store, "rules", "Never force-push [pinned]")
    run("setup", "cursor")
    assert event("SessionStart", env={"CURSOR_VERSION": "1"}) == "" and event("SessionStart")


@pytest.mark.parametrize(
    ("arguments", "stdin", "env"),
    [
        (["claude", "--stale-flag"], "{}", {}),
        ([], "{}", {}),
        (["nobody"], "{}", {}),
        (["claude"], "not json", {}),
        (["claude"], '{"hook_event_name": "SessionStart", "cwd": 7}', {}),
        (["claude"], '{"hook_event_name": "SessionStart"}', {"MEMCTL_MODEL_TIMEOUT": "soon"}),
    ],
)
def test_a_hook_fails_silently_into_the_log(tmp_path, arguments, stdin, env):
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "MEMCTL_MODEL": "none"}
    done = run("hook", *arguments, stdin=stdin, env=env | cache)
    assert done.stdout + done.stderr == "" and len(run_json("doctor", env=cache)["hook_failures"]) == 1


def test_a_hook_needs_no_store_no_lock_no_model_and_no_end_of_input(memory, store, tmp_path):
    assert event("SessionStart") == "" and not store.exists()
    memory.add("Staging uses port 8443")
    bare = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hf")}
    with locked(memory.workspace.store):
        assert "8443" in event("UserPromptSubmit", "claude", "--stale-flag", prompt="staging port", env=bare)
    assert not (tmp_path / "hf").exists() and event("SessionStart", env={GUARD: "1"}) == ""
    with subprocess.Popen([MEMCTL, "hook", "claude"], stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0


def test_the_end_of_a_session_hands_over_and_catches_up(memory, store, tmp_path):
    memory.add("Uses uv")
    write(store / ".meta/consolidation-health.json", json.dumps({"last_run": f"{ago(3)}T00:00:00+00:00"}))
    path = write(tmp_path / "chat.jsonl", json.dumps({"role": "user", "content": "Remember that Kai plays the oboe"}))
    assert event("SessionEnd", transcript_path=str(path), env={"MEMCTL_AUTO_CONSOLIDATE": "1"}) == ""
    deadline = time.monotonic() + 90
    while not (memory.review() and memory.status()["consolidation"].get("ok")) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert texts(memory.review()[0].entries) == ["Kai plays the oboe"] and memory.status()["consolidation"]["ok"]
    memory.resolve([{"id": memory.review()[0].id, "verdict": "accept"}])
    assert "oboe" in event("BeforeAgent", "gemini", prompt="what does Kai play?") and str(path) in run("doctor").stdout


def with_server(scenario):
    async def session():
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        async with Client(StdioServerParameters(command=MEMCTL, args=["mcp"], env=env)) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert bool(result.is_error) == fails, result
                return result.content[0].text

            await scenario(client, call)

    asyncio.run(session())


def test_the_mcp_server(memory):
    async def scenario(client, call):
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.list_tools()).tools]
        assert count_tokens(json.dumps(tools)) <= 800 if vocabulary() else len(json.dumps(tools)) <= 2600
        assert await call("retrieve", query="auth") == "No match."
        old = run_json("add", "We use Clerk for auth")["id"]
        assert "Clerk" in await call("retrieve", query="auth")
        assert f'replace="{old}"' in await call("add", text="We use Auth0 for auth")
        new = (await call("add", text="We use Auth0 for auth", replace=old)).split()[1]
        await call("add", text="Größe ✓ 設定", **{"global": True})
        assert "Größe ✓ 設定" in await call("retrieve", query="設定") and "Auth0" in await call("show", id=new)
        assert "topics/auth.md" in (await client.read_resource("memctl://index")).contents[0].text
        await call("forget", id=new)
        assert "No entry" in await call("forget", True, id=new) and "takes" in await call("add", True, txt=1)
        await call("block", name="human", action="append", text="I think Kai is somewhere in Lisbon")
        assert "Lisbon" in await call("block")
        await call("add", text="I think the config is somewhere in etc")
        memory.consolidate()
        item = (await call("review")).split("\n")[1].split()[0]
        assert await call("review", verdicts=[{"id": item, "verdict": "drop"}]) == "1 applied\n0 open"

    with_server(scenario)


@pytest.mark.parametrize("command", ["./lint.sh && memctl hook claude", "memctl hook claude; ./mine.sh"])
def test_a_hook_that_also_does_something_else_is_its_owners(home, command):
    settings = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    path = write(home / ".claude" / "settings.json", json.dumps(settings))
    run("setup", "claude", "--store", home / "it's a store")
    run("setup", "claude", "--remove")
    assert json.loads(path.read_text()) == settings
