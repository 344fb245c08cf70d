"""Says which project a folder is, corrects that, and switches memctl off or on there."""

from typing import Any, NamedTuple

from memctl.errors import MemctlError
from memctl.search.workspace import Workspace
from memctl.store.entry import project_key
from memctl.store.signs import folder_key
from memctl.store.switch import OFF
from memctl.writing.transaction import commit, writing


class Identity(NamedTuple):
    project: str | None  # None outside any project.
    folder: str
    why: str
    doubts: dict[str, str]
    off: str  # What has switched memctl off here, if anything.

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def identify(workspace: Workspace) -> Identity:
    here = workspace.here
    folder = workspace.checkout or workspace.folder
    return Identity(workspace.project or None, str(folder), here.why, here.doubts, workspace.off)


def switch_off(workspace: Workspace) -> Identity:
    with writing(workspace) as draft:
        workspace.projects.note_write(workspace.folder)  # So that the switch follows the project as its facts would.
        place = folder_key(workspace.checkout or workspace.folder)
        draft.add_records(OFF, [(project_key(workspace.here.name), place)])
        commit(draft, "Switch memctl off for a project")
    return identify(workspace)


def switch_on(workspace: Workspace) -> Identity:
    if workspace.store.records(OFF):
        with writing(workspace) as draft:
            keys = set(map(project_key, workspace.here.folders))
            place = folder_key(workspace.checkout or workspace.folder)
            others = [record for record in draft.records(OFF) if record[0] not in keys]
            # A project that was switched off in this folder, and has moved since, stays off.
            draft.set_records(OFF, {(key, key if at == place else at) for key, at, *_ in others})
            commit(draft, "Switch memctl on for a project")
    if reason := workspace.off:
        raise MemctlError(f"memctl is still off here, since {reason}. Undo that too.")
    return identify(workspace)
