"""The command: four formats that say the same, and its exit codes."""

import json
import re

import pytest

from auwai.gate import telling
from auwai.store import Checked, Reason
from tests.change.support import module
from tests.check.support import ANN, BOB, sitting

_WORDS = "<img src=x> [a](http://a.invalid) **b** 100%0A \x1b[2J\r::error::c"


def test_every_format_gives_the_verdict_the_places_and_the_commands(edited, tmp_path):
    edited.approve()
    id = edited.object_to("m.py:11", text=f"Wrong {_WORDS}\n::notice::PASS")
    edited.save({"new.py": module("new")})
    cures = [f"auwai resolve {id} --as dismissed", sitting(ANN)]
    summary = tmp_path / "summary.md"
    summary.write_text("An earlier step.\n")
    environment = {"GITHUB_STEP_SUMMARY": str(summary)}
    text, markdown, github, gitlab = (
        edited.run("check", "--format", format, code=1, env=environment).stdout
        for format in ("text", "markdown", "github", "gitlab")
    )
    for printed in (text, markdown, github, gitlab):
        assert all(cure in printed for cure in cures)
        assert "\x1b" not in printed
    verdict = "FAIL: HEAD may not merge into main yet (1 of 2 units reviewed, 1 finding open)."
    assert text.splitlines()[0] == verdict
    assert re.search(r"\nm\.py\n +11 +high finding .*\n\nnew\.py\n +1 +new \(added\)", text)
    assert f"Ask {BOB} to run:\n  {cures[1]}\n" in text
    assert markdown.startswith("## FAIL")
    assert summary.read_text() == "An earlier step.\n" + markdown
    assert [line.split("::")[1] for line in github.splitlines()] == [
        "error title=auwai check",
        "error file=m.py,line=11,title=finding",
        "error file=new.py,line=1,title=unreviewed",
    ]
    assert [(each["check_name"], each["location"]) for each in json.loads(gitlab)] == [
        ("auwai/finding", {"path": "m.py", "lines": {"begin": 11}}),
        ("auwai/unreviewed", {"path": "new.py", "lines": {"begin": 1}}),
    ]


def test_exit_codes_and_json(edited):
    (found,) = edited.json("check", code=1)
    assert (found["passed"], found["units"]) == (False, 1)
    (reason,) = found["reasons"]
    assert [reason[key] for key in ("code", "path", "line", "message", "next")] == [
        *("unreviewed", "m.py", 9, "b (modified) is not reviewed", sitting(ANN))
    ]
    edited.approve()
    passed = edited.run("check", "--base", "main", "--head", "topic").stdout
    assert passed == "PASS: topic may merge into main (1 of 1 unit reviewed).\n"
    assert edited.run("check", "--tree", code=1).stdout.startswith("FAIL: HEAD does not meet")
    refused = edited.run("check", "--base", "mian", "--json", code=1)
    assert refused.stdout == ""
    assert "no commit named 'mian'" in refused.stderr
    edited.run("check", "--format", "sarif", code=2)


def failure(path, message=_WORDS, times=1):
    reason = Reason("unreviewed", message, path, 3, "auwai review", "u1")
    return Checked(False, "main", "HEAD", times, 0, [reason] * times)


@pytest.mark.parametrize("path", ["a,line=1::b%0A.py", "a\n::notice::b.py", "`<b>`\n# c.py"])
def test_names_and_words_stay_text(path):
    found = failure(path)
    _, annotation = telling.github(found).decode().splitlines()
    _, head, message = annotation.split("::", 2)
    file, line, title = head.removeprefix("error file=").split(",")
    assert re.sub("%(..)", lambda code: chr(int(code[1], 16)), file) == path
    assert (line, title, "100%250A" in message) == ("line=3", "title=unreviewed", True)

    page = telling.markdown(found).decode()
    assert [line[:7] for line in page.splitlines() if line.startswith(("#", "::"))] == ["## FAIL"]
    outside_code = re.sub(r"(`+).+?\1", "", page)
    assert not re.search(r"(?<!\\)(<img|<b>|\[a\]\(|\*\*b)", outside_code)

    (issue,) = json.loads(telling.gitlab(found))
    assert issue["location"]["path"] == path


def test_a_branchs_name_is_quoted_in_the_command(edited):
    edited.git("branch", "it's;$x", "main")
    assert edited.only_reason("it's;$x").next == sitting(ANN, base="""'it'"'"'s;$x'""")


def test_a_long_list_is_cut_for_people_and_whole_for_gitlab():
    found = failure("a.py", "a is not reviewed", 130)
    assert b"And 30 more" in telling.markdown(found)
    assert telling.github(found).count(b"::error ") == 10
    assert len({each["fingerprint"] for each in json.loads(telling.gitlab(found))}) == 130


def test_a_pass_raises_no_alarm():
    remark = Reason("finding", "low finding f1: A nit.", "a.py", 3, "auwai resolve f1", "f1")
    found = Checked(True, "main", "HEAD", 1, 1, remarks=[remark])
    levels = [line.split()[0] for line in telling.github(found).splitlines()]
    assert levels == [b"::notice", b"::warning"]
    assert [each["severity"] for each in json.loads(telling.gitlab(found))] == ["info"]
    assert telling.markdown(found).startswith(b"## PASS")
