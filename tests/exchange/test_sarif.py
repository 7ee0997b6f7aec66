import json
import subprocess
import sys

import pytest

from tests.exchange.support import (
    EDITED,
    ONE,
    SOURCE,
    TWO,
    log,
    places,
    result,
    take,
)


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
