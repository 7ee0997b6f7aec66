"""A scanner runs again on code that has changed. Which of its results are new?"""

import os
import time

import pytest

from auwai.formats import finding_lines
from tests.exchange.support import at, flow, log, result, take
from tests.findings.support import only

SAFE = 'def version():\n    number = eval("1 + 1")\n    return number\n'
UNSAFE = "def handle(request):\n    return eval(request.body)\n\n\n"


def scan(project, source=None, name="app.py", **more):
    if source is not None:
        project.write(name, source)
    lines = enumerate((project.root / name).read_text().split("\n"), 1)
    return take(project, log(*(result(n, name, **more) for n, line in lines if "eval(" in line)))


def states(project):
    found = project.call("findings", all=True)
    return sorted((f.symbol, f.line, f.status, f.stale) for f in found)


@pytest.fixture
def first(project):
    project.write("app.py", SAFE)
    project.commit()
    project.call("index")
    scan(project)
    return only(project).id


@pytest.mark.parametrize("verdict", ["open", "dismissed"])
def test_a_new_result_on_an_old_ones_line_is_new(project, first, verdict):
    project.call("resolve", first, verdict)
    assert scan(project, UNSAFE + SAFE).findings == 1
    assert scan(project).findings == 0
    assert states(project) == [("handle", 2, "open", False), ("version", 6, verdict, False)]
    project.assert_verified()


@pytest.mark.parametrize(
    "source",
    [UNSAFE, SAFE.replace('"1 + 1"', "input()"), SAFE.replace(":\n", ":\n    eval(input())\n")],
    ids=["replaced", "edited", "inserted"],
)
def test_a_dismissal_does_not_pass_to_other_code(project, first, source):
    project.call("resolve", first, "dismissed")
    assert scan(project, source).findings == 1
    found = only(project)
    assert (found.line, found.stale) == (2, False)
    assert found.id != first


def test_nor_to_the_same_line_in_a_new_function(project, first):
    project.call("resolve", first, "dismissed")
    scan(project, SAFE.replace("version", "copy") + "\n\n" + SAFE)
    assert states(project) == [("copy", 2, "open", False), ("version", 7, "dismissed", False)]


MOVES = {
    "shifted": "import os\n\n\n" + SAFE,
    "among new lines": SAFE.replace(":\n", ":\n    start()\n    check()\n"),
    "indented": SAFE.replace("    number =", "    if ready:\n        number ="),
    "renamed": "\n" + SAFE.replace("version", "release"),
}


@pytest.mark.parametrize("verdict", ["open", "dismissed"])
@pytest.mark.parametrize("move", MOVES)
def test_a_moved_result_is_not_new(project, first, move, verdict):
    project.call("resolve", first, verdict)
    assert scan(project, MOVES[move]).findings == 0
    found = only(project, all=True)
    assert (found.id, found.status) == (first, verdict)
    if verdict == "open":
        assert not found.stale
        assert "eval(" in MOVES[move].split("\n")[found.line - 1]
    project.assert_verified()


def test_nor_is_one_in_a_renamed_file(project, first):
    project.git("mv", "app.py", "new.py")
    assert scan(project, name="new.py").findings == 0
    assert (only(project).id, only(project).path) == (first, "new.py")


def test_nor_one_whose_message_has_another_number(project, first):
    scan(project, message={"text": "Shadows line 3"}, ruleId="R2")
    assert scan(project, "\n" + SAFE, message={"text": "Shadows line 4"}, ruleId="R2").findings == 0
    assert sorted(f.text for f in project.call("findings")) == ["Leak", "Shadows line 4"]


def test_an_open_result_whose_line_was_edited_is_not_doubled(project, first):
    assert scan(project, "\n" + SAFE.replace("1 + 1", "2 + 2")).findings == 0
    assert (only(project).id, only(project).stale) == (first, False)


def test_a_later_run_undoes_no_edit(project, first):
    project.call("edit", first, text="Mine.", title="Mine", tags=["mine"])
    scan(project, MOVES["among new lines"], level="error")
    found = only(project)
    assert (found.text, found.title, found.tags) == ("Mine.", "Mine", ["mine"])
    assert (found.severity, found.line) == ("high", 4)


def test_the_tool_reopens_only_what_it_closed(project, first):
    suppressed = {"suppressions": [{"kind": "inSource"}]}
    scan(project, **suppressed)
    assert only(project, all=True).status == "dismissed"
    scan(project, "\n" + SAFE)
    assert only(project, all=True).status == "open"
    project.call("resolve", first, "dismissed")
    scan(project, "\n\n" + SAFE, **suppressed)
    scan(project, "\n\n\n" + SAFE)
    assert only(project, all=True).status == "dismissed"


@pytest.mark.parametrize("placed_here", [False, True])
def test_a_fault_that_was_fixed_and_is_reported_again_is_listed(project, first, placed_here):
    if placed_here:
        project.call("edit", first, also=["app.py:3"])
    scan(project, SAFE.replace('eval("1 + 1")', "2"))
    project.call("resolve", first, "fixed")
    assert scan(project, MOVES["among new lines"]).findings == 1
    assert scan(project).findings == 0
    found = only(project)
    assert (found.line, found.stale) == (4, False)
    assert (found.id == first) is found.regressed is not placed_here
    project.assert_verified()


def test_a_result_that_is_still_reported_after_an_attempted_fix_is_listed(project, first):
    project.write("app.py", SAFE.replace("1 + 1", "2 + 2"))
    project.call("resolve", first, "fixed")
    scan(project, "\n" + SAFE.replace("1 + 1", "2 + 2"))
    assert only(project).line == 3


def test_a_withdrawn_finding_does_not_come_back(project, first):
    project.put_findings()
    assert scan(project, MOVES["shifted"]).findings == 0
    assert project.call("findings") == []


def saying(project, *messages):
    take(project, log(*(result(2, "app.py", ruleId="R2", message={"text": m}) for m in messages)))
    return {f.text: f for f in project.call("findings", tags=["R2"], all=True)}


@pytest.mark.parametrize(
    ("old", "new", "verdict", "is_same"),
    [
        ("See ADV-2020-1111.", "See ADV-2026-9876.", "dismissed", False),
        ("See ADV-2020-1111.", "See ADV-2026-9876.", "open", False),
        ("Port 80 is open", "Port 22 is open", "dismissed", False),
        ("Too long (91 > 88)", "Too long (95 > 88)", "open", True),
        ("Shadows line 3", "Shadows line 4", "dismissed", True),
        ("Set in app.py:3", "Set in app.py:14", "dismissed", True),
    ],
)
def test_which_numbers_make_another_result(project, first, old, new, verdict, is_same):
    id = saying(project, old)[old].id
    project.call("resolve", id, verdict)
    found = saying(project, new)[new]
    assert (found.id == id, found.status) == (is_same, verdict if is_same else "open")


def test_one_that_moves_and_is_reworded_is_no_clash_of_ids(project, first):
    scan(project, message={"text": "Shadows line 3"}, ruleId="R2")
    scan(project, MOVES["among new lines"], message={"text": "Shadows line 4"}, ruleId="R2")
    assert (
        finding_lines.parse(project.root, (project.folder / "findings.jsonl").read_bytes()).warnings
        == []
    )


def test_a_result_does_not_take_the_finding_of_one_beside_it(project, first):
    id = saying(project, "Port 80")["Port 80"].id
    project.write("app.py", SAFE.replace("return number", "return 1"))
    assert saying(project, "Port 22", "Port 80")["Port 80"].id == id


def test_a_dismissal_is_of_all_the_lines_of_a_result(project, sha):
    def scan_call(argument, tail):
        project.write("a.py", f"def f(x):\n    run(\n        {argument})\n    return {tail}\n")
        return take(project, log(result(locations=[at(startLine=2, endLine=3)]))).findings

    scan_call("'ls'", 1)
    project.call("resolve", only(project).id, "dismissed")
    assert (scan_call("'ls'", 2), scan_call("x", 2)) == (0, 1)


def test_a_dismissal_is_of_the_flow_from_one_source(project, sha):
    take(project, log(result(codeFlows=flow(at(startLine=2)))))
    project.call("resolve", only(project).id, "dismissed")
    assert take(project, log(result(codeFlows=flow(at(startLine=2))), language="en")).findings == 0
    assert take(project, log(result(codeFlows=flow(at(startLine=4))))).findings == 1


def test_a_fix_that_a_later_scan_contradicts_is_open_again(project, first):
    file = project.root.parent / "marks.json"
    project.call("resolve", first, "fixed")
    os.utime(file, (0, 0))
    assert project.call("import_file", file).findings == 0
    os.utime(file, (time.time() + 5,) * 2)  # the scanner has written the very same log again
    assert project.call("import_file", file).findings == 1
    found = only(project)
    assert (found.id, found.status) == (first, "open")
    assert "still reports it" in found.reason
    project.assert_verified()


def test_a_scan_of_the_commit_before_the_fix_contradicts_nothing(project, first):
    before = project.git("rev-parse", "HEAD").strip()
    project.write("caller.py", "check = True\n")
    after = project.commit()
    project.call("resolve", first, "fixed")
    assert take(project, log(result(2, "app.py"), commit=before)).findings == 0
    assert take(project, log(result(2, "app.py"), commit=after)).findings == 1


def test_a_later_suppression_brings_its_reason_once(project, first):
    suppressed = {"suppressions": [{"kind": "inSource", "justification": "A constant."}]}
    scan(project, **suppressed)
    scan(project, "\n" + SAFE, **suppressed)
    found = only(project, all=True)
    assert (found.status, found.reason, len(found.comments)) == ("dismissed", "A constant.", 1)


def test_an_absent_result_closes_its_finding_and_lands_on_no_other_code(project, first):
    project.write("app.py", "def other():\n    return 1\n")
    absent = (result(2, "app.py", ruleId=each, baselineState="absent") for each in ("R1", "R2"))
    take(project, log(*absent))
    found = {(f.tags[1], f.status, f.symbol) for f in project.call("findings", all=True)}
    assert found == {("R1", "fixed", "version"), ("R2", "fixed", None)}
