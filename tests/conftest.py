import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")


def pytest_collection_modifyitems(items):
    folder = Path(__file__).parent
    lines = (folder / "slow.txt").read_text().splitlines()
    slow = [line for line in lines if line and not line.startswith("#")]
    if gone := [each for each in slow if not (folder / each.partition("::")[0]).exists()]:
        raise pytest.UsageError(f"tests/slow.txt names {gone[0]}, which does not exist")
    starts = tuple(f"tests/{each}" for each in slow)
    for item in items:
        if item.nodeid.startswith(starts):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def project(tmp_path):
    from tests.support import Project

    return Project(tmp_path / "project")


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, or the caller's auwai and git settings."""
    for name in list(os.environ):
        if name.startswith(
            (
                "AUWAI_",
                "AOUO_",
                "GIT_",
                "XDG_",
                "CODEX_",
                "CLAUDE",
                "GEMINI_",
                "CURSOR_",
                "COPILOT_",
                "GH_",
                "GITHUB_",
                "GITEA_",
            )
        ):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # it would hide a missing flush
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
