"""`memctl edit ID` on a real terminal, while something else happens."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from tests.helpers import MEMCTL, TOKEN, script, texts, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
TYPED = "Port is 8080, behind the proxy"
STAGING = "topics/ops.md:5"


@pytest.fixture
def edit(store, tmp_path):
    """Type a text for Staging's entry, run a memctl command while the editor is open, and give what stderr said."""
    write(store / "topics/ops.md", "# Ops\n\n## Staging\n\n- Port is 80\n\n## Production\n\n- Port is 80\n")
    (tmp_path / "temp").mkdir()

    def edit(typed, *meanwhile, status=0):
        body = f"import subprocess\nopen(sys.argv[1], 'w').write({typed!r})\n"
        if meanwhile:
            body += f"subprocess.run({[MEMCTL, *meanwhile]!r}, check=True, capture_output=True)\n"
        env = {"VISUAL": script(tmp_path / "editor", f"{body}sys.exit({status})"), "TMPDIR": str(tmp_path / "temp")}
        ours, theirs = pty.openpty()
        subprocess.run([MEMCTL, "edit", STAGING], stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | env)
        said = os.read(ours, 10_000).decode().replace("\r", "")
        os.close(ours)
        os.close(theirs)
        return said

    return edit


def kept(said):
    return Path(re.search("kept in (.*)", said)[1])


def follow_advice(said):
    command = said.splitlines()[-1].partition(": ")[2]
    subprocess.run(command, shell=True, check=True, capture_output=True)


def places(memory):
    return sorted((entry.headings, entry.text) for entry in memory.entries())


@pytest.mark.parametrize("meanwhile", [(), ("pin", STAGING), ("confirm", STAGING)])
def test_the_text_is_saved_and_leaves_no_file(memory, edit, tmp_path, meanwhile):
    assert edit(TYPED, *meanwhile).startswith("edited") and not list((tmp_path / "temp").glob("memctl-*"))
    assert places(memory) == [(("Production",), "Port is 80"), (("Staging",), TYPED)]


def test_an_entry_that_changed_meanwhile_is_shown_and_not_overwritten(memory, edit):
    said = edit(TYPED, "edit", STAGING, "Port is 81")
    assert "Port is 81" in said and kept(said).read_text() == TYPED
    assert texts(memory.entries()) == ["Port is 81", "Port is 80"]
    follow_advice(said)
    assert places(memory) == [(("Production",), "Port is 80"), (("Staging",), TYPED)]


def test_the_text_for_an_entry_that_has_gone_can_be_added(memory, edit):
    said = edit(TYPED, "forget", STAGING)
    assert "removed while" in said and texts(memory.entries()) == ["Port is 80"]
    assert "add - --global --topic ops < " in said and kept(said).read_text() == TYPED


@pytest.mark.parametrize(
    ("typed", "meanwhile", "status", "cause"),
    [
        (f"The token is {TOKEN}", (), 0, "credential"),
        (TYPED, ("project", "off"), 0, "is off"),
        (TYPED, (), 1, "editor failed"),
        (f"{TYPED}\0", (), 0, "UTF-8"),
    ],
)
def test_any_other_refusal_keeps_the_text_too(memory, edit, typed, meanwhile, status, cause):
    said = edit(typed, *meanwhile, status=status)
    assert cause in said and kept(said).read_text() == typed and kept(said).stat().st_mode & 0o077 == 0
    assert texts(memory.entries()) == ["Port is 80"] * 2


def test_nothing_is_kept_if_nothing_was_typed(edit, tmp_path):
    assert "kept" not in edit("Port is 80\n", status=1) and not list((tmp_path / "temp").glob("memctl-*"))
