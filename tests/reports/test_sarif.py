import json

import pytest

from tests.support import chunk

CODE = "def leak(pool):\n    held = pool.take()\n    return held.value\n"


def log(project):
    return json.loads(project.call("report", "sarif"))


def results(project):
    found = log(project)["runs"][0]["results"]
    return {result["partialFingerprints"]["auwai/v1"]: result for result in found}


def place(result):
    physical = result["locations"][0]["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical.get("region", {}).get("startLine")


def with_findings(project, *findings):
    project.put_chunks(chunk("a"))
    base = {"chunk_id": "a", "text": "wrong"}
    project.put_findings(*({"id": str(n)} | base | each for n, each in enumerate(findings)))
    return results(project)


def test_a_log_names_its_tool_rule_and_coverage(project):
    project.put_chunks(chunk("a", read_count=1), chunk("b", start=6))
    assert log(project)["runs"][0]["results"] == []  # absent would mean that the run failed
    project.call("record", "a", "wrong")
    whole = log(project)
    (run,) = whole["runs"]
    (result,) = run["results"]
    assert (whole["version"], run["tool"]["driver"]["name"]) == ("2.1.0", "auwai")
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["message"] == {"text": "wrong"}
    assert run["properties"]["coverage"]["percent"] == 50


def test_the_fingerprint_outlasts_a_move_an_edit_and_a_reanchor(project):
    old = project.write("a.py", CODE)
    project.call("index")
    id = project.call("record", "a.py:2", "never given back").id
    assert place(results(project)[id]) == ("a.py", 2)

    old.unlink()
    project.write("new dir/é#.py", "import os\n\n\n" + CODE)
    uri = "new%20dir/%C3%A9%23.py"
    assert place(results(project)[id]) == (uri, 5)

    project.write("new dir/é#.py", "\n" * 9 + CODE.replace("value", "other"))
    stale = results(project)[id]
    assert place(stale) == (uri, 10)
    assert stale["properties"]["stale"]
    assert "Stale" in stale["message"]["text"]

    project.call("reanchor", id)
    assert place(results(project)[id]) == (uri, 11)


def test_only_open_findings_are_results(project):
    found = with_findings(project, {}, {"status": "fixed"}, {"status": "dismissed"})
    assert list(found) == ["0"]


def test_severities_become_levels(project):
    levels = {"Critical": "error", "high": "error", "medium": "warning", "low": "note"}
    levels |= {"odd": "warning", None: "warning"}
    found = with_findings(project, *({"severity": severity} for severity in levels))
    assert [found[id]["level"] for id in sorted(found)] == list(levels.values())


def test_every_result_has_a_file_and_a_line(project):
    gone = {"chunk_id": "gone", "hash": "old"}
    found = with_findings(project, gone, gone | {"path": "gone.py", "line": 7})
    assert place(found["0"]) == (".auwai/findings.jsonl", 1)
    assert "no known place" in found["0"]["message"]["text"]
    assert place(found["1"]) == ("gone.py", 1)


@pytest.mark.parametrize("line", [0, 2**53])
def test_unusable_lines_give_the_first(project, line):
    project.put_chunks(chunk("a") | {"start_line": line, "end_line": line})
    id = project.call("record", "a", "wrong").id
    assert place(results(project)[id]) == ("a.py", 1)


def test_text_is_neither_placeholder_nor_link(project):
    found = with_findings(
        project,
        {"text": "{0} [here](x)", "tags": ["bug", "bug"]},
        {"text": "rows[0] <b>"},
        {"text": None, "purpose": "parsing"},
    )
    texts = [found[id]["message"]["text"] for id in "012"]
    assert texts == [r"{{0}} \[here\](x)", "rows[0] <b>", "parsing"]
    assert found["0"]["properties"]["tags"] == ["bug"]
