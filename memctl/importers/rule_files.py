"""When a rules file applies, going by Cursor's, Claude Code's or Copilot's frontmatter."""

import re
from typing import Any

from memctl.errors import MemctlError
from memctl.importers.batch import fields
from memctl.store.topic import Topic

RULE_KEYS = ("alwaysapply", "globs", "paths", "applyto")
# Read from the lines, since these clients take a bare `*.ts`, which is not valid YAML.
_GLOBS = r"(?im)^(?:globs|paths|applyTo) *:(.*(?:\n(?:[ \t#-].*)?$)*)"
_GLOB = r"(?:\{[^{}]*\}|[^,\n\"'])+"
_MAX_GLOBS = 200


def rule_tags(topic: Topic) -> dict[str, Any]:
    always = str(fields(topic.header.values).get("alwaysapply")).lower()
    header = "\n".join(topic.bare[: max(topic.header.length - 1, 0)])
    globs = [glob for value in re.findall(_GLOBS, header) for glob in _listed(value)]
    tags = {"pinned": re.match(r"\W?(?:true|yes)\b", always) is not None, "files": _without_braces(globs)}
    return {name: value for name, value in tags.items() if value}


def _listed(value: str) -> list[str]:
    value = re.sub(r"(?m)(?:^|\s)#.*|^[ \t]*- ", "", value).strip()
    if re.fullmatch(r"(?s)\[.*\]", value):
        value = value[1:-1]
    globs = [glob.strip() for glob in re.findall(_GLOB, value)]
    return [re.sub(r"^\./", "/", glob) for glob in globs if glob not in ("", "null", "~", "|", ">")]


def _without_braces(globs: list[str]) -> tuple[str, ...]:
    """`files` has gitignore's syntax, in which `*.{ts,tsx}` takes two patterns."""
    done: list[str] = []
    while globs:
        if len(done) + len(globs) > _MAX_GLOBS:
            raise MemctlError(f"Its frontmatter comes to over {_MAX_GLOBS} file patterns. Use fewer, wider ones.")
        glob = globs.pop(0)
        if found := re.search(r"\{([^{}]*)\}", glob):
            globs[:0] = [glob[: found.start()] + part.strip() + glob[found.end() :] for part in found[1].split(",")]
        else:
            done.append(glob)
    return tuple(dict.fromkeys(done))
