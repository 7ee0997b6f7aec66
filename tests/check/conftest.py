import os

import pytest

from tests.change.support import module
from tests.check.support import ANN, Team


@pytest.fixture
def team(tmp_path, monkeypatch):
    """Empty, until it is started. Ann is at the keyboard, and is in no CI job."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "CI_", "BITBUCKET_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AUWAI_AUTHOR", ANN)
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", ANN)
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", ANN)
    # Or every commit and fetch starts one more process.
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'maintenance.auto=false' 'init.templateDir='")
    return Team(tmp_path / "project")


@pytest.fixture
def started(team):
    return team.start({"m.py": module("a", "b", "c"), "n.py": module("x", "y")})


@pytest.fixture
def edited(started):
    """Ann has edited `b`, at line 9 of m.py."""
    started.save({"m.py": module("a", "b", "c", b=2)})
    return started
