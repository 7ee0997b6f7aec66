"""Findings cannot be shed."""

import json

import pytest

from tests.change.support import function, module
from tests.check.support import ANN, BOB, CAT, FINDINGS, POLICY, Team, clock_off_by, places
from tests.sharing.support import bare_remote

_OPEN = [("finding", "m.py", 11)]


def b_is(value):
    return module("a", "b", "c", b=value)


@pytest.fixture
def id(edited):
    """Of Bob's finding on line 11 of a change that he has reviewed."""
    edited.approve()
    return edited.object_to("m.py:11")


def commit_findings(team, who=ANN):
    team.git("add", "--force", FINDINGS)
    team.save({}, who)


def test_medium_graver_unknown_and_no_severity_block(edited):
    edited.approve()
    grave, mild = ["critical", "High", "medium", "error", "lwo", None], ["low", "Info"]
    ids = {each: edited.object_to("m.py:11", each, text=f"Is {each}.") for each in grave + mild}
    found = edited.check()
    assert {each.id for each in found.reasons} == {ids[each] for each in grave}
    assert {each.id for each in found.remarks} == {ids[each] for each in mild}
    edited.on_main({POLICY: 'block = "low"\n[[rule]]\npaths = ["m.py"]\nblock = "critical"\n'})
    blocking = {each.id for each in edited.check().reasons}
    assert blocking == {ids[each] for each in ("critical", "lwo", None)}


def test_a_remark_is_listed_and_passes(edited):
    edited.approve()
    edited.object_to("m.py:11", "low")
    found = edited.check()
    assert (found.passed, places(found.remarks)) == (True, _OPEN)


def test_its_recorder_may_accept_the_risk(edited, id):
    edited.do(BOB, "resolve", id, "acknowledged")
    assert edited.check().passed


@pytest.mark.parametrize("closer", [BOB, CAT])
def test_the_recorder_or_a_bystander_closes_it_by_the_command_given(edited, id, closer):
    reason = edited.only_reason()
    assert (*places([reason]), reason.id, reason.reviewers) == (*_OPEN, id, [BOB])
    assert reason.next == f"auwai resolve {id} --as dismissed"
    edited.do(closer, "resolve", id, "dismissed")
    assert edited.why() == []


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"m.py": b_is(3)}, ("m.py", 9)),
        ({"m.py": None, "moved.py": b_is(3)}, ("moved.py", 9)),
        ({"m.py": b_is(3).replace("def b(", "def other(")}, ("m.py", 9)),
        ({"m.py": module("a", "c"), "n.py": module("x", "y", "b", b=3)}, ("n.py", 17)),
    ],
    ids=["edit", "rename-and-edit", "new-name-and-edit", "move-and-edit"],
)
def test_it_stays_through_an_amend_and_a_rebase_in_a_fresh_clone(edited, id, files, place):
    old = edited.git("rev-parse", "HEAD").strip()
    edited.save(files, amend=True)
    edited.on_main({"other.py": module("o")})
    edited.git("rebase", "main")
    edited.approve(CAT)
    clone = edited.fresh()
    assert old not in clone.git("cat-file", "--batch-all-objects", "--batch-check")
    assert clone.why() == edited.why() == [("finding", *place)]


def test_it_stays_when_new_code_is_renamed_and_rewritten_with_no_review_to_go_by(started):
    started.on_main({POLICY: "readers = 0\n"})
    started.save({"new.py": module("new")})
    started.object_to("new.py:3")
    started.save({"new.py": None, "other.py": module("other", other=4)}, amend=True)
    assert started.fresh().why() == [("finding", "other.py", 1)]


def test_it_stays_through_a_squash_that_gives_the_code_a_new_date_and_name(started):
    started.save({"new.py": module("new"), "n.py": module("x", "y", y=2)})
    started.approve()
    started.object_to("new.py:3")
    bare_remote(started)
    started.git("push", "origin", "topic")
    started.git("reset", "--soft", "main")
    started.save({"new.py": None, "other.py": module("new", new=4)})
    clone = started.fresh()
    clone.approve(CAT)
    assert clone.why() == [("finding", "other.py", 1)]


def payment(name, value=1):
    return function("pay", value).replace("def pay(", f"def {name}(")


@pytest.mark.parametrize(("path", "name"), [("new.py", "settle"), ("other.py", "pay")])
def test_it_stays_with_nothing_to_go_by_but_the_likeness_of_its_code(started, path, name):
    started.on_main({POLICY: "readers = 0\n"})
    started.save({"new.py": payment("pay")})
    started.object_to("new.py:3")
    bare_remote(started)
    started.call("push", findings=True)
    started.git("reset", "--hard", "main")
    started.save({path: module("first") + "\n\n" + payment(name, 4)})
    started.fork("theirs")
    started.save({path: payment(name, 4)}, CAT)
    started.fork("unlike")
    started.save({path: module("other")})
    clone = started.fresh()
    assert clone.why() == [("finding", path, 9)]
    assert clone.why("main", "origin/theirs") == clone.why("main", "origin/unlike") == []


def test_it_does_not_block_the_authors_copy_of_code_that_is_still_there(started):
    started.on_main({POLICY: "readers = 0\n", "pay.py": payment("pay")})
    started.git("rebase", "main")
    started.save({"pay.py": payment("pay", 2)})
    started.object_to("pay.py:3")
    started.fork("next")
    started.save({"pay.py": payment("pay") + "\n\n" + payment("refund")})
    assert started.fresh("next").why() == []


def test_it_does_not_block_another_persons_branch(edited, id):
    edited.fork("theirs")
    edited.save({"m.py": b_is(7)}, CAT)
    edited.approve()
    clone = edited.fresh("theirs")
    assert clone.why() == edited.why() == []
    assert clone.why("main", "origin/topic") == _OPEN


def test_it_does_not_block_the_authors_other_work(edited, id):
    edited.fork("next")
    edited.save({"m.py": module("a", "b", "c", c=2)})
    edited.approve()
    assert edited.fresh("next").why() == []


def test_one_on_the_base_blocks_only_those_who_edit_its_code(started):
    started.call("index")
    started.do(BOB, "record", "m.py:11", "This is wrong.")
    started.save({"m.py": module("a", "b", "c", c=2)})
    started.approve()
    assert started.why() == []
    started.save({"m.py": module("a", "b", "c", b=2, c=2)})
    started.approve()
    assert started.fresh().why() == [("finding", "m.py", 9)]


def test_one_on_a_removal_blocks(started):
    started.save({"m.py": module("a", "c")})
    started.approve()
    started.object_to(started.units()[0].id)
    assert started.fresh().why() == [("finding", "m.py", None)]


@pytest.mark.parametrize(
    ("method", "arguments", "options"),
    [
        ("resolve", ["dismissed"], {}),
        ("resolve", ["acknowledged"], {}),
        ("resolve", ["fixed"], {}),
        ("edit", [], {"severity": "low"}),
        ("edit", [], {"target": "n.py:3"}),
        ("reanchor", ["n.py:3"], {}),
    ],
    ids=["dismissed", "acknowledged", "fixed", "softened", "retargeted", "reanchored"],
)
def test_the_authors_word_does_not_shed_it(edited, id, method, arguments, options):
    edited.call("index")
    with clock_off_by(400):
        edited.do(ANN, method, id, *arguments, **options)
    edited.do(CAT, "comment", id, "I wonder.")  # which is no agreement
    assert edited.why() == _OPEN
    edited.do(BOB, "resolve", id, "dismissed")
    assert edited.why() == []


def test_nor_does_it_when_it_comes_from_their_own_clone(edited, id):
    author = edited.fresh()
    author.do(ANN, "edit", id, severity="low")
    author.do(ANN, "resolve", id, "dismissed")
    author.call("push", findings=True)
    edited.call("pull")
    assert author.why() == edited.why() == _OPEN


def test_the_recorder_can_agree_with_the_author(edited, id):
    edited.do(ANN, "edit", id, severity="low")
    assert "made it low, which does not count" in edited.only_reason().message
    edited.do(BOB, "edit", id, severity="low")
    assert edited.why() == []


def test_reopening_outranks_a_dismissal_whatever_the_clock(edited, id):
    with clock_off_by(400):
        edited.do(CAT, "resolve", id, "dismissed")
    edited.do(BOB, "resolve", id, "open")
    assert edited.why() == _OPEN
    edited.do(ANN, "resolve", id, "dismissed")
    assert edited.why() == _OPEN


def test_a_writer_of_any_file_of_the_change_cannot_close_it(edited, id):
    edited.save({"n.py": module("x", "y", y=2)}, CAT)
    edited.approve()
    edited.do(CAT, "resolve", id, "dismissed")
    assert edited.why() == _OPEN


def test_an_author_closes_their_own_and_may_make_any_graver(edited):
    edited.approve()
    own, nit = edited.object_to("m.py:10", who=ANN), edited.object_to("m.py:11", "low")
    edited.do(ANN, "resolve", own, "dismissed")
    assert edited.why() == []
    edited.do(ANN, "edit", nit, severity="high")
    assert edited.why() == _OPEN


def test_an_authors_fixed_counts_once_the_new_code_is_reviewed(edited, id):
    edited.save({"m.py": b_is(3)})
    edited.do(ANN, "resolve", id, "fixed")
    assert edited.why() == [("unreviewed", "m.py", 9)]
    edited.approve()
    assert edited.why() == edited.fresh().why() == []
    edited.save({"m.py": b_is(2)})
    edited.approve()
    assert edited.why() == _OPEN


def test_an_authors_fixed_needs_a_review_even_where_the_policy_asks_for_none(edited, id):
    edited.on_main({POLICY: "readers = 0\n"})
    edited.save({"m.py": b_is(3)})
    edited.do(ANN, "resolve", id, "fixed")
    assert [place[1:] for place in edited.why()] == [("m.py", 9)]
    edited.approve()
    assert edited.why() == []


def test_a_line_that_adds_a_finding_is_no_unit_and_blocks_with_no_log(edited, id):
    commit_findings(edited, BOB)
    assert edited.why() == _OPEN
    clone = Team(edited.root.parent / "plain")
    clone.git("clone", "--branch=main", str(edited.root), ".")
    assert clone.why("main", "origin/topic") == [("unreviewed", "m.py", 9), *_OPEN]


@pytest.mark.parametrize(
    "revision", [{"status": "dismissed"}, {"status": "acknowledged"}, {"severity": "low"}, None]
)
def test_a_line_that_closes_or_softens_or_is_deleted_is_a_unit(started, revision):
    started.git("switch", "main")
    started.call("index")
    started.do(BOB, "record", "n.py:3", "This is wrong.", severity="critical")
    commit_findings(started, BOB)
    started.git("switch", "-C", "topic")
    text = (started.root / FINDINGS).read_text()
    later = {"time": "2999-01-01T00:00:00Z"}
    added = revision and json.dumps(json.loads(text) | later | revision)
    started.save({FINDINGS: f"{text}{added}\n" if added else ""})
    clone = Team(started.root.parent / "plain")
    clone.git("clone", "--branch=topic", str(started.root), ".")
    assert [each[:2] for each in clone.why("origin/main")] == [("unreviewed", FINDINGS)]
    clone.approve(base="origin/main")
    assert clone.why("origin/main") == []


def test_a_line_that_cannot_be_read_fails_even_once_it_is_reviewed(started):
    started.save({FINDINGS: '\n{"id": "f1", "text": "Any"one can"}\n'})
    started.approve()
    reason = started.only_reason()
    assert places([reason]) == [("unreadable_finding", FINDINGS, 2)]
    assert reason.next == f"$EDITOR {FINDINGS} && git commit {FINDINGS}"
