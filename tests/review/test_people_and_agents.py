"""How much people have read, and how much only agents have."""

import pytest

from auwai.store import Readers
from tests.agents.support import function
from tests.support import chunk


@pytest.fixture(params=[None, "HEAD"])
def base(request, project, monkeypatch):
    """Of four files of one size, Ann reads a and b, and Bo's agent b and c."""
    project.commit()
    for name in "abcd":
        project.write(f"{name}.py", function(name))
    project.call("index")
    for author, names, agent in (("ann", "ab", False), ("bo", "bc", True)):
        monkeypatch.setenv("AUWAI_AUTHOR", author)
        with project.ledger(agent=agent) as ledger:
            ledger.read(*(f"{name}.py" for name in names), base=request.param)
    return request.param


def test_each_choice_of_readers_is_divided(project, base):
    def quarters(**readers):
        status = project.call("status", base=base, readers=Readers(**readers))
        top, *_ = project.call("map", base=base, readers=Readers(**readers))
        assert (top.human_tokens, top.agent_tokens) == (status.human_tokens, status.agent_tokens)
        return 4 * status.human_tokens / status.tokens, 4 * status.agent_tokens / status.tokens

    assert quarters() == (2, 1)
    assert quarters(by=["bo"]) == (0, 2)
    assert quarters(human=True) == (2, 0)
    assert quarters(at_least=2) == (1, 0)
    project.call("read", "b.py", base=base, undo=True, readers=Readers(by=["ann"]))
    assert quarters() == (1, 2)
    project.assert_verified()


def test_it_shows_at_a_glance(project, base):
    options = ["--base", base] if base else []
    status = project.run("status", *options).stdout
    assert "█" * 14 + "▒" * 8 + "░" * 8 in status and "people 50.0%, only agents 25.0%" in status
    heading, *rows = map(str.split, project.run("map", *options).stdout.splitlines())
    assert heading[2:] == ["people", "only", "agents"]
    assert rows[3][2:] == ["▒" * 10, "100.0%", "0.0%", "100.0%"]


def test_a_read_that_does_not_say_who_made_it_is_neither(project):
    project.put_chunks(chunk("a", read_count=1))
    status = project.call("status")
    assert (status.read_tokens, status.human_tokens, status.agent_tokens) == (10, 0, 0)
