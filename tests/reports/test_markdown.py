"""The written report. `docs/audit.md` has one in full, which its own test checks."""

import html
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from auwai.reports.markdown.change import MAX_CHARACTERS
from auwai.store import REPORT_FORMATS, Readers
from tests.sharing.support import function
from tests.support import AUWAI

AWKWARD = [
    "<script>alert(1)</script> <!-- &amp;",
    "# a | b \\| `c **e** _f_ ~~g~~ [h](i) ![j](k) $l$ \\",
    "- item",
    "1. item",
    "===",
    "> quote",
    "~~~",
    "[^1]: note",
    "`@team|<b>",
]


@pytest.fixture
def shop(project):
    for name in "abc":
        project.write(f"{name}.py", function(name))
    project.commit()
    project.git("config", "user.email", "lead@example.com")
    project.call("index")
    return project


def written(project, **options):
    return project.call("report", "markdown", **options).decode()


def rendered(project, **options):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return parser.render(written(project, **options))


def tags(page):
    return [tag for tag in re.findall(r"<(\w+)", page) if tag != "code"]


@pytest.mark.parametrize("base", [None, "HEAD"])
def test_anyones_text_stays_text(shop, base, monkeypatch):
    def report_with(words):
        monkeypatch.setenv("AUWAI_AUTHOR", words)
        fields = dict.fromkeys(("title", "recommendation", "severity", "purpose"), words)
        shop.put_findings()
        id = shop.call("record", "a.py:2", f"{words}\n{words}\n\n{words}", **fields).id
        shop.call("comment", id, words)
        return rendered(shop, base=base)

    shop.write("a.py", function("a") + '    """\n    ```\n    </pre>\n    """\n')
    usual = tags(report_with("plain"))
    for words in AWKWARD:
        page = report_with(words)
        assert tags(page) == usual, words
        assert html.unescape(re.sub("<[^>]*>", "", page)).count(words) >= 9, words


def test_nothing_calls_a_person_or_links_anywhere(shop):
    shop.call("record", "a.py:2", "Ask @team about #12, at https://example.com :tada:")
    page = re.sub("<code>.*?</code>", "", rendered(shop))
    assert not re.search("@team|#12|https:|:tada:", page)


def test_odd_paths_and_hidden_characters_show_as_they_are(shop):
    name = "a|`b` <i>.py"
    shop.write(name, 'def f():\n    return "\u202eadmin"\n')
    shop.call("record", f"{name}:2", "Steps:\n    run()\n\nend\u200f")
    page = rendered(shop)
    assert f"<td><code>{html.escape(name)}:2</code></td>" in page
    assert "\\u202eadmin" in page
    assert "end\\u200f" in page
    assert "Steps:<br />\n\xa0\xa0\xa0\xa0run()</p>" in page


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Call `a | *b*` or ``c`d``.", "Call <code>a | *b*</code> or <code>c`d</code>."),
        ("@a`b`#1 \\`c`", "<code>@ab#1</code> \\<code>c</code>"),
        (
            "Run:\n```py\nif a:\n\n\t<b>\n```\n*x*",
            '"language-python">if a:\n\n\t&lt;b&gt;\n</code></pre>\n<p>*x*',
        ),
        ("````mermaid\n```\n````", '"language-text">```\n</code>'),
        ("Left open:\n```\n# x", '"language-text"># x\n</code></pre>\n<p><code>a.py:2'),
    ],
)
def test_backticks_and_fences_are_code(shop, typed, shown):
    shop.call("record", "a.py:2", typed, title="In `a|b`")
    page = rendered(shop)
    assert shown in page
    assert "<td>In <code>a|b</code></td>" in page


def test_it_says_what_the_total_leaves_out(shop):
    shop.write("hidden.py", b"x = 1\0\n")
    shop.write("a.py", function("a") + "\n\n" + function("z"))
    shop.call("read", "a.py::a", "b.py")
    with shop.ledger(agent=True) as agent:
        agent.read("c.py")
    shop.write("b.py", function("b", 2))
    report = written(shop)
    assert "with uncommitted changes to 3 files" in report
    assert "| source that could not be opened: NUL byte | 1 | `hidden.py` |" in report
    assert "| `a.py` | 6-8 |\n| `b.py` | all (some were read, and have changed since) |" in report
    assert re.search(r"\| `lead@example.com` \| 6 \| \S+ \| 3 \|", report)
    by_people = written(shop, readers=Readers(human=True))
    assert "only what was read by a person" in by_people
    assert "3 of 12 lines" in by_people


def test_a_change_lists_what_is_left_and_its_own_findings(shop):
    shop.call("record", "c.py:2", "Not in the change.")
    shop.write("a.py", function("a", 2))
    (shop.root / "b.py").unlink()
    shop.call("read", "a.py", base="HEAD")
    shop.call("record", "b.py", "Still in use.", base="HEAD")
    report = written(shop, base="HEAD")
    assert "1 of 2 units, in 2 files" in report
    assert "**Reviewers:** `lead@example.com` (1 unit)" in report
    assert "| removed | `b.py:1-3` | `b` |" in report
    assert "which was removed" in report
    assert "def b(x):" in report
    assert "Not in the change" not in report


def test_a_large_change_fits_in_a_comment(shop):
    shop.write("a.py", "\n\n".join(function(f"f{number}") for number in range(80)))
    found = ({"path": "a.py", "line": 2, "text": f"{n} " + "word " * 800} for n in range(60))
    shop.put_findings(*found)
    report = written(shop, base="HEAD")
    assert MAX_CHARACTERS / 2 < len(report) < 65_536
    assert "more units" in report
    assert "And 10 more findings" in report
    assert "no room here" in report


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_a_report_in_the_repository_is_no_code_to_read_and_no_unit(shop, format):
    name = f"report.{'md' if format == 'markdown' else format}"
    shop.call("read", ".")
    shop.write(name, shop.call("report", format))
    assert shop.call("status", refresh=True).percent == 100
    assert [each.path for each in shop.call("files", uncounted=True)] == [name]
    assert shop.call("changes", "HEAD") == []
    shop.git("add", name)
    assert {each.path for each in shop.call("changes", "HEAD")} == {name}


def test_a_reports_header_hides_nothing(shop):
    report = shop.call("report", "markdown")
    shop.write("report.md", report + b"more\n")
    shop.write("run.sh", "TN:\nSF:x\nrm -r data\n")
    assert {each.path for each in shop.call("changes", "HEAD")} == {"report.md", "run.sh"}
    assert shop.call("files", "run.sh")[0].counted


def test_the_file_that_the_shell_makes_for_a_report_is_not_in_it(shop):
    with (shop.root / "summary.md").open("w") as file:
        command = [*AUWAI, "report", "--format", "markdown", "--base", "HEAD"]
        subprocess.run(command, cwd=shop.root, stdout=file, check=True)
    assert "Nothing has changed." in (shop.root / "summary.md").read_text()
