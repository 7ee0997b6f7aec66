"""What is judged: the commits, as they would merge."""

import json

import pytest

from auwai.errors import InputError
from tests.change.support import module
from tests.check.support import ANN, BOB, CAT, POLICY, Team, places
from tests.sharing.support import bare_remote

_B = [("unreviewed", "m.py", 9)]
_GUARDLESS = module("a", "b", "c").replace("    return b_b", "    return None")


def test_the_working_tree_neither_hides_a_commit_nor_adds_to_it(edited):
    edited.approve()
    edited.put({"n.py": module("x"), "new.py": module("new")})
    assert edited.why() == []
    edited.save({"m.py": module("a", "b", "c", b=3)})
    edited.git("checkout", "HEAD~", "--", "m.py")
    assert edited.why() == _B


def test_a_head_is_judged_with_no_checkout_of_it_and_no_index(edited):
    edited.approve()
    edited.object_to("m.py:11")
    edited.save({"new.py": module("new")})
    clone = edited.fresh("main")
    assert clone.why("main", "origin/topic") == [
        ("finding", "m.py", 11),
        ("unreviewed", "new.py", 1),
    ]
    assert clone.git("status", "--porcelain", "--untracked-files=no") == ""
    assert clone.sql("SELECT count(*) FROM chunks") == [(0,)]
    assert clone.check().units == 0


def test_a_function_that_the_base_has_edited_too_must_be_merged_and_seen(edited):
    edited.approve()
    edited.on_main({"m.py": _GUARDLESS})
    reason = edited.only_reason()
    assert (*places([reason]), reason.next) == (("behind", "m.py", 9), "git merge main")
    edited.git(*reason.next.split()[1:])
    assert edited.why() == _B
    edited.approve()
    assert edited.why() == []


@pytest.mark.parametrize(
    ("upstream", "reasons"),
    [
        ({"m.py": module("a", "b", "c", a=5, c=5)}, []),
        ({"m.py": module("a", "b", "c", b=2)}, []),
        ({"m.py": module("a", "c")}, [("behind", "m.py", 9)]),
        ({"m.py": None, "moved.py": _GUARDLESS}, [("behind", "m.py", 9)]),
    ],
    ids=["its-neighbours", "the-same-edit", "removed", "renamed-and-edited"],
)
def test_only_another_edit_of_the_same_code_is_an_overlap(edited, upstream, reasons):
    edited.approve()
    edited.on_main(upstream)
    assert edited.why() == reasons


def test_a_name_that_both_sides_define_is_an_overlap(started):
    started.save({"m.py": module("a", "b", "c", "new")})
    started.approve()
    started.on_main({"m.py": module("new", "a", "b", "c", new=2)})
    assert started.why() == [("behind", "m.py", 25)]


def test_two_merge_bases_are_refused_until_the_base_is_merged(started):
    started.save({"new.py": module("new")})
    started.on_main({"m.py": module("a", "b", "c", b=2)})
    fix = started.git("rev-parse", "main").strip()
    started.land()
    started.git("switch", "topic")
    started.git("merge", fix)
    started.git("revert", "--no-edit", fix)
    reason = started.only_reason()
    assert (reason.code, reason.next) == ("merge_bases", "git merge main")
    started.git("merge", "main")
    assert started.why() == _B


def test_a_shallow_clone_is_told_what_to_fetch(edited):
    edited.approve()
    edited.on_main({"other.py": module("o")})
    clone = edited.fresh("topic", "--depth=1", "--no-single-branch")
    for tree in (False, True):
        reason = clone.only_reason(tree=tree)
        assert (reason.code, reason.next) == ("shallow", "git fetch --unshallow")
    clone.git("fetch", "--unshallow")
    assert clone.why() == []


def test_a_shallow_clone_that_has_the_whole_change_will_do(started):
    started.on_main({"other.py": module("o")})
    started.git("merge", "main")
    started.save({"m.py": module("a", "b", "c", b=2)})
    started.approve()
    started.fresh()
    clone = Team(started.root.parent / "shallow")
    remote = (started.root.parent / "remote.git").as_uri()
    clone.git("clone", "--depth=2", "--branch=topic", remote, ".")
    clone.call("pull")
    assert clone.git("rev-parse", "--is-shallow-repository") == "true\n"
    assert clone.why("HEAD~") == []


def test_the_base_defaults_to_the_pull_requests_then_the_remotes(edited, monkeypatch):
    assert edited.check(None).base == "main"
    bare_remote(edited)
    edited.git("push", "origin", "main:trunk", "main:release")
    assert edited.check(None).base == "origin/main"
    edited.git("remote", "set-head", "origin", "trunk")
    assert edited.check(None).base == "origin/trunk"
    monkeypatch.setenv("GITHUB_BASE_REF", "")  # as in a job for a push
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "release")
    assert edited.check(None).base == "origin/release"
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    assert edited.check(None).base == "origin/main"
    assert edited.check("main").base == "main"


def test_a_job_that_runs_from_the_base_judges_the_pull_request(edited, monkeypatch, tmp_path):
    head = edited.git("rev-parse", "HEAD").strip()
    edited.git("switch", "main")
    (event := tmp_path / "event.json").write_text(json.dumps({"ref": "refs/heads/main"}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
    assert edited.check().head == "HEAD"
    event.write_text(json.dumps({"pull_request": {"head": {"sha": head}}}))
    assert (edited.check().head, edited.why()) == (head, _B)


def test_with_no_base_to_guess_it_asks_for_one(edited):
    edited.git("branch", "-m", "main", "stable")
    with pytest.raises(InputError, match="--base"):
        edited.check(None)


def test_a_tree_is_held_to_the_same_rules(team):
    rule = '[[rule]]\npaths = [".*"]\nreaders = 0\n'
    team.start({"m.py": module("a", "b"), POLICY: rule})
    team.save({"n.py": module("x")}, BOB)
    team.do(ANN, "index")
    team.do(ANN, "read", "m.py::a", "n.py")
    found = team.check(None, tree=True)
    assert places(found.reasons) == [("self_review", "m.py", 1), ("unreviewed", "m.py", 9)]
    assert found.reasons[0].next == f"auwai review --human --not-by {ANN}"
    team.do(BOB, "read", "m.py")
    assert team.why(None, tree=True) == []
    id = team.do(CAT, "record", "m.py:11", "This is wrong.").id
    team.do(ANN, "resolve", id, "dismissed")
    assert team.fresh().why(None, tree=True) == [("finding", "m.py", 11)]
    team.do(BOB, "resolve", id, "dismissed")
    team.write("m.py", module("other"))
    assert team.why(None, tree=True) == []
