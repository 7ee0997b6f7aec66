"""Reviews in other clones, and whose reviews count."""

import pytest

from auwai.store import Readers
from tests.change.support import Branch, module
from tests.sharing.support import bare_remote


def clone_of(remote, name):
    clone = Branch(remote.root.parent / name)
    clone.git("clone", "--branch", "topic", str(remote.root), ".")
    clone.git("branch", "main", "origin/main")
    return clone


def test_reviews_reach_a_fresh_clone_and_old_text_comes_from_git(abc):
    remote = bare_remote(abc)
    abc.write("m.py", module("a", "c", "d", a=2))
    abc.commit()
    abc.git("push", "origin", "topic")
    ci = clone_of(remote, "ci")
    assert (
        "--unreviewed" in ci.run("status", "--base", "main", "--fail-under", "100", code=1).stderr
    )
    assert [kind for kind, _, _ in ci.left()] == ["modified", "removed", "added"]

    abc.review()
    abc.call("push")
    ci.call("pull")
    ci.run("status", "--base", "main", "--fail-under", "100")
    ci.replace("m.py", "check_a", "verify_a")
    assert ci.lines_left() == ["-    check_a(a_b)", "+    verify_a(a_b)"]
    ci.git("checkout", "m.py")

    abc.review("m.py::d", undo=True)
    abc.call("push")
    ci.call("pull")
    assert ci.left() == [("added", "m.py", "d")]
    ci.assert_verified()


def test_whose_reviews_count(abc, monkeypatch):
    def review_as(author, *, agent):
        monkeypatch.setenv("AUWAI_AUTHOR", author)
        with abc.ledger(session=f"{author}'s", agent=agent) as ledger:
            ledger.read(".", base="main")

    def passing():
        return {name for name, readers in asked.items() if abc.passes(readers=readers)}

    asked = {
        "by ann": Readers(by=["Ann"]),
        "by bob's session": Readers(by=["bob's"]),
        "not by ann": Readers(not_by=["ann"]),
        "human": Readers(human=True),
        "two": Readers(at_least=2),
        "two people": Readers(human=True, at_least=2),
    }
    abc.write("m.py", module("a", "c", "d", a=2))
    review_as("ann", agent=True)
    review_as("ann", agent=True)
    assert passing() == {"by ann"}
    review_as("bob", agent=False)
    assert passing() == set(asked) - {"two people"}


def test_every_step_needs_a_reader_who_counts(abc, monkeypatch):
    monkeypatch.setenv("AUWAI_AUTHOR", "lead")
    abc.replace("m.py", "load_b", "fetch_b")
    abc.review()
    monkeypatch.setenv("AUWAI_AUTHOR", "author")
    abc.replace("m.py", "check_b", "verify_b")
    abc.units(unreviewed=True, patch=True)
    abc.review(".")
    assert abc.passes()
    assert len(abc.lines_left(readers=Readers(not_by=["author"]))) == 2
    assert len(abc.lines_left(readers=Readers(by=["author"]))) == 4
    assert not abc.passes(readers=Readers(at_least=2))


def test_a_unit_that_waits_for_a_second_reader_is_still_shown_to_the_first(abc, monkeypatch):
    monkeypatch.setenv("AUWAI_AUTHOR", "ann")
    abc.replace("m.py", "load_b", "fetch_b")
    abc.review()
    assert len(abc.lines_left(readers=Readers(at_least=2))) == 2


@pytest.mark.parametrize("order", ["pull", "pull index", "index pull", "pull findings refresh"])
def test_a_stale_finding_fails_the_gate_in_whatever_order_ci_runs(abc, order):
    remote = bare_remote(abc)
    abc.replace("m.py", "check_b", "skip_b")
    abc.commit()
    abc.call("index")
    abc.call("record", "m.py::b", "The check is gone.", severity="high")
    abc.call("push", findings=True)
    abc.replace("m.py", "load_b", "fetch_b")
    abc.git("commit", "-m", "Only the code, so that the finding travels by its log", "m.py")
    abc.git("push", "origin", "topic")
    ci = clone_of(remote, "ci")
    for command in order.split():
        ci.call(command)
    [found] = ci.json("findings", "--base", "main", "--check", code=1)
    assert (found["status"], found["stale"]) == ("open", True)


def test_the_gate_on_findings_needs_no_index_first(abc):
    remote = bare_remote(abc)
    abc.git("push", "origin", "topic")
    abc.call("index")
    abc.call("record", "m.py::b", "Unchecked.")
    abc.call("push", findings=True)
    ci = clone_of(remote, "ci")
    ci.call("pull")
    assert [each["status"] for each in ci.json("findings", "--check", code=1)] == ["open"]


def test_findings_md_follows_whatever_changes_a_finding(abc):
    remote = bare_remote(abc)
    abc.git("push", "origin", "topic")
    abc.call("index")
    other = clone_of(remote, "other")
    other.call("index")
    abc.call("record", "m.py::b", "Unchecked.")
    abc.call("push", findings=True)
    other.call("pull")
    assert "Unchecked." in (other.folder / "findings.md").read_text()
    other.replace("m.py", "check_b", "verify_b")
    other.call("status")
    assert "1 of them stale" in (other.folder / "findings.md").read_text()
