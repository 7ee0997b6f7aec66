"""Findings that a change bears on through the functions that their code calls."""

import pytest

from tests.calls.test_findings import OTHER, PAY, STRICT, WEAK
from tests.check.support import ANN, BOB, places


@pytest.fixture
def found(team):
    team.start({"checks.py": WEAK, "pay.py": PAY})
    team.call("index")
    return team.do(BOB, "record", "pay.py:5", "A negative amount is paid.", severity="high").id


def test_an_affected_finding_is_listed_and_does_not_block(team, found):
    team.save({"checks.py": OTHER})
    team.approve()
    checked = team.check()
    assert checked.passed
    assert places(checked.remarks) == [("affected", "checks.py", 1)]
    assert checked.remarks[0].id == found


def test_undoing_a_fix_blocks_in_any_clone_whatever_its_writer_says(team, found):
    team.save({"checks.py": STRICT})
    team.do(BOB, "resolve", found, "fixed")
    team.approve()
    assert team.check().remarks == []
    team.land()
    team.fork("revert")
    team.save({"checks.py": WEAK})
    team.approve()
    assert "regressed" in team.only_reason().message
    team.do(ANN, "resolve", found, "fixed")
    assert team.fresh("revert").why() == [("finding", "checks.py", 1)]
    team.do(BOB, "resolve", found, "dismissed")
    assert team.check().passed


def test_a_writers_fix_in_a_callee_counts_until_it_is_taken_back(team):
    team.start({"checks.py": WEAK})
    team.save({"pay.py": PAY})
    id = team.object_to("pay.py:5")
    team.approve()
    team.do(ANN, "resolve", id, "fixed")
    assert team.why() == [("finding", "pay.py", 5)]
    team.save({"checks.py": STRICT})
    team.do(ANN, "resolve", id, "fixed")
    team.approve()
    assert team.check().passed
    team.save({"checks.py": WEAK})
    assert ("finding", "pay.py", 5) in team.why()
