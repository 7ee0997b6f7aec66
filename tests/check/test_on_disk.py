"""`status --fail-under` and `findings --check` get every correction that is not policy."""

import pytest

from auwai.store import Filter, Readers
from tests.change.support import module
from tests.check.support import ANN, BOB, CAT, FINDINGS, POLICY, clock_off_by
from tests.support import chunk, jsonl


def codes(team, *path, **options):
    return [each.code for each in team.call("gate", *path, **options).reasons]


def coverage(team, *path, base=None, **readers):
    return codes(team, *path, fail_under=100, base=base, readers=Readers(**readers))


@pytest.fixture
def indexed(started):
    started.call("index")
    return started


def test_they_know_no_policy_and_no_writer_and_see_the_disk(edited):
    edited.on_main({POLICY: "readers = 2\n"})
    edited.approve(ANN)
    assert coverage(edited, base="main") == []
    edited.write("new.py", module("new"))
    assert coverage(edited, base="main") == ["too_little"]


def test_an_overlap_with_the_base_fails(edited):
    edited.approve()
    edited.on_main({"m.py": module("a", "b", "c").replace("return b_b", "return 0")})
    assert coverage(edited, base="main") == ["behind"]
    done = edited.run("status", "--base", "main", "--fail-under", "100", code=1)
    assert "git merge main" in done.stderr


def test_dropped_and_spent_steps_fail(edited):
    edited.save({"new.py": module("new")})
    edited.approve()
    edited.save({"new.py": None})
    assert coverage(edited, base="main") == ["too_little"]
    edited.approve()
    assert coverage(edited, base="main") == []
    edited.land()
    edited.save({"m.py": module("a", "b", "c")})
    edited.write("m.py", module("a", "b", "c", b=2))
    assert coverage(edited, base="main") == ["too_little"]


def test_a_person_is_one_under_all_their_addresses(indexed):
    indexed.save({".mailmap": f"<{ANN}> <ann@home.example>\n"})
    indexed.do("Ann@Home.example", "read", "m.py")
    assert coverage(indexed, "m.py", by=[ANN]) == []
    assert coverage(indexed, "m.py", not_by=[ANN]) == ["too_little"]
    indexed.do(ANN, "read", "m.py")
    assert coverage(indexed, "m.py", at_least=2) == ["too_little"]


def test_a_session_is_never_an_author(indexed):
    indexed.do(BOB, "read", ".", session=ANN)
    assert "too_little" in coverage(indexed, by=[ANN])


def test_a_name_that_is_only_nearly_known_fails(edited):
    edited.approve(ANN)
    for name in ("ann", "ann@example.org", "annn@example.com"):
        assert coverage(edited, base="main", not_by=[name]) == ["unknown_name"]
    assert coverage(edited, base="main", not_by=[CAT]) == []


def test_read_counts_that_came_with_the_repository_pass_no_gate(started):
    started.put_chunks(chunk("a", "m.py", read_count=1))
    started.sync()
    assert coverage(started) == []
    started.save({".auwai/chunks.jsonl": jsonl([chunk("a", "m.py", read_count=2)])})
    assert coverage(started) == ["too_little"]


def test_a_gate_on_a_severity_covers_the_graver_ones(indexed):
    id = indexed.do(BOB, "record", "m.py:3", "This is wrong.", severity="medium").id
    assert codes(indexed, findings=Filter(severity=["high"])) == []
    indexed.do(BOB, "edit", id, severity="critical")
    assert codes(indexed, findings=Filter(severity=["high"])) == ["finding"]
    assert id in indexed.run("findings", "--severity", "high", "--check", code=1).stdout


@pytest.mark.parametrize("severity", [None, "P1"])
def test_a_gate_on_a_severity_fails_on_what_nobody_has_called_milder(indexed, severity):
    indexed.do(BOB, "record", "m.py:3", "This is wrong.", severity=severity)
    assert codes(indexed, findings=Filter(severity=["critical"])) == ["finding"]
    assert codes(indexed, findings=Filter(severity=["urgent"])) == []
    assert indexed.call("findings", severity=["critical"]) == []


def test_a_severity_or_a_name_that_is_only_nearly_known_fails(indexed):
    indexed.do(BOB, "record", "m.py:3", "This is wrong.", severity="high")
    assert "unknown_name" in codes(indexed, findings=Filter(severity=["hihg"]))
    assert codes(indexed, findings=Filter(by=["bob"])) == ["unknown_name"]
    indexed.do(BOB, "record", "n.py:3", "So is this.", severity="critcal")
    assert codes(indexed, "n.py", findings=Filter(severity=["high"])) != []


def test_a_finding_that_cannot_be_read_fails(indexed):
    assert codes(indexed, findings=Filter()) == []
    indexed.write(FINDINGS, '{"id": "f1", "text": "Any"one can"}\n')
    assert codes(indexed, findings=Filter()) == ["unreadable_finding"]


def test_a_comment_does_not_hide_a_stale_finding_from_a_fresh_clone(indexed):
    with clock_off_by(-200):
        id = indexed.do(BOB, "record", "m.py:11", "This is wrong.").id
    indexed.save({"m.py": module("a", "b", "c", b=2)})
    indexed.do(CAT, "comment", id, "Is it still?")
    assert codes(indexed.fresh(), findings=Filter(stale=True)) == ["finding"]


def test_a_finding_stays_on_an_amended_change_in_a_fresh_clone(edited):
    edited.object_to("m.py:11")
    edited.save({"m.py": module("a", "b", "c", b=3)}, amend=True)
    assert codes(edited.fresh(), findings=Filter(), base="main") == ["finding"]
