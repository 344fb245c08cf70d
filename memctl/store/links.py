"""Links between topics in a text: [[wikilinks]], and markdown links to .md files."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from memctl.store.entry import is_topic_path, topic_name, topic_path
from memctl.store.names import slug_path

CODE_SPAN = r"(?<!`)(?P<ticks>`{1,10}+)(?s:.{1,4000}?)(?<!`)(?P=ticks)(?!`)"
_WIKILINK = r"\[\[ *+(?P<wiki>[^\[\]|#:\\\n]{0,300}[^\[\]|#:\\\s]) *+(?:#(?P<part>[^\[\]|\\\n]*+))?[^\[\]\n]*+\]\]"
# In an inline link, or in the definition of a reference.
_PATH = r"(?:\]\(<?|^ {0,3}\[[^\[\]\n]++\]: +<?)(?P<path>[^\[\]()<>#:\n]{1,1000}?\.(?i:md))(?:#(?P<anchor>[^\s)>]*))?"
_LINK = rf"(?m){CODE_SPAN}|{_WIKILINK}|{_PATH}(?=[)>]| \"|\s*$)"
_MARKS = frozenset("\\`*[]<&_~")
_MARKUP = rf"{CODE_SPAN}|[\\`*\[\]]|<(?=\S)|&(?=#?\w+;)|(?<!\w)_++|~(?=~)"


class Link(NamedTuple):
    name: str  # For a markdown link, the path.
    heading: str
    is_wikilink: bool
    start: int  # Where the name stands in the text.
    end: int


def find_links(text: str) -> Iterator[Link]:
    """Those outside code."""
    if "[" not in text:
        return
    for found in re.finditer(_LINK, text):
        if found["wiki"]:
            yield Link(found["wiki"], found["part"] or "", True, *found.span("wiki"))
        elif found["path"]:
            yield Link(unquote(found["path"]), unquote(found["anchor"] or ""), False, *found.span("path"))


def relinked(text: str, new_name: Callable[[Link], str | None]) -> str:
    """The text with each link's name changed, where a new one is given."""
    for link in reversed(list(find_links(text))):
        if name := new_name(link):
            text = text[: link.start] + name + text[link.end :]
    return text


def link_key(name: str) -> str:
    """A wikilink's name in one spelling."""
    return slug_path(name.removesuffix(".md"))


def linked_topic(origin: str, path: str) -> str | None:
    """The topic that a markdown link in the topic `origin` would lead to."""
    if not is_topic_path(target := path.removeprefix("/")):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(topic_path(origin)), path))
    return topic_name(target) if is_topic_path(target) else None


def address(origin: str, target: str) -> str:
    """How one file of the store links to another. Obsidian needs spaces escaped, and letters are best left readable."""
    if origin.startswith("topics/"):
        path = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{origin}"))
    else:
        path = "../" * origin.count("/") + target
    return re.sub(r"""[\s"#%():<>?\[\\\]`|]""", lambda found: quote(found[0]), path)


def markdown_link(title: str, origin: str, target: str) -> str:
    return f"[{as_markdown(title.replace('`', ''))}]({address(origin, target)})"


def as_markdown(text: str) -> str:
    """One line that shows as it is. Only its code keeps its marks."""
    if _MARKS.isdisjoint(text):  # Every write does this for every topic.
        return text
    return re.sub(_MARKUP, lambda found: found[0] if found["ticks"] else "\\" + "\\".join(found[0]), text)
