"""A session cannot mark what changed after it was shown the code."""

import pytest

from auwai.errors import TargetError
from auwai.store import Sighting

ALPHA, BETA = "def alpha():\n    return 1\n", "def beta():\n    return 2\n"
BOTH = f"{ALPHA}\n\n{BETA}"


@pytest.fixture(params=["ann", None])
def ann(project, request):
    project.write("src/a.py", BOTH)
    project.call("index")
    with project.ledger(session=request.param) as ledger:
        yield ledger


def read(ledger):
    return [each.symbol for each in ledger.chunks() if each.read]


def by_next(ledger):
    ledger.plan()
    ledger.next()


LOOKS = {
    "folder": lambda ledger: ledger.show("src"),
    "file": lambda ledger: ledger.show("src/a.py"),
    "symbol": lambda ledger: ledger.show("src/a.py::beta"),
    "next": by_next,
}


@pytest.mark.parametrize("look", LOOKS)
def test_an_edit_after_showing_earns_nothing_until_it_is_shown(project, ann, look):
    LOOKS[look](ann)
    project.write("src/a.py", BOTH.replace("2", "3"))
    for _ in range(2):
        assert (ann.read("src").changed, read(ann)) == (1, ["alpha"])
    ann.show("src/a.py::alpha")
    assert ann.read("src/a.py::beta").chunks == 0
    ann.show("src/a.py::beta")
    assert (ann.read("src").changed, read(ann)) == (0, ["alpha", "beta"])


def test_the_command_says_what_stays_unread(project, ann):
    project.run("show", "src/a.py", "--session", "bob")
    project.write("src/a.py", BOTH.replace("2", "3"))
    assert "src/a.py:5 changed" in project.run("read", "src", "--session", "bob").stderr


def test_code_that_came_after_showing_earns_nothing(project, ann):
    ann.show("src")
    project.write("src/a.py", BOTH + "\n\ndef gamma():\n    pass\n")
    project.write("src/b.py", "def delta():\n    pass\n")
    assert (ann.read(".").changed, read(ann)) == (2, ["alpha", "beta"])


def test_what_was_never_shown_and_other_sessions_are_taken_at_their_word(project, ann):
    ann.show("src/a.py::alpha")
    project.write("src/a.py", BOTH.replace("1", "3").replace("2", "4"))
    assert (ann.read("src").changed, read(ann)) == (1, ["beta"])
    assert project.call("read", "src", session="bob").chunks == 2


def test_showing_part_of_what_changed_earns_that_part(project, ann):
    ann.show("src/a.py")
    project.write("src/a.py", BOTH.replace("2", "3"))
    ann.show("src/a.py:5-5")
    assert ann.read("src/a.py::beta").changed == 1
    assert ann.read("src/a.py:5-5").partial == 1


@pytest.mark.parametrize("how", ["diff", "id", "hook"])
def test_other_ways_to_know_the_new_text(project, ann, how):
    ann.show("src/a.py")
    ann.read("src/a.py")
    project.write("src/a.py", BOTH.replace("2", "3"))
    target = "src/a.py::beta"
    if how == "diff":
        ann.diff("src/a.py")
    elif how == "id":
        target = list(ann.chunks())[1].id
    else:
        ann.read_seen([Sighting("src/a.py", 5, ["def beta():", "    return 3"])])
    assert ann.read(target).chunks == 1


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize(
    "mark",
    [
        lambda ledger, target: ledger.record(target, "wrong number"),
        lambda ledger, target: ledger.label(target, "two"),
        lambda ledger, target: ledger.read(f"{target}-6"),
    ],
    ids=["record", "label", "read"],
)
def test_a_line_number_from_before_a_shift_is_refused(project, ann, look, mark):
    LOOKS[look](ann)
    project.write("src/a.py", f"def zeta():\n    return 0\n\n\n{BOTH}")
    with pytest.raises(TargetError, match="beta at lines 5-6 starts at line 9 now"):
        mark(ann, "src/a.py:6")
    ann.show("src/a.py")
    assert ann.record("src/a.py:10", "wrong number").symbol == "beta"


def test_an_edit_below_leaves_the_numbers_good(project, ann):
    ann.show("src/a.py")
    project.write("src/a.py", BOTH.replace("2", "3"))
    assert ann.record("src/a.py:2", "why one?").symbol == "alpha"


@pytest.mark.parametrize("new_path", ["lib/a.py", "src/b.py"])
@pytest.mark.parametrize("look", LOOKS)
def test_what_was_shown_follows_a_rename(project, ann, look, new_path):
    LOOKS[look](ann)
    (project.root / "src/a.py").unlink()
    project.write(new_path, "\n" + BOTH.replace("2", "3"))
    with pytest.raises(TargetError, match="edited after"):
        ann.record(f"{new_path}:6", "wrong number")
    assert (ann.read(".").changed, read(ann)) == (1, ["alpha"])


def test_a_finding_on_text_that_was_not_shown_gets_a_warning(project, ann):
    id = project.call("record", "src/a.py:6", "wrong number").id
    project.write("src/a.py", BOTH.replace("2", "3"))
    project.run("diff", id)
    project.write("src/a.py", BOTH.replace("2", "4"))
    for command in (("reanchor", id), ("record", "src/a.py::beta", "again")):
        assert "on the new text" in project.run(*command).stderr
