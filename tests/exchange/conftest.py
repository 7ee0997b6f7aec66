import pytest

from tests.exchange.support import SOURCE


@pytest.fixture
def sha(project):
    project.write("a.py", SOURCE)
    project.call("index")
    return project.commit()
