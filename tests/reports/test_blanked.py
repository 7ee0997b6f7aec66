"""No report quotes what a scanner blanked out. A new format, or a new part of one, must not."""

import json

import pytest

from auwai.store import REPORT_FORMATS, Edition
from tests.exchange.support import at, log, quoting, result, take
from tests.findings.support import only
from tests.support import Project

# The first is known only as a value; the second in a sentence too.
PLAIN, TOKEN = "swordfish", "tok4Zq81LmPw"
LINE = f'    return login("{PLAIN}", "{TOKEN}")\n'
SOURCE = f"def connect():\n    neighbourly()\n{LINE}"


def published(project, base=None):
    """All that is written for others, by name."""
    found = {
        (format, since): project.call("report", format, base=since).decode()
        for format in REPORT_FORMATS
        for since in {None, base}
    }
    if base:
        found["fixes"] = project.call(
            "report", "markdown", base=base, edition=Edition(fix_review=True)
        ).decode()
    exported = project.call("export", project.root.parent / "out")
    for name in exported.files:
        found[name] = (project.root.parent / "out" / name).read_bytes().decode(errors="replace")
    return found


def assert_hidden(project, base=None):
    found = published(project, base)
    assert [name for name, text in found.items() if PLAIN in text or TOKEN in text] == []
    assert "neighbourly" in found["html", base]
    return found


@pytest.fixture
def base(project):
    project.write("b.py", "x = 1\n")
    base = project.commit()
    project.write("a.py", SOURCE)
    project.commit()
    project.call("index")
    return base


@pytest.mark.parametrize(
    ("found", "run"),
    [
        (quoting("REDACTED", 3), {}),
        (quoting("tok4...", 3), {}),
        (quoting('    return login("*****", "to********")\n', 1, endLine=2), {}),
        (quoting('login("?", "?")', 3), {"redactionTokens": ["?"]}),
        (result(3, message={"text": "Match: ********"}), {}),
        (quoting("REDACTED", 3), {"commit": "f" * 40}),
        (result(2, relatedLocations=[at(startLine=3, snippet={"text": "<masked>"})]), {}),
    ],
)
def test_ways_to_blank_a_line_out(project, base, found, run):
    project.call("record", "a.py:2", "Another finding, whose excerpt has the line.")
    assert PLAIN.encode() in project.call("report", "markdown")
    take(project, log(found, **run))
    markdown = assert_hidden(project, base)["markdown", base]
    assert "2      neighbourly()\n  3      [hidden: " in markdown


def test_code_that_only_looks_like_a_mask_is_shown(project, base):
    project.write("a.py", SOURCE + "    ...\n")
    take(project, log(quoting(LINE + "    ...", 3, endLine=4)))
    assert TOKEN.encode() in project.call("report", "markdown")


def test_it_stays_hidden_whatever_becomes_of_the_code_and_the_finding(project, base):
    take(project, log(quoting("REDACTED", 3)))
    id, leaked = only(project).id, project.commit()
    project.call("record", "a.py:2", f"The key is {TOKEN}.", title=f"Rotate '{TOKEN}'")
    project.git("mv", "a.py", "c.py")
    project.write("c.py", f"def renamed():\n    neighbourly(2)\n    if ready:\n    {LINE}")
    assert_hidden(project, leaked)
    project.write("c.py", f"def renamed():\n    neighbourly(key='{TOKEN}')\n")
    project.call("resolve", id, "fixed")
    assert_hidden(project, leaked)
    project.put_findings()
    assert_hidden(project, leaked)


@pytest.mark.parametrize("way", ["merge", "pull", "sarif"])
def test_and_in_a_clone_that_is_given_the_finding(project, base, way):
    other = Project(project.root.parent / "other")
    other.git("clone", str(project.root), ".")
    other.call("index")
    take(project, log(quoting("REDACTED", 3)))
    if way == "merge":
        other.call("merge", project.root)
    elif way == "pull":
        project.git("init", "--bare", "../remote.git")
        project.git("push", "../remote.git", "main")
        for each in (project, other):
            each.git("remote", "add", "team", "../remote.git")
        project.git("fetch", "team")
        project.call("push", "team", findings=True)
        other.call("pull", "team")
    else:
        take(other, json.loads(project.call("report", "sarif")))
    assert_hidden(other, base)


def test_a_later_log_blanks_a_known_finding_and_an_edit_elsewhere_does_not_undo_that(project, base):
    other = Project(project.root.parent / "other")
    other.git("clone", str(project.root), ".")
    other.call("index")
    for each in (project, other):
        take(each, log(result(3)))
    take(project, log(quoting("REDACTED", 3)))
    other.call("edit", only(other).id, severity="high")
    project.call("merge", other.root)
    assert only(project).severity == "high"
    assert_hidden(project)


@pytest.mark.parametrize(
    ("line", "edited"),
    [
        (f'login("{PLAIN}")', f"sign_in('{PLAIN}', retry=True)"),
        (f'keys = {{"password": "{PLAIN}"}}', f'keys = {{"password": "{PLAIN}", "user": "x"}}'),
        (f'url = "db://app:{PLAIN}@one/x"', f'url = "db://app:{PLAIN}@two/x"'),
        (f"PASSWORD={PLAIN}", f"DB_PASSWORD = {PLAIN}  # to rotate"),
    ],
)
def test_a_password_that_is_a_plain_word_stays_hidden_in_an_edited_line(
    project, base, line, edited
):
    project.write("a.py", f"def connect():\n    neighbourly('password')\n    {line}\n")
    take(project, log(quoting("REDACTED", 3)))
    project.write("a.py", f"def connect():\n    neighbourly('password')\n    {edited}\n")
    project.call("record", "a.py:2", "Its excerpt has the line.")
    assert "neighbourly('password')" in assert_hidden(project, base)["markdown", None]
