"""What a purge does about teams' entries. It changes no checkout, and no history but the store's."""

from collections.abc import Collection, Sequence

from memctl import files
from memctl.errors import MemctlError
from memctl.store.entry import Entry
from memctl.store.layout import ARCHIVE, Store
from memctl.store.team.folder import KEPT_IN
from memctl.store.topic import read_topic
from memctl.upkeep.purge.texts import holders
from memctl.workspace.team import holder_of, team_of
from memctl.workspace.workspace import Workspace


def refuse_teams(workspace: Workspace, references: Sequence[str]) -> None:
    for reference in references:
        if (holder := holder_of(workspace, reference)) is not workspace:
            raise MemctlError(
                f"Nothing was purged: {reference} is the team's, and memctl never rewrites a project's history. "
                f"`memctl forget` takes it out of the checkout, and keeps a copy in {holder.store.root / ARCHIVE}, "
                "which you may delete."
            )


def held_by_team(workspace: Workspace, entries: Sequence[Entry]) -> list[Entry]:
    team = team_of(workspace)
    return holders({entry.text for entry in entries}, team.caches.topics.entries()) if team else []


def erase_from_archives(store: Store, texts: Collection[str]) -> None:
    """An entry that was moved to a team and removed there has a record on this machine."""
    for path in (store.private / KEPT_IN).glob(f"*/{ARCHIVE}"):
        archive = read_topic("archive", files.read_text(path))
        if records := holders(texts, archive.entries):
            files.replace(path, archive.replaced({record.line: None for record in records}).text)
