"""Which reviews lapse as history moves on, and which do not."""

import pytest

from tests.change.support import module
from tests.check.support import ANN, BOB, CAT, clock_off_by, places, sitting

_M = {"m.py": module("a", "b", "c")}
_N = {"n.py": module("x", "y")}


def b_is(value):
    return {"m.py": module("a", "b", "c", b=value)}


@pytest.fixture
def approved(edited):
    """Bob has reviewed edits to `b` and to `y` together."""
    edited.save({"n.py": module("x", "y", y=2)})
    edited.approve()
    return edited


@pytest.mark.parametrize("how", ["rebase", "merge", "squash", "cherry-pick"])
def test_rewriting_history_costs_no_second_review(approved, how):
    approved.on_main({"m.py": module("new", "a", "b", "c", c=5)})
    if how in ("rebase", "merge"):
        approved.git(how, "main")
    else:
        approved.fork("again")
        approved.git(*(["merge", "--squash", "topic"] if how == "squash" else [how, "main..topic"]))
        approved.save({})
        approved.git("branch", "-M", "topic")
    found = approved.fresh().check()
    assert (found.reasons, found.units) == ([], 2)


def test_a_rename_on_the_base_costs_no_second_review(approved):
    approved.on_main({"m.py": None, "lib/m.py": _M["m.py"]})
    assert approved.why() == []
    approved.git("rebase", "main")
    assert approved.fresh().why() == []


def test_a_move_of_reviewed_code_costs_one_line(approved):
    approved.save({"m.py": module("a", "c"), "n.py": module("x", "y", "b", y=2, b=2)})
    assert approved.why() == [("unreviewed", "n.py", 17)]
    assert approved.lines_left() == []
    approved.approve()
    assert approved.why() == []


@pytest.mark.parametrize("squash", [False, True])
def test_a_review_is_spent_once_the_base_has_taken_its_step(edited, squash):
    edited.approve()
    edited.land(squash=squash)
    edited.git("branch", "-D", "topic")
    for value in (3, 1):
        edited.save(b_is(value), CAT)
    edited.fork("topic")
    edited.save(b_is(2))
    assert edited.why() == edited.fresh().why() == [("unreviewed", "m.py", 9)]
    edited.approve()
    assert edited.why() == []


def test_a_revert_and_its_revert_each_need_a_review_whatever_the_clock(edited):
    with clock_off_by(400):
        edited.approve(CAT)
    for name in ("undo", "redo"):
        edited.git("branch", "-f", "main", "HEAD")
        edited.fork(name)
        edited.git("revert", "--no-edit", "HEAD")
        assert edited.why() == [("unreviewed", "m.py", 9)]
        edited.approve(BOB)
        assert edited.why() == []


def test_taking_back_a_review_outranks_it_whatever_the_clock(edited):
    with clock_off_by(400):
        edited.approve()
    other = edited.fresh()
    other.do(BOB, "read", ".", base="main", undo=True)
    other.call("push")
    edited.call("pull")
    assert edited.why() == other.why() == [("unreviewed", "m.py", 9)]


def test_a_step_that_was_built_on_another_falls_with_it(edited):
    edited.approve(CAT)
    edited.save(b_is(3))
    edited.approve(BOB, *[unit.id for unit in edited.units()])
    assert edited.why() == []
    edited.do(BOB, "read", ".", base="main", undo=True)
    assert edited.why() == [("unreviewed", "m.py", 9)]


def test_a_review_of_the_last_step_does_not_launder_the_authors_own(edited):
    edited.approve(ANN)
    edited.save(b_is(3))
    with edited.ledger() as ledger:
        assert "+ 2" in ledger.show_units("main", ".")[0].text
    edited.do(BOB, "read", *[unit.id for unit in edited.units()], base="main")
    assert edited.why() == [("self_review", "m.py", 9)]


def test_a_step_that_leaves_the_change_must_be_accepted(approved):
    approved.save(_N, amend=True)
    clone = approved.fresh()
    reason = clone.only_reason()
    assert (*places([reason]), reason.next) == (("dropped", "n.py", None), sitting(ANN))
    assert approved.why() == places([reason])
    assert [(unit.kind, unit.symbol) for unit in clone.units(unreviewed=True)] == [("dropped", "y")]
    clone.approve(ANN)
    assert clone.why() == places([reason])
    clone.approve(BOB)
    assert clone.why() == []


def test_a_cherry_pick_of_half_of_what_was_reviewed_drops_the_rest(approved):
    approved.fork("half")
    approved.git("cherry-pick", "topic")
    assert approved.why() == [("dropped", "m.py", None)]
    approved.approve()
    assert approved.why() == approved.why("main", "topic") == []


@pytest.mark.parametrize(
    ("step", "undone"),
    [({"new.py": module("guard")}, {"new.py": None}), ({"n.py": module("x")}, _N)],
    ids=["addition", "removal"],
)
def test_any_kind_of_step_can_be_dropped_and_brought_back(edited, step, undone):
    edited.save(step)
    edited.approve()
    edited.save(undone)
    assert edited.why() == [("dropped", *step, None)]
    edited.save(step)
    assert edited.why() == []


def test_a_step_that_the_base_took_is_not_dropped(approved):
    approved.on_main({"n.py": module("x", "y", y=2)})
    approved.on_main({"n.py": module("x", "y", y=7)})
    approved.git("rebase", "--onto", "main", "topic~2", "topic~1")
    assert approved.why() == []


def test_a_scratch_file_that_lay_about_during_the_review_is_not_dropped(edited):
    edited.write("scratch.py", module("trial"))
    edited.approve()
    assert edited.why() == []
    edited.put({"scratch.py": None})
    assert edited.why() == []


@pytest.mark.parametrize("lower_base", ["lower", "main"])
def test_a_stack_outlives_the_squash_of_its_lower_branch(edited, lower_base):
    edited.approve()
    edited.git("branch", "-m", "lower")
    edited.fork("topic", "lower")
    edited.save(b_is(3) | {"n.py": module("x", "y", y=2)})
    edited.approve(base=lower_base)
    assert edited.why("lower") == edited.why("main") == edited.why("main", "lower") == []
    edited.land("lower", squash=True)
    edited.git("rebase", "--onto", "main", "lower", "topic")
    edited.git("branch", "-D", "lower")
    assert edited.fresh().why() == []


def test_an_upper_branch_that_undoes_the_lower_does_not_cancel_its_review(edited):
    edited.approve()
    edited.fork("upper", "topic")
    edited.save(_M | {"new.py": module("new")})
    edited.approve(base="topic")
    clone = edited.fresh("main")
    assert clone.why("main", "origin/topic") == clone.why("origin/topic", "origin/upper") == []


def test_rival_edits_of_one_function_both_pass(edited):
    edited.approve()
    edited.fork("rival")
    edited.save(b_is(3), CAT)
    edited.approve()
    assert edited.why() == edited.why("main", "topic") == []
