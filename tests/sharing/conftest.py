import pytest

from tests.sharing.support import function


@pytest.fixture
def ann(project):
    for name in "abc":
        project.write(f"{name}.py", function(name))
    project.commit()
    project.git("config", "user.email", "ann@example.com")
    project.call("index")
    return project
