import json

import pytest

from tests.calls.support import indexed
from tests.exchange.support import at, log, take

WEAK = "def valid(amount):\n    return True\n"
STRICT = "def valid(amount):\n    return amount > 0\n"
OTHER = "def valid(amount):\n    return amount > 1\n"
PAY = """\
from checks import valid


def pay(amount, unknown):
    assert valid(amount)
    return unknown.send(amount)
"""
LINE = "class Line:\n    def send(self):\n        return 1\n"


@pytest.fixture
def id(project):
    indexed(project, f"--- checks.py\n{WEAK}--- pay.py\n{PAY}--- line.py\n{LINE}")
    return project.call("record", "pay.py:5", "A negative amount is paid.").id


def state(project):
    """As a plain listing has it, with no `index` before."""
    found = project.call("findings")
    return [
        (f.status, *(n for n in ("stale", "affected", "regressed") if getattr(f, n))) for f in found
    ]


def edits(project, id):
    lines = (line for each in project.call("diff", id) for line in each.diff.split("\n"))
    return [line for line in lines if line[:2] in ("- ", "+ ")]


def test_an_edit_to_a_callee_affects_a_finding_until_it_is_confirmed(project, id):
    project.write("checks.py", STRICT)
    assert state(project) == [("open", "affected")]
    assert [each.id for each in project.call("findings", stale=True)] == [id]
    assert "[affected]" in project.run("findings").stdout
    assert edits(project, id) == ["-    return True", "+    return amount > 0"]
    project.call("edit", id, also=["line.py:2"])
    assert state(project) == [("open", "affected")]
    assert not project.call("reanchor", id).affected
    assert edits(project, id) == []
    project.write("checks.py", OTHER)
    assert edits(project, id) == ["-    return amount > 0", "+    return amount > 1"]
    project.assert_verified()


def test_neither_a_possible_callee_nor_a_neighbour_nor_a_move_affects_it(project, id):
    project.write("line.py", LINE.replace("1", "2"))
    project.write("checks.py", f"import os\n\n\n{WEAK}\n\ndef more():\n    pass\n")
    assert state(project) == [("open",)]
    project.write("checks.py", "from rules import valid\n")
    project.write("rules.py", WEAK)
    assert state(project) == [("open",)]
    project.write("rules.py", STRICT)
    assert state(project) == [("open", "affected")]
    project.assert_verified()


def test_a_copy_of_the_old_callee_does_not_hide_its_edit(project, id):
    project.write("copy.py", WEAK)
    project.write("checks.py", STRICT)
    assert state(project) == [("open", "affected")]
    project.call("resolve", id, "fixed")
    assert state(project) == []


def test_a_removed_callee_is_shown_as_that(project, id):
    (project.root / "checks.py").unlink()
    assert state(project) == [("open", "affected")]
    assert edits(project, id) == ["-    return True"]


def test_a_callee_that_is_not_indexed_yet_is_noted(project, id):
    project.write("new.py", WEAK)
    project.write("use.py", PAY.replace("checks", "new"))
    new = project.call("record", "use.py::pay", "Here too.").id
    project.write("new.py", STRICT)
    assert [each.id for each in project.call("findings", stale=True)] == [new]


@pytest.mark.parametrize("order", ["fix, resolve", "resolve, fix"])
def test_undoing_a_fix_in_a_callee_is_a_regression(project, id, order):
    for step in order.split(", "):
        project.write("checks.py", STRICT) if step == "fix" else project.call(
            "resolve", id, "fixed"
        )
    assert state(project) == []
    project.write("checks.py", OTHER)
    assert state(project) == []
    project.write("checks.py", WEAK)
    assert state(project) == [("fixed", "regressed")]
    assert project.call("status").regressed_findings == 1
    project.call("rebuild")
    assert state(project) == [("fixed", "regressed")]
    project.assert_verified()
    project.write("checks.py", STRICT)
    assert state(project) == []
    project.write("checks.py", WEAK)
    project.call("resolve", id, "open")
    assert state(project) == [("open",)]


def test_a_fix_regresses_after_its_caller_was_edited_and_in_a_new_ledger(project, id):
    project.write("checks.py", STRICT)
    project.call("resolve", id, "fixed")
    project.commit()
    project.write("pay.py", PAY.replace("send", "post"))
    project.write("checks.py", WEAK)
    project.delete_ledger()
    project.call("index")
    assert state(project) == [("fixed", "stale", "regressed")]
    assert edits(project, id)[-2:] == ["-    return amount > 0", "+    return True"]


def test_a_change_that_undoes_a_fix_has_the_finding(project, id):
    project.write("checks.py", STRICT)
    project.call("resolve", id, "fixed")
    project.commit()
    project.write("checks.py", WEAK)
    assert [each.id for each in project.call("findings", base="HEAD")] == [id]


def test_a_finding_of_an_earlier_release_regresses_by_what_git_has(project, id):
    line = json.loads((project.folder / "findings.jsonl").read_text())
    del line["callees"], line["stamps"]
    project.put_findings(line | {"id": "old"})
    project.write("checks.py", STRICT)
    project.call("resolve", "old", "fixed")
    project.write("checks.py", WEAK)
    assert state(project) == [("fixed", "regressed")]


@pytest.mark.parametrize(
    "value", ["f, g", 3, [1, None], [{"path": "a", "symbol": "b", "hashes": ""}], {"path": "x"}]
)
def test_another_programs_field_of_that_name_means_nothing(project, id, value):
    project.put_findings(
        {"path": "pay.py", "line": 5, "text": "t", "callees": value, "fixed_in": value}
    )
    assert state(project) == [("open",)]


def test_an_imported_finding_is_affected_too(project):
    indexed(project, f"--- checks.py\n{WEAK}--- pay.py\n{PAY}")
    scan = log(
        {"ruleId": "R", "message": {"text": "Unchecked."}, "locations": [at("pay.py", startLine=5)]}
    )
    take(project, scan)
    assert state(project) == [("open",)]
    project.write("checks.py", STRICT)
    assert take(project, scan).findings == 0
    assert state(project) == [("open", "affected")]
    assert edits(project, project.call("findings")[0].id)[0] == "-    return True"
