"""Searches the transcripts."""

from memctl.search.retrieve import Matches, check_request, fit, search
from memctl.search.workspace import Workspace
from memctl.store.entry import bare_name
from memctl.transcripts.shelf import load_transcripts


def retrieve_excerpts(workspace: Workspace, query: str, limit: int, budget: int) -> Matches:
    check_request(query, limit, budget)
    workspace.store.check_format()
    if not workspace.transcripts.refresh(query):
        workspace.catch_up()
    matches = fit(search(workspace, workspace.transcripts, query, limit), budget, workspace.project)
    ids = {bare_name(match.topic) for match in matches}
    sources = {found.topic: found.source for id in ids for found in load_transcripts(workspace.store, id)}
    located = [match._replace(path=sources.get(match.topic, "")) for match in matches]
    return Matches(located, matches.text, matches.left_out)
