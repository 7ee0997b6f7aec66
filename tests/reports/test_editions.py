"""The report for a client: its own words, its numbers, the fix review, and the printable form."""

import re

import pytest

from auwai.errors import InputError
from auwai.store import Edition
from tests.sharing.support import function
from tests.support import Project

SETTINGS = """title = "The <shop>"
client = "Acme"
summary = "Mind `a`."
fix_summary = "Much better."
commit = "v1"
scope = ["src/"]
"""


@pytest.fixture
def shop(project):
    for name in ("src/a", "src/b", "c"):
        project.write(f"{name}.py", function(name[-1]))
    project.commit()
    project.git("tag", "v1")
    project.git("config", "user.email", "lead@example.com")
    project.call("index")
    return project


def written(project, base=None, **said):
    return project.call("report", "markdown", base=base, edition=Edition(**said)).decode()


def record(project, title, severity, target="src/a.py:2"):
    return project.call("record", target, "Wrong.", title=title, severity=severity).id


def numbers(project, **said):
    return dict(re.findall(r"^### (\S+)\. (.*)", written(project, **said), re.M))


def test_settings_and_options(shop):
    shop.write(".auwai/report.toml", SETTINGS)
    shop.call("read", "src")
    audited = shop.git("rev-parse", "HEAD").strip()
    report = written(shop)
    assert "# The &lt;shop&gt;\n\nPrepared for Acme\n\n## Summary\n\nMind `a`.\n" in report
    assert f"**Commit:** `{audited}`\n- **Code:** 2 files in `src`," in report
    assert "**100.0%**" in report
    assert "report.toml" not in shop.git("status", "--porcelain", "--untracked-files=all")

    head = shop.commit()
    options = ["--client", "Other", "--summary", "-", "--scope", "../c.py"]
    report = shop.run("report", "--format", "markdown", *options, input="Typed.", cwd="src").stdout
    assert "Prepared for Other\n\n## Summary\n\nTyped.\n" in report
    assert f"commit:** `{audited}`\n- **Lines and figures are those of:** `{head}`" in report
    assert "1 file in `c.py`" in report
    assert "Acme" not in written(shop, base="v1")


@pytest.mark.parametrize(
    ("settings", "format", "said", "cause"),
    [
        ('titel = "x"', "markdown", {}, "report.toml: unknown key 'titel'; did you mean 'title'"),
        ("commit = 1234", "markdown", {}, "commit must be text in quotes"),
        ("", "markdown", {"commit": "v9"}, "v9 is not in this repository"),
        ("", "markdown", {"fix_review": True}, "name the audited commit"),
        ("", "sarif", {"title": "x"}, "for the written report"),
    ],
)
def test_what_cannot_be_meant_is_refused(shop, settings, format, said, cause):
    shop.write(".auwai/report.toml", settings)
    with pytest.raises(InputError, match=cause):
        shop.call("report", format, edition=Edition(**said))


def test_numbers_stay_put_until_they_are_given_anew(shop):
    shop.put_findings({"id": "gone", "path": "c.py", "text": "Withdrawn", "severity": "low"})
    for title, severity in [("A", "high"), ("B", "low"), ("C", "High"), ("D", None)]:
        record(shop, title, severity)
    shop.call("resolve", record(shop, "Noise", "high"), "dismissed", reason="Not so.")
    first = {"H-1": "A", "H-2": "C", "L-2": "B", "U-1": "D"}
    assert numbers(shop) == first | {"L-1": "Withdrawn"}
    assert "| Noise | `src/a.py:2` | Not so. |" in written(shop)

    lines = (shop.folder / "findings.jsonl").read_text().splitlines(True)
    shop.write(".auwai/findings.jsonl", "".join(each for each in lines if "Withdrawn" not in each))
    shop.call("resolve", "H-1", "dismissed")
    shop.call("edit", "h-2", severity="low")
    record(shop, "E", "low", "c.py:1")
    assert numbers(shop) == first | {"L-3": "E"}
    assert "Low (changed since it was numbered)" in written(shop)

    anew = {"L-1": "B", "L-2": "C", "L-3": "E", "U-1": "D"}
    assert numbers(shop, renumber=True) == numbers(shop) == anew
    shop.assert_verified()


def test_numbers_reach_a_clone_and_two_that_clash_are_settled_alike(shop):
    other = Project(shop.root.parent / "other")
    other.git("clone", str(shop.root), ".")
    other.call("index")
    record(other, "Earlier", "high")
    id = record(shop, "Sent", "high")
    other.call("merge", shop.root)
    assert numbers(shop) == {"H-1": "Sent"}
    other.call("comment", id, "Made without knowing of the number.")
    other.call("merge", shop.root)
    assert numbers(other) == {"H-1": "Sent", "H-2": "Earlier"}
    record(shop, "Meanwhile", "high")
    assert numbers(shop)["H-2"] == "Meanwhile"
    shop.call("merge", other.root)
    other.call("merge", shop.root)
    assert numbers(shop) == numbers(other) == {"H-1": "Sent", "H-2": "Earlier", "H-3": "Meanwhile"}


def test_only_a_new_number_is_written(shop):
    record(shop, "A", "high")
    file = shop.folder / "findings.jsonl"
    before = file.read_bytes()
    assert b"H-1" in shop.call("report", "markdown", remember=False)
    assert file.read_bytes() == before
    written(shop)
    written(shop)
    assert file.read_bytes().count(b"\n") == 2


def test_the_discussion_can_be_left_out(shop):
    id = record(shop, "A", "high")
    shop.call("comment", id, "Between us.")
    shop.call("resolve", id, "acknowledged", reason="It is by design.")
    report = shop.run("report", "--format", "markdown", "--no-comments").stdout
    assert ("Between us" in report, "It is by design" in report) == (False, True)
    assert "1 finding: 1 acknowledged (1 high)." in report


def test_a_fix_review(shop, monkeypatch):
    shop.write(".auwai/report.toml", SETTINGS)
    for name, target in [("A", "src/a.py:2"), ("B", "src/b.py:2"), ("C", "c.py:2")]:
        record(shop, name, "high", target)
    written(shop)
    shop.git("mv", "src/a.py", "src/moved.py")
    shop.write("src/moved.py", function("a", 2))
    fix = shop.commit()
    shop.write("src/b.py", function("b", 3) + "\n\n" + function("extra"))
    shop.commit()
    monkeypatch.setenv("AUWAI_AUTHOR", "second@example.com")
    shop.call("read", "src/moved.py", base="v1")
    for number in ("H-1", "H-3"):
        shop.call("resolve", number, "fixed")
    report = written(shop, fix_review=True)
    assert report == written(shop, base="v1", fix_review=True)
    summary, _, a, b, c, rest = re.split(r"\n## Findings|\n### |\n## What else changed", report)
    assert "Much better." in summary
    assert (
        "| H-1 | High | A | Fixed | `second@example.com` |\n"
        "| H-2 | High | B | Open, code changed | **Nobody** |\n"
        "| H-3 | High | C | Fixed | Not edited |"
    ) in summary
    old, new = (function("a", *value).split("\n")[1] for value in ((), (2,)))
    assert f"**The fix**\n\nCommits to this file: `{fix[:12]}`" in a
    assert f"\n-{old}\n+{new}\n" in a
    assert "`src/b.py` `b`, **not reviewed**" in b
    assert "Any fix is among the other changes" in c
    assert "| `src/b.py` | Added `extra`. | **Nobody** |" in rest
    shop.call("read", "src/b.py::b")
    assert "changed | `second@example.com` (the new code, not" in written(shop, fix_review=True)


def test_a_fix_in_a_helper_is_the_fix(shop):
    source = "def clean(x):\n    return x\n\n\ndef run(x):\n    return eval(clean(x))\n"
    shop.write("d.py", source)
    audited, id = shop.commit(), record(shop, "A", "high", "d.py:6")
    shop.write("d.py", source.replace("return x", "return quote(x)"))
    assert "| A | Open, code changed |" in written(shop, commit=audited, fix_review=True)
    assert shop.call("resolve", id, "fixed").number == "H-1"
    report = written(shop, commit=audited, fix_review=True)
    assert "+    return quote(x)" in report.partition("**The fix**")[2]
    assert report.endswith("## What else changed\n\nNothing.\n")


def test_a_reanchored_finding_still_has_its_fix(shop):
    id = record(shop, "A", "high")
    for value in (2, 3):
        shop.write("src/a.py", function("a", value))
        shop.call("reanchor", id) if value == 2 else shop.call("resolve", id, "fixed")
    assert function("a", 3).split("\n")[1] in written(shop, commit="v1", fix_review=True)


def test_the_printable_form_is_the_same_report_and_runs_nothing(shop):
    shop.write(".auwai/report.toml", SETTINGS)
    attack = "<script>x</script> ![i](http://x/) [a](b)"
    shop.call("record", "src/a.py:2", f"{attack}\n```\n</pre>{attack}\n```", title=attack)
    page = shop.call("report", "printable").decode()
    assert "<title>The &lt;shop&gt;</title>" in page
    assert "<h3>U-1. &lt;script&gt;" in page
    assert '<span class="pointed">&gt; 2 ' in page
    assert not re.search("<(script|img|a)[ >]", page)
