import json
import subprocess
import sys

import pytest

from tests.exchange.support import (
    EDITED,
    ONE,
    SOURCE,
    TWO,
    at,
    log,
    places,
    result,
    take,
)
from tests.findings.support import only, spans
from tests.support import Project


def test_real_ruff_output_also_after_lines_shift(project, sha):
    def lint():
        command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache"]
        command += ["--select", "SIM115", "--output-format", "sarif", "--exit-zero"]
        return json.loads(subprocess.check_output(command, cwd=project.root))

    project.write("with space é.py", TWO.replace("two", "three"))
    assert take(project, lint()).findings == 2
    first = project.call("findings")[0]
    assert (first.session, first.tags, first.symbol) == ("ruff", ["ruff", "SIM115"], "two")
    project.write("a.py", "\n" + SOURCE)
    later = lint()
    assert take(project, later).findings == 0
    project.write("a.py", "\n\n" + SOURCE)
    assert take(project, later).findings == 0
    assert places(project) == [("a.py", 11, False), ("with space é.py", 2, False)]


def test_a_rules_other_message_is_no_title(project, sha):
    rule = {"id": "R1", "shortDescription": {"text": "Safe"}, "help": {"text": "Safe"}}
    take(project, log(result(), tool={"driver": {"name": "ruff", "rules": [rule]}}))
    assert only(project).title is None


def test_sarif_at_a_commit(project, sha):
    project.write("a.py", EDITED)
    imported = take(project, log(result(2), result(9), commit=sha))
    assert (imported.reads, imported.warnings) == (0, [])
    assert places(project) == [("a.py", 5, False), ("a.py", 9, True)]


@pytest.mark.parametrize(
    "location",
    [
        {"uri": "./src/b.py"},
        {"uri": "src\\b.py", "uriBaseId": "%SRCROOT%"},
        {"uri": "b.py", "uriBaseId": "SRC"},
        {"index": 0},
        {"uri": "file:///ci/job/src/b.py"},
        {"uri": "file:///C:/ci/src/b.py"},
        {"uri": "C:\\ci\\src\\b.py"},
    ],
)
def test_ways_to_name_a_file(project, location):
    project.write("src/b.py", SOURCE)
    project.write("b.py", ONE)
    project.call("index")
    found = result()
    found["locations"][0]["physicalLocation"]["artifactLocation"] = location
    bases = {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///ci/"}}
    take(
        project, log(found, originalUriBaseIds=bases, artifacts=[{"location": {"uri": "src/b.py"}}])
    )
    assert places(project) == [("src/b.py", 9, False)]


def test_sarif_rules_levels_and_states(project, sha):
    rule = {
        "id": "R2",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"m": {"text": "{0} in {{braces}}"}},
    }
    document = log(
        result(1, ruleId=None, ruleIndex=0, message={"id": "m", "arguments": ["x"]}),
        result(2, suppressions=[{"kind": "inSource"}], level="note"),
        result(4, suppressions=[{"status": "rejected"}]),
        result(5, baselineState="absent"),
        result(8, kind="pass"),
        tool={"driver": {"name": "lint", "rules": [rule]}},
    )
    take(project, document)
    assert [(f.text, f.severity, f.status) for f in project.call("findings", all=True)] == [
        ("x in {braces}", "high", "open"),
        ("Leak", "low", "dismissed"),
        ("Leak", "medium", "open"),
        ("Leak", "medium", "fixed"),
    ]


def test_no_result_is_dropped_for_its_place(project, sha):
    results = [result(), result(), result(6), result(11), result(99), result(uri="../a.py")]
    assert take(project, log(*results, result(locations=[]))).findings == 7
    assert places(project) == [
        *[(None, None, True), (None, 9, True), ("a.py", 8, False), ("a.py", 9, False)],
        *[("a.py", 9, False), ("a.py", 10, False), ("a.py", 99, True)],
    ]
    assert "At ../a.py:9" in project.run("findings").stdout
    project.assert_verified()


def test_our_own_report_doubles_nothing(project, sha):
    found = project.call("record", "a.py:9", "Leak", severity="critical")
    assert take(project, json.loads(project.call("report", "sarif"))).known == 1
    assert project.call("findings") == [found]


def based(uri, line=9):
    found = result(line, uri)
    found["locations"][0]["physicalLocation"]["artifactLocation"]["uriBaseId"] = "BASE"
    return found


@pytest.mark.parametrize("base", ["{root}/api/", "{root}/api", "api/", "file:///ci/job/api/"])
def test_a_base_is_followed_past_a_namesake_at_the_root(project, base):
    for name in ("a.py", "api/a.py", "api/only.py"):
        project.write(name, SOURCE)
    project.call("index")
    bases = {"BASE": {"uri": base.format(root=project.root.as_uri())}}
    take(project, log(based("a.py"), based("only.py"), originalUriBaseIds=bases))
    assert places(project) == [("api/a.py", 9, False), ("api/only.py", 9, False)]


def test_a_base_that_is_another_machines_checkout_is_the_root(project, sha):
    take(project, log(based("a.py"), originalUriBaseIds={"BASE": {"uri": "file:///ci/job/"}}))
    assert places(project) == [("a.py", 9, False)]


def test_a_security_score_outranks_the_level(project, sha):
    scores = {"9.8": "critical", 7: "high", "6.9": "medium", "0.1": "low", "HIGH": "high"}
    scores |= {"0.0": "info", "soon": "info"}
    rules = [{"id": f"R{each}", "properties": {"security-severity": each}} for each in scores]
    results = (result(ruleId=rule["id"], level="none") for rule in rules)
    take(project, log(*results, tool={"driver": {"name": "lint", "rules": rules}}))
    assert {f.tags[1]: f.severity for f in project.call("findings")} == {
        f"R{score}": severity for score, severity in scores.items()
    }


def test_a_result_keeps_its_title_range_fix_and_related_places(project, sha):
    found = result(2, message={"text": "It flows [here](1)."})
    found["locations"][0]["physicalLocation"]["region"]["endLine"] = 9
    found["relatedLocations"] = [*result(10)["locations"], *result(3, "gone.py")["locations"]]
    found["fixes"] = [{"description": {"text": "Quote it."}}]
    rules = [{"id": "R1", "shortDescription": {"text": "Injection"}}]
    take(project, log(found, tool={"driver": {"name": "lint", "rules": rules}}, commit=sha))
    one = only(project)
    assert (one.title, one.recommendation, one.commit) == ("Injection", "Quote it.", sha)
    assert one.text == "It flows here.\nAlso at gone.py:3"
    assert spans(one) == [("a.py", 2, 9, False), ("a.py", 10, None, False)]


def test_our_own_report_brings_whole_findings_to_a_clone(project, sha):
    other = Project(project.root.parent / "other")
    other.git("clone", str(project.root), ".")
    other.call("index")
    id = project.call("record", "a.py:2-4", "{0} [x](y)", title="T", also=["a.py:9"]).id
    found = project.call("comment", id, "Seen.")
    take(other, json.loads(project.call("report", "sarif", comments=True)))
    assert only(other) == found


def test_ways_to_give_a_level(project, sha):
    def rule(id, level):
        return {"id": id, "guid": f"{id}-{level}", "defaultConfiguration": {"level": level}}

    driver = {"name": "lint", "rules": [rule("A", "note"), rule("A", "error"), rule("B", "note")]}
    tool = {"driver": driver, "extensions": [{"name": "pack", "rules": [rule("C", "error")]}]}
    override = {"descriptor": {"index": 2}, "configuration": {"level": "error"}}
    ways = [
        ({"ruleId": "A", "ruleIndex": 1}, "high"),
        ({"ruleId": "A", "ruleIndex": 2}, "low"),
        ({"ruleId": "A/md5"}, "low"),
        ({"rule": {"guid": "A-error"}}, "high"),
        ({"rule": {"index": 0, "toolComponent": {"index": 0}}}, "high"),
        ({"rule": {"index": 0, "toolComponent": {"name": "pack"}}}, "high"),
        ({"ruleId": "B"}, "high"),
        ({"ruleId": "C", "kind": "informational"}, "info"),
    ]
    results = [
        result(ruleId=None, message={"text": f"Way {n}"}) | way for n, (way, _) in enumerate(ways)
    ]
    run = {"executionSuccessful": True, "ruleConfigurationOverrides": [override]}
    take(project, log(*results, tool=tool, invocations=[run]))
    found = sorted(project.call("findings"), key=lambda each: each.text)
    assert [each.severity for each in found] == [severity for _, severity in ways]


def test_a_suppression_keeps_its_reason(project, sha):
    accepted = {"kind": "external", "status": "accepted", "justification": "Tests only."}
    waiting = {"kind": "external", "state": "underReview", "justification": "Perhaps."}
    take(project, log(result(2, suppressions=[accepted]), result(suppressions=[waiting])))
    found = [(f.status, f.reason) for f in project.call("findings", all=True)]
    assert found == [("dismissed", "Tests only."), ("open", None)]


def test_a_flow_becomes_the_places(project, sha):
    project.write("web.py", ONE)
    entering = {"location": at("web.py", startLine=2) | {"message": {"text": "It enters."}}}
    steps = [{"index": 0}, {"location": at(startLine=1), "importance": "unimportant"}]
    steps += [{"location": at(startLine=4)}, {"location": at(startLine=9)}]
    found = result(codeFlows=[{"threadFlows": [{"locations": steps}]}])
    take(project, log(found, threadFlowLocations=[entering]))
    one = only(project)
    assert [each[:2] for each in spans(one)] == [("a.py", 9), ("web.py", 2), ("a.py", 4)]
    assert one.text == "Leak\nStep at web.py:2: It enters."
    project.write("web.py", TWO)
    assert only(project).stale


def test_an_accepted_risk_raises_no_alert_and_reaches_a_clone(project, sha):
    other = Project(project.root.parent / "other")
    other.git("clone", str(project.root), ".")
    other.call("index")
    id = project.call("record", "a.py:9", "Leak").id
    project.call("resolve", id, "acknowledged")
    assert project.call("findings") == []
    ours = json.loads(project.call("report", "sarif"))
    assert ours["runs"][0]["results"] == []
    (accepted,) = ours["runs"][0]["properties"]["auwai/acknowledged"]
    take(other, ours)
    take(other, log(result(2, suppressions=accepted["suppressions"])))
    assert [f.status for f in other.call("findings", all=True)] == ["acknowledged"] * 2
