from playwright.sync_api import expect

from tests.helpers import texts, write_topic
from tests.web.using import go, press


def test_the_map_and_history(memory, store, visit):
    write_topic(store, "auth", "Orion needs SSO")
    write_topic(store, "shop/notes", "Kai leads Orion", "Kai leads Orion")
    write_topic(store, "people", "Noor is on Project Orion")
    memory.consolidate()
    page = visit("#map")
    expect(page.locator("svg line")).to_have_count(3)
    page.locator("svg a", has_text="people").locator("circle").click()
    expect(page.locator("article")).to_have_count(1)
    go(page, "History")
    expect(page.locator("li", has_text="the same statement")).to_be_visible()
    press(page, "Undo this")
    expect(page.locator(".badge", has_text="undone")).to_be_visible()
    assert texts(memory.entries()).count("Kai leads Orion") == 2
