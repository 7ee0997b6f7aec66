"""An agent in a new worktree earns credit without set-up."""

import json

import pytest
from filelock import FileLock

from auwai.agents import worktree
from tests.agents.support import module, read_payload, send, symbols_read
from tests.support import Project, chunk, wait_for

B = "b0 b1 b2"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(worktree, "_WAIT", 120)


def branched(project, place=".claude/worktrees/fix"):
    project.git("worktree", "add", place)
    return Project((project.root / place).resolve())


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_first_read_indexes_the_worktree(indexed, is_committed):
    if is_committed:
        indexed.write(".auwai/config.toml", "")
        indexed.commit()
    tree = branched(indexed)
    tree.write("new.py", module("n", 1))
    assert send(read_payload(tree, "src/b.py"))["chunks"] == 3
    assert send(read_payload(tree, "new.py"))["chunks"] == 1
    assert tree.git("status", "--porcelain") == "?? new.py\n"
    assert symbols_read(tree) == f"n0 {B}"
    indexed.git("worktree", "remove", "--force", tree.root)
    assert symbols_read(indexed) == B


def test_reads_wait_for_an_index_that_takes_long(indexed, monkeypatch):
    tree = branched(indexed, "../beside")
    with FileLock(tree.folder / "first-index.lock"):  # as another hook's process holds it
        assert send(read_payload(tree, "src/b.py"))["spooled"]
        assert tree.call("status").chunks == 0
    monkeypatch.setattr(worktree, "_WAIT", 0)
    send(read_payload(tree, "a.py", 1, 10))
    wait_for(lambda: symbols_read(indexed) == f"a0 {B}")
    FileLock(tree.folder / "first-index.lock").acquire(timeout=60)  # the process has ended


def test_an_index_that_fails_is_reported(indexed):
    tree = branched(indexed)
    tree.write(".auwai/auwai.sqlite", "not a database, but long enough to be looked at" * 9)
    done = tree.run("hook", input=json.dumps(read_payload(tree, "a.py")))
    assert "could not be indexed" in done.stderr


def test_a_root_below_the_top_gets_its_index_at_the_same_place(project):
    inner = Project(project.root / "service")
    inner.write("b.py", module("b", 3))
    project.commit()
    inner.folder.mkdir()
    inner.call("index")
    tree = branched(project, "../beside")
    assert send(read_payload(Project(tree.root / "service"), "b.py"))["chunks"] == 3
    assert not tree.folder.exists()


def test_no_index_is_made_where_none_or_another_producers_is_in_use(project):
    project.write("b.py", module("b", 3))
    project.commit()
    tree = branched(project, "../beside")
    send(read_payload(tree, "b.py"))
    assert not tree.folder.exists()
    theirs = chunk("b0", "b.py", 1, 10)
    project.put_chunks(theirs)
    project.sync()
    assert send(read_payload(tree, "b.py"))["spooled"]
    tree.put_chunks(theirs)
    assert tree.read_ids() == {"b0"}
