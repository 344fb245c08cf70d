"""What one project's agent is shown of another's memory: nothing, unless it asks."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters
from starlette.applications import Starlette
from starlette.testclient import TestClient

from memctl import MemctlError, Memory
from memctl.web.api import routes
from tests.helpers import MEMCTL, checkout, run, texts, write, write_topic

RATE, QUESTION = "Acme pays 140 per hour", "what is paid per hour?"


@pytest.fixture
def acme(tmp_path):
    memory = Memory(cwd=checkout(tmp_path / "acme"))
    memory.add(RATE, "billing")
    memory.add("Prefers tabs", "editor", global_=True)
    return memory


@pytest.fixture
def birch(tmp_path):
    return checkout(tmp_path / "birch")


def chat(path, *said, **fields):
    return write(path, "".join(json.dumps({"role": "user", "content": text, **fields}) + "\n" for text in said))


@pytest.mark.parametrize("kind", [[], ["--topic", "billing"], ["--archived"], ["--transcripts"]])
def test_retrieve_keeps_to_the_project_and_counts_the_rest(acme, birch, tmp_path, kind):
    acme.add_transcripts(chat(tmp_path / "chat.jsonl", RATE))
    if kind == ["--archived"]:
        acme.forget(acme.retrieve(QUESTION)[0].id)
    for folder in (birch, tmp_path / "cwd"):
        done = run("retrieve", QUESTION, *kind, cwd=folder)
        assert done.stdout == "" and "1 match in other projects" in done.stderr and "--all-projects" in done.stderr
    assert RATE in run("retrieve", QUESTION, *kind, "--all-projects", cwd=birch).stdout
    assert RATE in run("retrieve", QUESTION, *kind, cwd=tmp_path / "acme").stdout


@pytest.mark.parametrize("archived", [False, True])
def test_other_projects_better_matches_do_not_crowd_out_its_own(acme, birch, store, archived):
    write_topic(store, "shop/rates", *(f"Client {number} is paid per hour" for number in range(100)))
    memory = Memory(cwd=birch)
    own = memory.add("Birch gives 90 euros for an hour of our work, paid late")
    if archived:
        memory.forget(topic="shop/rates")
        memory.forget(own.id)
    assert [match.id for match in memory.retrieve(QUESTION, archived=archived)] == [own.id]
    assert texts(memory.retrieve("tabs or spaces?")) == ["Prefers tabs"]


def test_the_mcp_server_and_its_index(acme, birch):
    acme.add("I think the Acme contract is somewhere in the drive")
    acme.consolidate()

    async def session():
        async with Client(StdioServerParameters(command=MEMCTL, args=["mcp"], env=os.environ, cwd=birch)) as client:
            calls = [("retrieve", {"query": QUESTION}), ("show", {"id": "billing"}), ("review", {})]
            shown = [(await client.call_tool(*call)).content[0].text for call in calls]
            shown.append((await client.read_resource("memctl://index")).contents[0].text)
            widened = await client.call_tool("retrieve", {"query": QUESTION, "all_projects": True})
            return shown, widened.content[0].text

    shown, widened = asyncio.run(session())
    assert "acme" not in "".join(shown).lower() and "all_projects" in shown[0] and "topics/editor.md" in shown[-1]
    assert RATE in widened


def test_a_long_index_stays_one_page_without_other_projects(acme, birch, store):
    for number in range(230):
        write_topic(store, f"subject-{number}", f"Fact {number}")
    lines = Memory(cwd=birch).index().splitlines()
    assert len(lines) <= 200 and lines[-1] == "and 34 more topics" and not any("acme" in line for line in lines)


def test_review_and_show(acme, birch, tmp_path):
    acme.add_transcripts(chat(tmp_path / "chat.jsonl", "Remember that Acme is laying off the Frankfurt team."))
    assert Memory(cwd=birch).capture() == [] and len(acme.review()) == 1
    done = run("review", cwd=birch)
    assert "Frankfurt" not in done.stdout and "1 item in other projects" in done.stderr
    assert "Frankfurt" in run("review", "--all-projects", cwd=birch).stdout
    memory, [match] = Memory(cwd=birch), acme.retrieve(QUESTION)
    with pytest.raises(MemctlError, match="Only other projects"):
        memory.show("billing")
    assert texts(memory.show(match.id)) == texts(memory.show(match.topic)) == [RATE]


def test_the_owners_page_and_tests_see_everything(acme, birch, tmp_path):
    acme.capture(chat(tmp_path / "chat.jsonl", "Remember that Acme is laying off the Frankfurt team."))
    memory = Memory(cwd=birch)
    page = TestClient(Starlette(routes=routes(memory)))
    assert RATE in page.get("/memories/search", params={"q": QUESTION}).text and RATE in page.get("/memories").text
    assert "Frankfurt" in page.get("/review").text and not memory.add_test(QUESTION, keywords=["140"]).missing
