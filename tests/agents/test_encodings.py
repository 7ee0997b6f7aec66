"""What an agent's own tools earn in a file that is not UTF-8."""

import pytest

from tests.agents.support import function, payload, send, symbols_read

TEXT = function("greet").replace("step 3", "{}") + "\n\n" + function("plain")


@pytest.mark.parametrize(
    ("shown", "saved", "read"),
    [
        ("caf\ufffd", b"caf\xe9", "plain"),  # it may as well have been another letter
        ("café", b"caf\xe9", "plain"),
        ("caf\ufffd", "caf\ufffd".encode(), "greet plain"),
    ],
)
def test_only_text_that_is_surely_the_same_earns_credit(project, shown, saved, read):
    project.write("a.py", TEXT.encode().replace(b"{}", saved))
    project.commit()
    project.call("index")
    send(payload(project, "Bash", {"command": "cat a.py"}, {"stdout": TEXT.format(shown)}))
    assert symbols_read(project) == read
