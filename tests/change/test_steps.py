"""Reviews are about content: what they outlast, and what is handed out after them."""

import pytest

from auwai.errors import AuwaiError
from tests.change.support import function, module, prose


def test_a_review_outlasts_an_amend_and_a_squash(abc):
    abc.write("m.py", module("a", "b", "c", b=2))
    abc.commit()
    abc.review()
    abc.write("m.py", module("b", "c", "d", b=3))
    abc.commit()
    abc.review()
    abc.git("commit", "--amend", "-m", "other words")
    assert abc.passes()
    abc.git("reset", "--soft", "main")
    abc.commit("all in one")
    assert abc.passes()


def test_a_review_outlasts_a_rebase_over_the_same_file(branch):
    branch.start({"m.py": module(*"abcdefg")})
    branch.write("m.py", module(*"abcdegn", c=2))
    branch.review()
    branch.rebase_over("m.py", function("a"), module("z", "a", a=5))
    assert branch.passes()
    branch.rebase_over("m.py", "return b_b", "return None")  # the line above the edited function
    assert branch.passes()
    branch.replace("m.py", "check_c", "verify_c")
    assert branch.lines_left() == ["-    check_c(c_b)", "+    verify_c(c_b)"]


def test_an_upstream_edit_to_the_same_function_is_reviewed_again(abc):
    abc.replace("m.py", "load_b", "fetch_b")
    abc.review()
    abc.rebase_over("m.py", "return b_b", "return None")
    assert abc.lines_left() == ["-    b_a = load_b(b_in)", "+    b_a = fetch_b(b_in)"]


@pytest.mark.parametrize("name", ["notes.txt", "notes.md"])
def test_a_review_of_plain_text_outlasts_a_rebase(branch, name):
    branch.start({name: "# Notes\n" + prose(60)})
    branch.replace(name, "Line 30 ", "Row 30 ")
    branch.review()
    branch.rebase_over(name, "Line 5 ", prose(300).replace("Line", "New") + "Line 5 ")
    branch.rebase_over(name, "Line 40 ", "Item 40 ")
    assert branch.passes()
    branch.replace(name, "Line 50 ", "Row 50 ")
    assert [line[:8] for line in branch.lines_left()] == ["-Line 50", "+Row 50 "]
    branch.review(".")
    assert branch.passes()


def test_the_same_edit_in_another_place_of_plain_text_is_not_reviewed(branch):
    block = "one\ntwo\nthree\nallow\nfour\nfive\nsix\n"
    edited = block.replace("allow", "deny")
    branch.start({"rules.txt": f"first\n{block}second\n{block}"})
    branch.write("rules.txt", f"first\n{edited}second\n{block}")
    branch.review()
    branch.write("rules.txt", f"first\n{block}second\n{edited}")
    assert not branch.passes()
    branch.rebase_over("rules.txt", "first", "start")
    assert not branch.passes()


def test_after_one_more_edit_only_that_is_handed_out(abc):
    abc.write("m.py", module("a", "b", "c", "d", a=2, b=2))
    abc.review()
    abc.replace("m.py", "check_b", "verify_b")
    abc.replace("m.py", "check_d", "verify_d")
    assert abc.lines_left() == [
        *("-    check_b(b_b)", "+    verify_b(b_b)"),
        *("-    check_d(d_b)", "+    verify_d(d_b)"),
    ]
    abc.review(".")
    assert abc.passes()


def test_a_new_overload_or_a_longer_function_leaves_the_rest_reviewed(abc):
    one, two = (f"    int f({kind} a) {{\n        return g(a);\n    }}\n" for kind in ("int", "K"))
    body = "".join(f"    step_{n}(value_{n}, other_{n})\n" for n in range(400))
    abc.put({"K.java": f"class K {{\n{one}}}\n", "n.py": f"def long():\n{body}"})
    abc.review()
    abc.put({"K.java": f"class K {{\n{one}\n{two}}}\n"})
    abc.write("n.py", f"def long():\n{body}{body.replace('step', 'more')}")
    left = "\n".join(abc.lines_left())
    assert "f(K a)" in left and "more_0(" in left
    assert "f(int a)" not in left and "step_0(" not in left


def test_the_second_step_does_not_count_without_the_first(abc):
    abc.replace("m.py", "load_b", "fetch_b")
    first = abc.commit()
    abc.replace("m.py", "check_b", "verify_b")
    abc.call("read", ".", base=first)
    assert len(abc.lines_left()) == 4


def test_a_review_is_of_one_place(branch):
    branch.start({"one.py": module("a"), "two.py": module("a")}).write("one.py", module("a", a=2))
    branch.review()
    branch.write("two.py", module("a", a=2))
    assert branch.left() == [("modified", "two.py", "a")]


@pytest.mark.parametrize("name", ["a", "n"], ids=["edited", "added"])
def test_a_move_after_the_review_is_one_more_line(abc, name):
    abc.write("m.py", module("n", "a", "b", "c", a=2))
    abc.review()
    abc.write("m.py", module(*"nabc".replace(name, ""), name, a=2))
    (shown,) = abc.call("show_units", "main", f"m.py::{name}")
    assert shown.is_note and "another position" in shown.text
    assert not abc.passes()
    abc.review("m.py")
    assert abc.passes()


def test_a_rename_after_the_review_hands_out_no_code_again(abc):
    abc.write("m.py", module("a", "b", "c", "d", b=2))
    abc.review()
    abc.git("mv", "m.py", "n.py")
    assert all(each.is_note for each in abc.call("show_units", "main", "."))
    abc.review(".")
    assert abc.passes()


def test_a_plan_marks_only_the_steps_that_it_handed_out(abc):
    abc.write("m.py", module("a", "c", "d", a=2))
    with pytest.raises(AuwaiError, match="auwai plan --base main"):
        abc.call("next", base="main")
    abc.call("plan", base="main")
    first = abc.call("next")
    assert [each.kind for each in first.chunks] == ["modified", "removed", "added"]
    abc.replace("m.py", "check_a", "unseen")
    abc.call("done", first.segment)
    assert abc.left() == [("modified", "m.py", "a")]
    second = abc.call("next", base="main")
    assert "+    unseen(a_b)" in second.chunks[0].text
    abc.call("done", second.segment)
    assert abc.passes() and abc.call("next").segment is None


def test_undo(abc):
    abc.read_all()
    abc.write("m.py", module("a", "b", "c", a=2, b=2))
    abc.review()
    abc.review(".")
    assert abc.review("m.py::b", undo=True).units == 1
    assert abc.left() == [("modified", "m.py", "b")]
    assert abc.read_symbols() == {"a", "c"}
    abc.review()
    assert abc.passes()


def test_a_step_whose_start_was_undone_is_not_said_to_be_reviewed(abc):
    abc.replace("m.py", "load_b", "fetch_b")
    abc.review()
    abc.commit()
    abc.replace("m.py", "check_b", "verify_b")
    abc.units(unreviewed=True, patch=True)
    abc.git("stash")
    abc.review(".", undo=True)
    abc.git("stash", "pop")
    result = abc.review(".")
    assert (result.units, result.changed, abc.passes()) == (0, 1, False)


def test_undo_after_a_rebase_leaves_no_earlier_review_standing(branch):
    branch.start({"notes.txt": prose(40)}).replace("notes.txt", "Line 30 ", "Row 30 ")
    branch.review()
    branch.rebase_over("notes.txt", "Line 5 ", "Item 5 ")
    branch.review(".")
    branch.review(".", undo=True)
    assert not branch.passes()


def test_a_review_makes_the_new_text_read_only_if_the_old_was(abc):
    abc.call("index")
    abc.call("read", "m.py::a", "m.py:17-19")
    abc.write("m.py", module("a", "b", "c", "d", a=2, b=2, c=2))
    abc.review()
    assert abc.read_symbols() == {"a", "d"}
    abc.write("m.py", module("a", "b", "c", "d", a=3, b=3, c=3, d=3))
    abc.units(unreviewed=True, patch=True)
    abc.review(".")
    assert abc.read_symbols() == {"a", "d"}


def test_reviews_survive_a_rebuild_and_a_lost_ledger(abc):
    abc.write("m.py", module("a", "c", "d", a=2, c=2))
    abc.review()
    abc.review("m.py::c", undo=True)
    abc.assert_verified()
    abc.call("rebuild")
    assert abc.left() == [("modified", "m.py", "c")]
    abc.delete_ledger()
    assert abc.left() == [("modified", "m.py", "c")]
    abc.assert_verified()
