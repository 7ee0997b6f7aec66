"""The HTML report of a change."""

import pytest
from playwright.sync_api import expect

from auwai.store import Readers

PAY = "import os\n\n\ndef pay(total):\n    fee = total // 100\n    total += fee\n    return total\n"
GUARD = "def guard(user):\n    assert user.is_admin\n"
ANN, BO = "ann@example.com", "bo@example.com"


@pytest.fixture
def branch(project, act_as):
    """The selector of one unit of each kind."""
    project.write("pay.py", PAY)
    project.write("guard.py", GUARD)
    project.write("old.py", "def kept():\n    return 'as it was'\n")
    project.write("wide.py", "def wide():\n    return [1,2]\n")
    project.commit()
    project.write("pay.py", PAY.replace("100", "50"))
    (project.root / "guard.py").unlink()
    project.git("mv", "old.py", "renamed.py")
    project.write("wide.py", "def wide():\n    return [1, 2]\n")
    project.write("new.md", "# Notes\n")
    project.write("logo.png", b"\x89PNG\0")
    project.call("index")
    act_as(ANN)
    return {unit.kind: f"#{unit.id}" for unit in project.call("changes", "HEAD")}


def test_every_unit_is_shown_with_its_diff_and_real_line_numbers(branch, visit):
    page = visit(base="HEAD")
    assert sorted(branch) == ["added", "file", "layout", "modified", "moved", "removed"]
    for kind, unit in branch.items():
        expect(page.locator(f"{unit} .kind")).to_have_text(kind)
    expect(page.locator(f"{branch['removed']} .minus")).to_have_text(GUARD.splitlines())
    expect(page.locator(f"{branch['modified']} mark")).to_have_text(["100", "50"])
    page.locator(f"{branch['layout']} summary").press("Enter")
    expect(page.locator(f"{branch['layout']} .plus")).to_have_text("return [1, 2]")
    page.locator(f"{branch['modified']} .minus").click()
    expect(page).to_have_url(f"{visit.url}#unit={branch['modified'][1:]}&old=5")
    page.reload()
    expect(page.locator(".chosen")).to_have_text("fee = total // 100")


def test_what_is_left_is_the_edit_since_the_review(project, branch, visit):
    project.call("read", ".", base="HEAD")
    page = visit("#left=1", base="HEAD")
    expect(page.locator(".headline strong")).to_have_text("100%")
    expect(page.locator(".units")).to_have_text("Nothing here is left to review.")
    project.write("pay.py", PAY.replace("100", "50").replace("+=", "-="))
    page = visit(base="HEAD")
    percent = project.call("status", base="HEAD").percent
    expect(page.locator(".headline strong")).to_have_text(f"{int(percent * 10) / 10:g}%")
    expect(page.locator(".verdict")).to_have_text("1 unit left to review")
    expect(page.locator(".unit.changed .line.plus")).to_have_count(2)
    page.get_by_label("Only what is left").check()
    expect(page.locator(".line.plus")).to_have_text(["total -= fee"])
    expect(page.locator(".reader.short")).to_contain_text(f"{ANN} an earlier text")


def test_findings_stand_on_their_units(project, branch, visit):
    project.call("record", branch["removed"][1:], "still needed", base="HEAD")
    project.call("record", "pay.py:5", "twice the fee")
    project.call("record", "pay.py:1", "not of this change")
    page = visit("#view=findings", base="HEAD")
    expect(page.locator(".finding")).to_have_count(2)
    page.locator(".finding", has_text="still needed").locator("a.place").click()
    expect(page.locator(f"{branch['removed']} .finding .text")).to_have_text("still needed")
    page.locator(".entry", has_text="pay.py").click()
    expect(page.locator(".line.plus + .finding .text")).to_have_text("twice the fee")


def test_reviews_count_by_reader(project, branch, visit, act_as):
    project.call("read", "pay.py", "guard.py", base="HEAD")
    act_as(BO)
    project.call("read", "pay.py", base="HEAD")
    page = visit(base="HEAD", readers=Readers(at_least=2))
    expect(page.locator("#whose")).to_contain_text("reviewed by 2 authors")
    expect(page.locator(".verdict")).to_have_text("5 units left to review")
    expect(page.locator(f"{branch['removed']} .chunk b")).to_have_text("too few reviewers")
    expect(page.locator(f"{branch['modified']} .reader.whole")).to_have_count(2)
    page.get_by_label("Reviewed by").select_option(ANN)
    expect(page.locator(".verdict")).to_have_text("4 units left to review")


def test_an_empty_change_has_a_page(project, visit):
    project.write("a.py", "a = 1\n")
    project.commit()
    project.call("index")
    page = visit(base="HEAD")
    expect(page.locator(".headline strong")).to_have_text("100%")
    expect(page.locator(".units")).to_have_text("Nothing has changed.")
