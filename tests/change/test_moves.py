"""Reviews follow their code through renames and moves, on either side of the merge base."""

import pytest

from tests.change.support import function, module, prose
from tests.change.test_team import clone_of
from tests.sharing.support import bare_remote


def on_main(branch, *commands):
    branch.commit()
    branch.git("checkout", "main")
    for command in commands:
        branch.git(*command.split())
        branch.commit("upstream")
    branch.git("rebase", "main", "topic")


def handed(branch):
    return [each.text for each in branch.call("show_units", "main", ".") if each.changed]


@pytest.mark.parametrize("renames", [["mv m.py n.py"], ["mv m.py n.py", "mv n.py o.py"]])
def test_a_rename_on_the_base_costs_no_review_of_any_kind_of_unit(branch, renames):
    branch.start({"m.py": module(*"abcdef")})
    branch.write("m.py", module(*"acdefg", a=2)).chmod(0o755)
    assert branch.review().units == 4
    on_main(branch, *renames)
    assert (len(branch.units()), branch.left()) == (4, [])

    branch.replace(renames[-1].split()[-1], "load_a", "fetch_a")
    assert branch.lines_left() == ["-    a_a = load_a(a_in)", "+    a_a = fetch_a(a_in)"]
    branch.review()
    assert branch.passes()
    assert branch.review(".", undo=True).units == 4
    assert len(branch.left()) == 4


def test_a_fresh_clone_follows_the_rename_too(branch):
    branch.start({"notes.txt": prose(20)})
    remote = bare_remote(branch)
    branch.replace("notes.txt", "Line 7", "Row 7")
    branch.review()
    on_main(branch, "mv notes.txt read-me.txt")
    branch.git("push", "origin", "main", "topic")
    branch.call("push")
    ci = clone_of(remote, "ci")
    ci.call("pull")
    assert (len(ci.units()), ci.left()) == (1, [])


def test_the_same_edit_in_a_copy_of_the_file_is_not_reviewed(branch):
    branch.start({"m.py": module(*"abc"), "copy.py": module(*"abc")})
    branch.write("m.py", module(*"abc", a=2))
    branch.review()
    branch.git("checkout", "m.py")
    on_main(branch, "rm m.py")
    branch.write("copy.py", module(*"abc", a=2))
    assert branch.left() == [("modified", "copy.py", "a")]


def test_a_function_that_the_base_moved_costs_one_line(branch):
    branch.start({"m.py": module(*"abc")})
    branch.write("m.py", module(*"abc", b=2))
    branch.review()
    branch.git("checkout", "-f", "main")
    branch.put({"m.py": module(*"ac"), "n.py": module("b")})
    branch.commit()
    branch.git("checkout", "-B", "topic")
    branch.write("n.py", module("b", b=2))
    assert (branch.passes(), handed(branch)) == (False, ["reviewed as m.py::b"])
    branch.review()
    assert branch.passes()


def test_new_code_that_moves_costs_one_line_and_an_edit_on_the_way_its_diff(abc):
    abc.write("m.py", module(*"abcde"))
    abc.review()
    abc.put({"m.py": module(*"abc"), "n.py": module("d", "e", e=2)})
    moved, edited = handed(abc)
    assert moved == "reviewed as m.py::d"
    assert [line for line in edited.split("\n") if line[:1] in ("+", "-")] == [
        "-    e_b = e_a + 1",
        "+    e_b = e_a + 2",
    ]
    abc.review()
    assert abc.passes() and abc.read_symbols() == {"d", "e"}
    abc.assert_verified()


def test_a_copy_of_reviewed_new_code_is_reviewed_whole(abc):
    abc.write("m.py", module(*"abcd"))
    abc.review()
    abc.write("n.py", function("d"))
    assert (abc.left(), len(abc.lines_left())) == ([("added", "n.py", "d")], 6)


def test_code_that_moved_and_was_removed_does_not_return_on_its_old_reviews(abc):
    steps = [{"m.py": module(*"abcd")}, {"m.py": module(*"abc"), "n.py": module(*"de")}]
    for files in [*steps, {"n.py": module("e")}]:
        abc.put(files)
        abc.review()
        abc.git("branch", "-f", "main", abc.commit())
    abc.write("n.py", module(*"de"))
    assert abc.left() == [("added", "n.py", "d")]
