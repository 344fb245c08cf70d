"""An entry's markdown as a tree that the page builds elements from. No HTML is made, so none can come from a note."""

import re
from collections.abc import Mapping
from statistics import median_high
from typing import Any
from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from memctl.store.links import find_links

# A text, or a list of a tag, its attributes and its children.
Node = str | list[Any]

# A longer text is shown as it was typed, since parsing it would hold up its whole list.
_MOST_CHARS = 20_000
_WRAPPED_CHARS = range(60, 121)
# Escapes, entities, images, HTML and link definitions are left out: each would hide or change what was typed.
_BLOCKS = ["blockquote", "code", "fence", "heading", "list", "table"]
_INLINE = ["backticks", "emphasis", "link", "newline"]
_LABELLED = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]|\[([^\[\]]+)\]\([^()]+\)")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://"))


def _topic_link(state: StateInline, silent: bool) -> bool:
    """The parser's rule for a link that leads to a topic. One that leads nowhere stays as it was typed."""
    typed = _LABELLED.match(state.src, state.pos, state.posMax)
    link = next(find_links(typed[0]), None) if typed else None
    if not typed or not link or link.name not in state.env["topics"]:
        return False
    if not silent:
        token = state.push("topic_link", "a", 0)
        token.content = typed[1] or typed[2]
        token.attrs = {"href": "#memories?" + urlencode({"topic": state.env["topics"][link.name]}), "title": typed[0]}
    state.pos = typed.end()
    return True


_PARSER = _Parser("zero").enable(_BLOCKS + _INLINE)
_PARSER.inline.ruler.before("link", "topic_link", _topic_link)


def markup(text: str, topics: Mapping[str, str] | None = None) -> list[Node]:
    """`topics` has the topic that each of the text's links leads to, by the link's name."""
    as_typed: list[Node] = [["p", {}, text]]
    if len(text) > _MOST_CHARS or not re.search(r"[\n`*\[]", text):
        return as_typed

    tree = _children(SyntaxTreeNode(_PARSER.parse(text, {"topics": topics or {}})))
    # Markdown drops some text, such as the cells of a row that is longer than its table's head.
    if set(_words(text)) - set(_words(_all_text(tree))):
        return as_typed
    return tree


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _all_text(node: Node | dict[str, str]) -> str:
    if isinstance(node, str):
        return node
    return " ".join(map(_all_text, node.values() if isinstance(node, dict) else node))


def _children(node: SyntaxTreeNode) -> list[Node]:
    return [made for child in node.children for made in _converted(child)]


def _converted(node: SyntaxTreeNode) -> list[Node]:
    match node.type:
        case "text":
            return [node.content] if node.content else []
        case "inline":
            return _children(node)
        case "softbreak" if _is_wrapped(node):
            return [" "]
        case "softbreak" | "hardbreak":
            return ["\n"]
        case "code_inline":
            return [["code", {}, node.content]]
        case "fence" | "code_block":
            return [["pre", {"title": node.info}, ["code", {}, node.content.removesuffix("\n")]]]
        case "link":
            return [["a", {"href": node.attrs["href"], "rel": "noreferrer", "target": "_blank"}, *_children(node)]]
        case "topic_link":
            return [["a", node.attrs, node.content]]
        case "list_item":
            return [["li", {"value": node.info}, *_children(node)]]
        case "heading":
            return [["p", {}, ["strong", {}, *_children(node)]]]
        case "em" | "strong" if not _is_bold(node):
            return [node.markup, *_children(node), node.markup]
    return [[node.tag, {}, *_children(node)]]


def _is_wrapped(node: SyntaxTreeNode) -> bool:
    """Whether a line break is in a paragraph most of whose lines were only cut to fit an editor."""
    while node.type != "inline" and node.parent:
        node = node.parent
    *lines, _ = node.content.split("\n")
    return median_high(map(len, lines)) in _WRAPPED_CHARS and not all(line.endswith(".") for line in lines)


def _is_bold(node: SyntaxTreeNode) -> bool:
    """Other stars and underscores are too often meant as they stand: `__init__`, `2*3*4`, `src/**/a, lib/**/b`."""
    return node.markup == "**" and not _all_text(_children(node)).startswith(("/", "."))
