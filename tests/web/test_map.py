import re
from itertools import combinations

from playwright.sync_api import expect

from memctl.store.records import LINKS, render_records
from tests.helpers import write

BOXES = "labels => labels.map((label) => label.getBoundingClientRect().toJSON())"


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def test_150_topics_can_be_read_found_and_their_links_explained(memory, store, visit):
    names = [f"topic-{number}" for number in range(100)] + [f"shop-7kq2m9xa/part-{number}" for number in range(50)]
    for number, name in enumerate(names):
        write(store / f"topics/{name}.md", f"# Notes on {'WarehouseScheduling ' * (number % 4)}{number}\n\n- Fact\n")
    write(store / "topics/topic-99.md", "# Café opening hours\n\n- Opens at eight\n")
    links = [(*sorted((names[at], names[at + 50])), f"both concern Orion{at}") for at in range(100) if at % 50 != 49]
    write(store / LINKS, render_records([*links, ("shop-7kq2m9xa/part-49", "topic-99", "both concern Lisbon")]))
    page = visit("#map")
    labels = page.locator(".map span")
    for width in (1200, 375):
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator(".map > div").first).to_have_attribute(
            "style", re.compile(rf"repeat\({max(width // 160, 3)},")
        )
        boxes = labels.evaluate_all(BOXES)
        assert len(boxes) == 150 and not any(overlap(*two) for two in combinations(boxes, 2))
        assert all(box["left"] >= 0 and box["right"] <= width for box in boxes)
    expect(page.locator(".map h2")).to_have_text(["Everywhere", "shop"])

    page.get_by_label("Around a topic").fill("cafe opening")
    expect(labels).to_have_text(["Café opening hours", "Notes on WarehouseScheduling 149"])
    labels.first.click()
    page.reload()
    expect(page.locator(".why li")).to_have_text(["Notes on WarehouseScheduling 149 (shop): both concern Lisbon"])
    page.locator(".why h2 a").click()
    expect(page.locator(".entries .text")).to_have_text(["Opens at eight"])
