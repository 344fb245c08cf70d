"""Searches the transcripts."""

from memctl.search.results import Matches, check_request, fit, search
from memctl.store.entry import bare_name
from memctl.transcripts.shelf import load_transcripts
from memctl.workspace.workspace import Workspace


def retrieve_excerpts(workspace: Workspace, query: str, limit: int, budget: int, all_projects: bool) -> Matches:
    check_request(query, limit, budget)
    workspace.store.check_format()
    if not workspace.transcripts.refresh(query):
        workspace.catch_up()
    here = workspace.here
    # No conversation is global: one without a project is from some folder that release 0.1 did not record.
    scope = None if all_projects else set(here.folders)
    ranked, elsewhere = search(workspace, workspace.transcripts, query, limit, scope)
    matches = fit(ranked[:limit], budget, here.name)
    ids = {bare_name(match.topic) for match in matches}
    sources = {found.topic: found.source for id in ids for found in load_transcripts(workspace.store, id)}
    matches[:] = [match._replace(path=sources.get(match.topic, "")) for match in matches]
    matches.elsewhere = elsewhere
    return matches
