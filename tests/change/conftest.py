import pytest

from tests.change.support import Branch, module


@pytest.fixture
def branch(tmp_path):
    """Empty, until it is started."""
    return Branch(tmp_path / "project")


@pytest.fixture
def abc(branch):
    return branch.start({"m.py": module("a", "b", "c")})
