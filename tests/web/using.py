"""Steps that many tests of the page take."""

from playwright.sync_api import expect


def row(page, text):
    return page.locator("article", has_text=text)


def press(within, label):
    """Click a button, and wait until it has done its work or has opened a dialog."""
    within.get_by_role("button", name=label, exact=True).click()
    page = getattr(within, "page", within)
    expect(page.locator("body:not(:has(dialog)) [aria-busy], dialog [aria-busy]")).to_have_count(0)


def twice(button, act):
    """Act on a button, and again as soon as it has gone. By then the next one has slid into its place."""
    button.hover()
    button.focus()
    box, handle = button.bounding_box(), button.element_handle()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    act(spot)
    handle.evaluate("async node => { while (node.isConnected) await new Promise(done => setTimeout(done, 10)) }")
    act(spot)


def go(page, label):
    page.get_by_role("link", name=label).first.click()


def expect_notice(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def expect_texts(page, texts):
    expect(page.locator(".entries .text")).to_have_text(texts)
