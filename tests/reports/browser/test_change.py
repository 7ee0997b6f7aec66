"""The HTML report of a change."""

import pytest
from playwright.sync_api import expect

from auwai.store import Readers

PAY = "import os\n\n\ndef pay(total):\n    fee = total // 100\n    total += fee\n    return total\n"
GUARD = "def guard(user):\n    assert user.is_admin\n"
ANN, BO = "ann@example.com", "bo@example.com"


@pytest.fixture
def branch(project, act_as):
    """The id of one unit of each kind."""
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
    return {unit.kind: unit.id for unit in project.call("changes", "HEAD")}


def test_every_unit_is_shown_with_its_diff_and_real_line_numbers(branch, visit):
    page = visit(base="HEAD")
    assert sorted(branch) == ["added", "file", "layout", "modified", "moved", "removed"]
    lines = {
        "removed": GUARD.splitlines(),
        "layout": ["return [1,2]"],
        "modified": ["fee = total // 100"],
    }
    for kind, id in branch.items():
        page.goto(f"{visit.url}#unit={id}")
        expect(page.locator(".current .kind")).to_have_text(kind)
        expect(page.locator(".minus")).to_have_text(lines.get(kind, []))
    page.goto(f"{visit.url}#path=pay.py")
    expect(page.locator("mark")).to_have_text(["100", "50"])
    page.locator(".minus").click()
    expect(page).to_have_url(f"{visit.url}#path=pay.py&old=5&unit={branch['modified']}")
    page.reload()
    expect(page.locator(".chosen")).to_have_text("fee = total // 100")
    page.keyboard.press("s")
    expect(page.locator(".pair:has(.minus) .plus")).to_have_text("fee = total // 50")


def test_what_is_left_is_the_edit_since_a_reviewers_review(project, branch, visit, act_as):
    project.call("read", ".", base="HEAD")
    page = visit("#left=1", base="HEAD")
    expect(page.locator(".headline strong")).to_have_text("100%")
    expect(page.locator(".listing")).to_have_text("Nothing is left to review.")
    project.write("pay.py", PAY.replace("100", "50").replace("+=", "-="))
    page = visit(base="HEAD")
    percent = project.call("status", base="HEAD").percent
    expect(page.locator(".headline strong")).to_have_text(f"{int(percent * 10) / 10:g}%")
    page.keyboard.press("n")
    expect(page.locator(".changed .plus")).to_have_count(2)
    page.get_by_label("Only what is left").check()
    expect(page.locator(".plus")).to_have_text(["total -= fee"])
    act_as(BO)
    project.call("read", "pay.py", base="HEAD")
    page = visit(f"#path=pay.py&left=1&by={ANN}", base="HEAD")
    expect(page.locator(".state")).to_have_text("edited since review")
    expect(page.locator(".plus")).to_have_text(["total -= fee"])
    expect(page.locator(".reader.short")).to_contain_text(f"{ANN} an earlier text")


def test_findings_stand_beside_their_lines(project, branch, visit):
    project.call("record", branch["removed"], "still needed", base="HEAD")
    project.call("record", "pay.py:6", "twice the fee", also=["new.md:1"])
    project.call("record", "pay.py:1", "not of this change")
    project.write("pay.py", PAY.replace("100", "25"))
    page = visit("#view=findings", base="HEAD")
    expect(page.locator(".finding")).to_have_count(2)
    page.locator(".finding", has_text="still needed").locator("a.place").click()
    expect(page.locator(".step:has(.removed) .text")).to_have_text("still needed")
    for path, line in {"pay.py": 6, "new.md": 1}.items():
        page.locator(".entry", has_text=path).click()
        expect(page.locator(f"[data-line='{line}'] + .finding .text")).to_have_text("twice the fee")


def test_moved_code_is_found_from_both_ends(project, visit):
    project.write("a.py", f"{PAY}\n\n{GUARD}")
    project.write("b.py", "b = 1\n")
    project.commit()
    project.write("a.py", PAY)
    project.write("b.py", f"b = 1\n\n\n{GUARD}")
    page = visit("#path=a.py", base="HEAD")
    page.get_by_role("link", name="moved to b.py:4").click()
    expect(page.locator(".current .line")).to_have_text(GUARD.splitlines())
    page.get_by_role("link", name="moved from a.py:10").click()
    expect(page.locator(".trace .symbol")).to_have_text("guard")
    expect(page.get_by_role("alert")).to_be_empty()


def test_reviews_count_by_reader(project, branch, visit, act_as):
    project.call("read", "pay.py", "guard.py", base="HEAD")
    act_as(BO)
    project.call("read", "pay.py", base="HEAD")
    page = visit(base="HEAD", readers=Readers(at_least=2))
    expect(page.locator("#whose")).to_contain_text("reviewed by 2 authors")
    expect(page.locator(".verdict")).to_have_text("5 units left to review")
    page.locator(".entry", has_text="guard.py").click()
    expect(page.locator(".state")).to_have_text("too few reviewers")
    page.locator(".entry", has_text="pay.py").click()
    expect(page.locator(".reader.whole")).to_have_count(2)
    page.get_by_label("Reviewed by").select_option(ANN)
    expect(page.locator("#progress")).to_have_text("4 left")


def test_an_empty_change_has_a_page(project, visit):
    project.write("a.py", "a = 1\n")
    project.commit()
    project.call("index")
    page = visit(base="HEAD")
    expect(page.locator(".headline strong")).to_have_text("100%")
    expect(page.locator(".listing")).to_have_text("Nothing has changed.")
