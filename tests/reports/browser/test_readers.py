"""Who read what, and whose reads count."""

import subprocess

import pytest
from playwright.sync_api import expect

from auwai.store import Readers
from tests.sharing.support import bare_remote, function

ALL = [f"{name}@example.com" for name in ("ann", "bo", "cy", "di", "ed")]
ANN, BO = ALL[:2]


@pytest.fixture
def team(project, act_as):
    """All read a.py. Ann read b.py, and Bo its start. Ann read c.py, which then changed."""
    for name in "abc":
        project.write(f"{name}.py", function(name))
    project.call("index")
    for author, targets in zip(ALL, [["b.py", "c.py"], ["b.py:1-1"], [], [], []], strict=True):
        act_as(author)
        with project.ledger(agent=author == BO) as ledger:
            ledger.read("a.py", *targets)
    project.write("c.py", function("c", 2))


def shown(status):
    return f"{int(status.percent * 10) / 10:g}%"


def expect_figures(page, status):
    expect(page.locator(".headline strong")).to_have_text(shown(status))
    for state, chunks in {"read": status.read_chunks, "changed": status.changed_chunks}.items():
        expect(page.locator(f"dl .{state} dd").first).to_contain_text(f"{chunks} chunk")


def test_every_reader_is_named_with_how_much_they_read(team, visit):
    page = visit("#path=a.py")
    assert sorted(page.locator(".reader.whole .who").all_inner_texts()) == ALL
    page.goto(f"{visit.url}#path=b.py")
    expect(page.locator(".reader.short")).to_contain_text(f"{BO} only line 1 agent")
    expect(page.locator(".reader.short")).to_have_css("border-style", "dashed")
    expect(page.locator(".reader.whole .who")).to_have_text(ANN)
    page.goto(f"{visit.url}#path=c.py")
    expect(page.locator(".step.changed .reader.short")).to_contain_text(f"{ANN} an earlier text")


def test_the_filter_by_reader_agrees_with_status_and_lasts(project, team, visit):
    page = visit()
    for author in (ANN, BO):
        page.get_by_label("Read by").press("ArrowDown")
        expect_figures(page, status := project.call("status", readers=Readers(by=[author])))
        expect(page.locator("output")).to_contain_text(f"{shown(status)} by")
    page.locator(".entry", has_text="b.py").click()
    expect(page.locator("#whose")).to_have_text(f"The figures are for {BO} alone.")
    expect(page.locator(".state")).to_have_text("unread, but for some lines")
    page.get_by_label("Read by").select_option("")
    expect(page.locator(".state")).to_have_text("read")
    expect(page.locator("#whose")).to_be_hidden()


@pytest.mark.parametrize(
    ("readers", "words", "verdict"),
    [
        (Readers(at_least=2), "by 2 authors", "too few readers"),
        (Readers(not_by=[ANN], human=True), f"by a person, other than {ANN}", "unread"),
    ],
)
def test_the_readers_of_the_command_are_stated(project, team, visit, readers, words, verdict):
    page = visit(readers=readers)
    expect_figures(page, project.call("status", readers=readers))
    page.locator(".entry", has_text="b.py").click()
    expect(page.locator(".state")).to_have_text(verdict)
    expect(page.locator("#whose")).to_have_text(f"This report counts only what was read {words}.")
    page.get_by_label("Read by").select_option(ALL[-1])
    expect(page.locator("#whose")).to_contain_text(words)


def test_a_reader_who_has_signed_is_verified(team, project, act_as, visit, tmp_path):
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "k"], check=True
    )
    project.write(".auwai/allowed_signers", f"{ANN} {(tmp_path / 'k.pub').read_text()}")
    project.commit()
    bare_remote(project)
    project.git("config", "gpg.format", "ssh")
    project.git("config", "user.signingkey", str(tmp_path / "k"))
    project.call("push")
    readers = visit("#path=b.py").locator(".reader")
    expect(readers.filter(has_text=ANN)).to_have_text(f"{ANN} verified")
    expect(readers.filter(has_text=BO)).to_contain_text("not verified")
