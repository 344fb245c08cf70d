"""Machines that are set up unlike the usual one."""

from tests.helpers import is_clean, run, script


def test_text_outside_ascii_in_the_c_locale(store):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "MEMCTL_MODEL": "none"}
    run("add", "Łódź depot ships on Mondays", "--topic", "łódź", env=plain)
    assert "łódź" in run("retrieve", "Łódź", env=plain).stdout
    assert "Łódź depot" in (store / "topics/łódź.md").read_text("utf-8") and is_clean(store)


def test_an_old_git_is_refused_before_anything_is_written(store, tmp_path):
    script(tmp_path / "bin/git", "print('git version 2.30.2 (Apple Git-130)')")
    error = run("add", "Uses uv", env={"PATH": str(tmp_path / "bin")}, status=1).stderr
    assert "git 2.32 or later" in error and "2.30.2" in error and not (store / ".git").exists()
