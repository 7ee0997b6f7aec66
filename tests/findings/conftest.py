import pytest

from tests.findings.support import LOGIN, VAULT


@pytest.fixture
def lead(project):
    project.write("vault.py", VAULT)
    project.write("login.py", LOGIN)
    project.commit()
    project.git("config", "user.email", "lead@example.com")
    project.call("index")
    return project
