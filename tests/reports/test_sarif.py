import json

import pytest

from auwai.reports import sarif
from auwai.reports.line_hashes import line_hashes
from tests.support import Project, chunk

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


def test_each_security_band_has_a_rule_with_a_score(project):
    scores = {"Critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": None}
    found = with_findings(project, *({"severity": severity} for severity in scores))
    rules = log(project)["runs"][0]["tool"]["driver"]["rules"]
    for id, score in zip(sorted(found), scores.values(), strict=True):
        rule = rules[found[id]["ruleIndex"]]
        assert rule["id"] == found[id]["ruleId"]
        assert rule.get("properties") == (
            score and {"tags": ["security"], "security-severity": score}
        )


def test_a_result_has_its_title_range_and_linked_places(project):
    project.write("a.py", CODE)
    project.write("b.py", "size = 1\n")
    project.call("index")
    said = {"title": "Leak", "recommendation": "Give it back.", "also": ["b.py:1"]}
    id = project.call("record", "a.py:2-3", "Held.", **said).id
    found = results(project)[id]
    assert found["locations"][0]["physicalLocation"]["region"] == {"startLine": 2, "endLine": 3}
    (related,) = found["relatedLocations"]
    assert (related["id"], place({"locations": [related]})) == (1, ("b.py", 1))
    assert found["message"]["text"] == (
        "Leak\n\nHeld.\n\nRecommendation: Give it back.\n\nAlso at [b.py:1](1)."
    )


def test_line_hashes_are_those_of_githubs_upload():
    def rolled(text):
        units = [*map(ord, text), 65535, *[0] * 100][:100]
        return f"{sum(unit * 37 ** (99 - n) for n, unit in enumerate(units)) % 2**64:x}"

    assert line_hashes(b"", [1]) == {1: "c129715d7a2bc9a3:1"}
    assert line_hashes(b"a = 1\r\n\tb\r\n", [1, 2, 9]) == {
        1: rolled("a=1\nb\n") + ":1",
        2: rolled("b\n") + ":1",
    }
    assert line_hashes(b"x\n" * 60, [3]) == {3: rolled("x\n" * 50) + ":3"}


def test_two_findings_on_one_line_stay_two_alerts_when_it_moves(project):
    def hashes():
        found = results(project)
        return [found[id]["partialFingerprints"]["primaryLocationLineHash"] for id in ids]

    project.write("a.py", CODE)
    project.call("index")
    ids = [project.call("record", "a.py:2", text).id for text in ("one", "two")]
    before = hashes()
    assert before[0] == line_hashes(CODE.encode(), [2])[2] != before[1]
    project.write("a.py", "import os\n\n\n" + CODE)
    assert hashes() == before


def test_a_regressed_finding_is_a_result(project):
    project.write("a.py", CODE)
    project.call("index")
    id = project.call("record", "a.py:2", "Held.").id
    project.write("a.py", CODE.replace("take", "borrow"))
    project.call("resolve", id, "fixed")
    project.write("a.py", CODE)
    assert "Regressed" in results(project)[id]["message"]["text"]


def test_paths_count_from_the_top_of_the_checkout(project):
    project.write("api/a.py", CODE)
    project.commit()
    inner = Project(project.root / "api")
    inner.folder.mkdir()
    inner.call("index")
    id = inner.call("record", "a.py:2", "Held.").id
    assert place(results(inner)[id]) == ("api/a.py", 2)


def test_past_githubs_limit_the_gravest_are_kept(project, monkeypatch, caplog):
    monkeypatch.setattr(sarif, "MAX_RESULTS", 2)
    found = with_findings(
        project, {"severity": "low"}, {"severity": "high"}, {}, {"severity": "critical"}
    )
    assert sorted(found) == ["1", "3"]
    assert "leaves out the least grave findings: 2" in caplog.text
