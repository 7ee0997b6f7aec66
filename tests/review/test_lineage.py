"""Every view of what became of read code gives the same answer."""

import pytest

from tests.change.support import function, module
from tests.sharing.support import bare_remote, clone

RENAMED = function("b", 2).replace("def b", "def better")
MOVES = {
    "renamed": {"m.py": f"{function('a')}\n\n{RENAMED}"},
    "moved": {"m.py": function("a"), "n.py": function("b", 2)},
    "in a renamed file": {"m.py": None, "n.py": module("a", "b", b=2)},
}


@pytest.fixture
def read(project):
    project.write("m.py", module("a", "b"))
    project.commit()
    project.call("index")
    project.call("read", "m.py")
    return project


def change(project, files):
    for name, text in files.items():
        (project.root / name).unlink() if text is None else project.write(name, text)


@pytest.mark.parametrize("how", MOVES)
def test_code_that_is_edited_as_it_moves_is_changed_everywhere(read, how):
    found = read.call("record", "m.py:11", "Off by one.")
    change(read, MOVES[how])
    status = read.call("status")
    assert (status.changed_chunks, status.removed_chunks) == (1, 0)
    [chunk] = [each for each in read.call("chunks") if each.changed]
    assert read.call("map")[0].changed_chunks == 1
    assert read.call("show", chunk.id)[0].chunk.changed
    assert read.call("findings")[0].successor == chunk.id
    for name in (".", chunk.path, chunk.id, found.id):
        [diff] = read.call("diff", name)
        assert diff.chunk_id == chunk.id and "-    b_b = b_a + 1" in diff.diff
    assert "read" in [each.kind for each in read.call("events", target=chunk.id)]
    read.call("plan")
    assert (segment := read.call("next")).kind == "changed" and segment.chunks[0].changed


def test_two_texts_that_went_into_one_both_appear(project):
    project.write("m.py", "def f(a):\n    return one(a)\n\n\ndef f(a):\n    return two(a)\n")
    project.call("index")
    project.call("read", "m.py")
    project.write("m.py", "def f(a):\n    return three(a)\n")
    shown = "".join(each.diff for each in project.call("diff", "m.py"))
    assert "-    return one(a)" in shown and "-    return two(a)" in shown


def test_a_clone_that_comes_late_gives_the_same_answers(read):
    remote = bare_remote(read)
    read.write("m.py", function("a", 2))
    read.commit()
    read.git("push", "origin", "main")
    read.write("draft.py", function("draft"))  # the remote never has this text
    read.commit()
    read.call("read", "draft.py")
    (read.root / "draft.py").unlink()
    read.call("read", "draft.py", removed=True)
    read.call("push")
    read.git("reset", "--hard", "HEAD~")
    late = clone(remote, "late")
    late.call("pull")
    for query in (["status"], ["diff", "."], ["activity"]):
        assert late.call(*query) == read.call(*query)
    assert late.call("status").removed_chunks == 1


def test_the_story_of_some_code_has_every_kind_of_event(read):
    read.git("checkout", "-b", "topic")
    read.call("record", "m.py::a", "Spread.", also=["m.py::b"])
    read.write("m.py", module("a", "b", b=2))
    read.call("plan", base="main")
    read.call("done", read.call("next").segment)
    read.call("read", "m.py::b", base="main", undo=True)
    read.call("label", "m.py::b", "Adds")
    read.git("mv", "m.py", "n.py")

    def story(*targets):
        return {f"{each.kind} {each.action}" for each in read.call("events", target=targets)}

    shared = {"read read", "finding recorded", "finding stale", "sync renamed"}
    own = {"segment leased", "review reviewed", "review undone", "read undone", "label set"}
    assert story("n.py::a") == shared
    assert story("n.py::b") == story("n.py") == story("n.py::a", "n.py::b") == shared | own
