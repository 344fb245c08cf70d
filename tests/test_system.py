"""Machines that are set up unlike the usual one."""

from tests.helpers import is_clean, run


def test_text_outside_ascii_in_the_c_locale(store):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "MEMCTL_MODEL": "none"}
    run("add", "Łódź depot ships on Mondays", "--topic", "łódź", env=plain)
    assert "łódź" in run("retrieve", "Łódź", env=plain).stdout
    assert "Łódź depot" in (store / "topics/łódź.md").read_text("utf-8") and is_clean(store)
