import random

import pytest
from markdown_it import MarkdownIt

from memctl.store.links import address, find_links, linked_topic, relinked


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See [[redis]], [[ Build Notes #Cache|the cache]] and ![[a/b]]", ["redis", "Build Notes#Cache", "a/b"]),
        ("| [[redis\\|the cache]] |", ["redis"]),
        ("Not `[[code]]`, ``a ` [[b]]`` or [[:digit:]], but [[c]]", ["c"]),
        ("```\n[[fenced]] [x](y.md)\n```", []),
        ('[a](b.md) [c](../d%20e.md#f) [g](<h i.md>) [j](k.MD "title")', ["b.md", "../d e.md#f", "h i.md", "k.MD"]),
        ("[a](https://example.com/b.md) [c](d.txt) [e](f.mdx) (g.md)", []),
        ("See [it][1].\n\n[1]: b.md", ["b.md"]),
    ],
)
def test_links_are_found(text, links):
    assert [f"{link.name}#{link.heading}".removesuffix("#") for link in find_links(text)] == links


def test_only_the_name_is_changed():
    assert relinked("[[a#b|c]] `[[a]]` [d](a.md#e)", lambda link: "new") == "[[new#b|c]] `[[a]]` [d](new#e)"


def test_any_name_makes_a_link_that_leads_to_it():
    rng, parser = random.Random(1), MarkdownIt()
    for _ in range(300):
        name = "".join(rng.choices("ab 設é()[]<>#%?:'\"`|*_+,", k=rng.randint(1, 8)))
        origin, target = rng.choice(["x", "p/x"]), rng.choice(["", "p/", "q r/"]) + name
        text = f"[it]({address(f'topics/{origin}.md', f'topics/{target}.md')})"
        [link] = find_links(text)
        assert linked_topic(origin, link.name) == target
        assert [token.type for token in parser.parseInline(text)[0].children] == ["link_open", "text", "link_close"]
