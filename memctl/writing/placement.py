"""Chooses the topic for a new entry."""

import re
from collections import defaultdict
from collections.abc import Sequence

from memctl.cache.cache import Cache
from memctl.cache.outline import looks_like_name, phrases
from memctl.comparison import lexicon
from memctl.errors import MemctlError
from memctl.search.signals import Signals
from memctl.store.entry import TEAM, Entry, bare_name, in_project, project_of
from memctl.store.names import slug
from memctl.store.secrets import REDACTED, redact
from memctl.text.terms import HAN, KATAKANA, terms

WORK_LOG = "work-log"
_RESERVED = (WORK_LOG, "human", "persona", "context")
_RELATED, _RELATED_TO_DOCUMENT = 0.3, 0.6
_VERBS = lexicon.VERBS | lexicon.COMMANDS | lexicon.PERSONAL
_PREFERENCE = r"(?i)\b(?:prefers?|preferred|preference|likes?|dislikes?|wants|favou?rite|hates?)\b"


def named_topic(topics: Cache, name: str, project: str) -> str:
    """The topic that a caller means by NAME or PROJECT/NAME, whatever its case and spacing."""
    parts = name.removesuffix(".md").split("/")
    if len(parts) > 2 or "\\" in name or not all(slug(part) and ".." not in part for part in parts):
        raise MemctlError(f"{name!r} is not a topic name. Use a few words, as in `--topic deploys`, or PROJECT/NAME.")
    if parts[0] == TEAM and project != TEAM:
        raise MemctlError(f"{name} is the team's topic, in the repository. Add --team, or give a topic of your own.")
    if len(parts) == 2 and project != TEAM:
        project = next((old for old in topics.store.projects() if slug(old) == slug(parts[0])), slug(parts[0]))
    wanted = slug(parts[-1])
    existing = reversed(topics.names())
    same = (old for old in existing if project_of(old) == project and slug(bare_name(old)) == wanted)
    return next(same, in_project(project, wanted))


def best_topic(topics: Cache, text: str, project: str, near: Sequence[tuple[Entry, Signals]]) -> str:
    """The topic whose name or entries are closest to the text, or else a new one."""
    outlines = [found for found in topics.outlines() if project_of(found.name) == project]
    reserved = {found.name for found in outlines if found.is_block} | {in_project(project, name) for name in _RESERVED}
    votes: dict[str, float] = defaultdict(float)
    for entry, signals in near[:8]:
        closeness = signals.readable * signals.sentence + (1 - signals.readable) * signals.keywords * 1.5
        # An imported document is about its own subject, so a loose likeness is not enough to join it.
        margin = closeness - (_RELATED_TO_DOCUMENT if entry.is_from_document else _RELATED)
        if entry.project == project and margin > 0:
            votes[entry.topic] += margin**2
    words = set(terms(text))
    for found in outlines:
        if (named := terms(bare_name(found.name).replace("-", " "))) and words.issuperset(named):
            votes[found.name] += 0.1 * len(named)
    if open_to_it := sorted(votes.keys() - reserved):
        return max(open_to_it, key=votes.__getitem__)
    name = named_topic(topics, new_name(redact(text).replace(REDACTED, "…")), project)
    return f"{name}-notes" if name in reserved else name


def new_name(text: str) -> str:
    """A topic name from the text's subject, or from what it names if it has none."""
    if re.search(_PREFERENCE, text[:60]):
        return "preferences"
    runs = []
    for run in phrases(text):
        lower = [word.lower() for word in run]
        verb = next((at for at, word in enumerate(lower) if word in _VERBS), len(run))
        subject = run[:verb] if lexicon.PERSONAL.isdisjoint(lower) else []
        runs += [part for part in (subject, run[verb + 1 :]) if part]
    if not runs:
        return "notes"
    run = runs[0]
    # In "We use Clerk for auth" the theme is what it is for, and stays so when Clerk goes.
    if purpose := re.match(r"(?i)(?:\w+ )?(?:use|uses|using) \S+(?: \S+)? (?:for|as) (.+)", text):
        run = next(iter(phrases(purpose[1])), run)
    words = [word for word in run[:2] if not word[0].isdigit()]
    if len(words) == 2 and (looks_like_name(words[0]) or re.search("(?:[^s]s|ed)$", words[1])):
        words = words[:1]
    # Unspaced text has no words to pick, so its first run of one script stands in.
    name = slug(
        " ".join(found[0] if (found := re.match(f"[{KATAKANA}]{{2,}}|[{HAN}]{{2,4}}", w)) else w for w in words)
    )
    return (name[:32] if name.isascii() else name[:12]).strip("-") or "notes"
