"""A scanner runs again on code that has changed. Which of its results are new?"""

import pytest

from tests.exchange.support import log, result, take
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


@pytest.mark.parametrize("verdict", ["open", "dismissed", "fixed"])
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
    assert scan(project, SAFE.replace("1 + 1", "2 + 2")).findings == 0
    assert only(project).id == first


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
