import sys

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from memctl.environment import cache_home, config_home


@pytest.mark.parametrize("value", ["", "relative", "/somewhere/else"])
@pytest.mark.parametrize(("platform", "folders"), [("linux", Unix), ("darwin", MacOS)])
def test_the_users_folders_are_the_platforms(monkeypatch, platform, folders, value):
    monkeypatch.setenv("XDG_CONFIG_HOME", value)
    monkeypatch.setenv("XDG_CACHE_HOME", value)
    monkeypatch.setattr(sys, "platform", platform)
    assert (config_home(), cache_home()) == (folders("memctl").user_config_dir, folders("memctl").user_cache_dir)
