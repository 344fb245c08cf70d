import json
import shutil
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import MEMCTL, ago, texts, write_topic

MARKUP = "<img src=x onerror=\"document.title='owned'\"> is only text"


@pytest.fixture
def address(memory, store):
    write_topic(
        store, "auth", f"We use Clerk for auth [{ago(20)}]", f"We use Auth0 for auth [{ago(10)}]", "Orion needs SSO"
    )
    write_topic(store, "shop/notes", MARKUP, "Never force-push [pinned]", "Kai leads Orion", "Kai leads Orion")
    write_topic(store, "people", f"Noor is on Project Orion [temporal:{ago(90)}] [kind:status]")
    memory.write_block("human", "Is called Sam")
    memory.consolidate()
    with subprocess.Popen([MEMCTL, "ui", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def call(address):
    parts = urlsplit(address)

    def call(method, path, body=None, status=200, **headers):
        connection = HTTPConnection(parts.hostname, parts.port)
        headers = {"Authorization": f"Bearer {parts.query.removeprefix('token=')}", **headers}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        result = json.load(response)
        assert response.status == status, result
        return result

    return call


def test_the_api(memory, call):
    id = call("POST", "/memories", {"text": "Staging uses port 8443", "priority": 7}, 201)["id"]
    assert call("POST", "/memories", {"text": "Staging uses port 9443"}, 409)["related"][0]["id"] == id
    assert call("GET", "/memories/search?q=staging")["matches"][0]["tags"]["priority"] == 7
    cued = call("POST", "/memories", {"text": "Ask first", "when": "a new column", "files": ["db/"]}, 201)["id"]
    tags = call("PATCH", f"/memories/{cued}", {"files": [], "commands": "make db"})["tags"]
    assert (tags["when"], tags.get("files"), tags["commands"]) == ("a new column", None, ["make db"])
    page = call("GET", "/memories?limit=2&offset=1")
    assert [entry["text"] for entry in page["entries"]] == texts(memory.entries())[1:3] and page["more"]
    assert call("GET", "/memories/stats")["recalls"]["most"][0]["id"] == id
    assert call("POST", "/memories/move", {"ids": [id], "topic": "ports"})["entries"][0]["topic"] == "ports"
    assert call("POST", "/memories/move", {"from": "ports", "topic": "hosts"})["entries"][0]["id"] == id
    assert [step["client"] for step in call("GET", f"/memories/{id}")["history"]] == ["the page"] * 3
    call("POST", "/memories/move", {"ids": [7], "global": True}, 400)
    call("DELETE", f"/memories/{id}")
    call("DELETE", f"/memories/{id}", status=404)
    for body in ({"text": 7}, {"text": "x", "pin": "yes"}, {"text": "x", "expires": "never"}, [], {"text": "\ud800"}):
        call("POST", "/memories", body, 400)
    call("POST", "/memories/clear")
    assert texts(memory.entries()) == ["Is called Sam", "Never force-push"]


def test_it_needs_the_token_its_own_host_and_its_own_origin(memory, address, call):
    assert urlsplit(address).hostname == "127.0.0.1"
    for method, path in (("GET", "/memories"), ("GET", "/history"), ("POST", "/memories/clear")):
        call(method, path, status=401, Authorization="")
        call(method, path, status=401, Authorization="Bearer wrong")
        call(method, path, status=403, Host="example.com")
        call(method, path, status=403, Origin="http://example.com")
    assert len(memory.entries()) == 8


@pytest.fixture
def page(address):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        troubles = []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on(
            "request", lambda request: request.url.startswith(address.partition("?")[0]) or troubles.append(request)
        )
        expect.set_options(timeout=30_000)
        page.goto(address)
        yield page
        assert troubles == [] and page.title() == "memctl"


def test_searching_and_changing_by_keyboard(memory, page):
    expect(page.locator(".text", has_text=MARKUP)).to_be_visible()
    assert "token" not in page.url
    page.keyboard.type("force-pu")
    expect(page.locator("article")).to_have_count(1)
    for key in ("Tab", "Tab", "Enter", "Control+a"):
        page.keyboard.press(key)
    page.keyboard.type("Never force-push to main")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".text")).to_have_text("Never force-push to main")
    for label, notice in {"Unpin": "Unpinned.", "Confirm": "Confirmed", "Forget": "archive"}.items():
        page.get_by_role("button", name=label).click()
        expect(page.locator("#notice")).to_contain_text(notice)
        expect(page.locator("[aria-busy]")).to_have_count(0)
    page.get_by_role("link", name="Archive").click()
    page.locator("article", has_text="to main").get_by_role("button", name="Restore").click()
    expect(page.locator("#notice")).to_have_text("Restored.")
    [entry] = [entry for entry in memory.entries() if "to main" in entry.text]
    assert (entry.tags.pinned, entry.tags.date) == (False, ago(0)) and memory.status(True)["recalls"]["most"] == []


def test_the_map_review_history_and_health(memory, page):
    page.get_by_role("link", name="Map").click()
    expect(page.locator("svg line")).to_have_count(3)
    page.locator("svg a", has_text="people").locator("circle").click()
    expect(page.locator("article")).to_have_count(1)
    page.get_by_role("link", name="Review").click()
    expect(page.locator("mark")).to_have_text(["Clerk", "Auth0"])
    page.get_by_role("button", name="Keep only this").nth(1).click()
    expect(page.locator("#open-items")).to_have_text("1")
    page.get_by_role("link", name="Health").click()
    expect(page.locator(".card", has_text="Stale: 1")).to_contain_text("Noor")
    page.get_by_role("link", name="History").click()
    expect(page.locator("li", has_text="the same statement")).to_be_visible()
    expect(page.locator(".removed", has_text="Kai leads Orion")).to_be_visible()
    page.get_by_role("button", name="Undo this").click()
    expect(page.locator(".badge", has_text="undone")).to_be_visible()
    live = texts(memory.entries())
    assert live.count("Kai leads Orion") == 2 and "We use Clerk for auth" not in live


def test_the_page_asks_before_it_stores_what_looks_like_a_credential(memory, page):
    doubtful = "The demo password is " + "swordfish"
    page.get_by_role("button", name="Edit").first.click()
    page.get_by_label("Text").fill(doubtful)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#notice")).to_contain_text("Nothing was stored")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".text", has_text=doubtful)).to_be_visible()
    assert [entry.text for entry in memory.entries() if entry.tags.not_secret] == [doubtful]
