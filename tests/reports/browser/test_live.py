"""The page with its server: a whole review, by keys and by mouse."""

import pytest
from playwright.sync_api import expect

from auwai.store import Readers
from tests.change.support import Branch, function, module
from tests.support import wait_for

ANN, BO = "ann@example.com", "bo@example.com"
LONG = "def long():\n" + "".join(f"    s({n})\n" for n in range(90))


@pytest.fixture
def project(tmp_path, act_as):
    act_as(ANN)
    return Branch(tmp_path / "project")


def accept(page, symbol):
    """With `y`, once the page says that all of it was seen."""
    expect(page.locator(".current .symbol")).to_have_text(symbol)
    expect(page.locator("#moves .primary")).to_have_text("Accepty")
    page.keyboard.press("y")


def left(project):
    return [symbol for _, _, symbol in project.left(readers=Readers(by=[ANN], human=True))]


def test_a_change_is_reviewed_checked_and_pushed_by_keys_alone(project, visit):
    project.start({"m.py": module("a", "b")})
    project.put({"a_test.py": function("t"), "m.py": module("a", "b", a=2), "n.py": LONG})
    project.commit("Add more\n\nBecause of `this`.")
    project.git("init", "--bare", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    with project.ledger(agent=True) as ledger:
        ledger.read("m.py", base="main")
    page = visit.live(base="main")
    assert "token" not in page.url
    expect(page.locator(".entry .name")).to_have_text(["m.py", "n.py", "a_test.py"])
    expect(page.locator(".state")).to_have_text("reviewed by others")
    page.keyboard.press("x")
    expect(page.locator(".line").last).to_have_text("return b_b")
    accept(page, "a")

    # Its end and its start are not all of it.
    expect(page.locator(".current .symbol")).to_have_text("long")
    page.locator(".line").last.evaluate("line => line.scrollIntoView({ block: 'end' })")
    page.keyboard.press("y")
    expect(page.locator("#moves .primary")).to_contain_text("Read on")
    wait_for(lambda: left(project) == ["t", "long"])
    wait_for(lambda: page.keyboard.press("y") or page.locator(".trail h2").inner_text() != "n.py")
    page.keyboard.press("u")
    expect(page.locator(".current .state")).to_have_text("unreviewed")
    accept(page, "long")
    accept(page, "t")
    expect(page.locator(".ending")).to_contain_text("Nothing is left")
    expect(page.locator("#verdict")).to_have_text("Check passes")
    assert left(project) == []

    for key in ("P", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog")).to_contain_text("Sent")
    assert "refs/auwai/" in project.git("ls-remote", "origin")
    for key in ("Escape", "o"):
        page.keyboard.press(key)
    expect(page.locator(".commits .said")).to_have_text("Because of this.")


def test_a_finding_is_written_through_a_save_then_answered_and_settled(project, visit):
    project.start({"m.py": module(*"abcdefgh")}).call("index")
    page = visit.live("path=m.py")
    page.locator("[data-line='42']").click(position={"x": 40, "y": 8})
    for key in "Jc":
        page.keyboard.press(key)
    page.keyboard.type("Half ")
    top = page.locator(".draft").bounding_box()["y"]
    project.replace("m.py", "def a", "import os\n\n\ndef a")
    expect(page.locator(".draft")).to_contain_text("lines 45\u201346")
    assert page.locator(".draft").bounding_box()["y"] == pytest.approx(top, abs=2)
    page.keyboard.type("written")
    page.reload()
    page.get_by_label("Severity").select_option("high")
    page.get_by_role("button", name="Record", exact=True).click()
    card = page.locator(".finding")
    expect(page.locator("[data-line='46'] + .finding .text")).to_have_text("Half written")
    [found] = project.call("findings")
    assert (found.symbol, found.line, found.end_line, found.severity) == ("f", 45, 46, "high")

    for verb, words in (("Reply", "Really?"), ("Edit", "Wholly written")):
        card.get_by_role("button", name=verb).click()
        card.locator("[name=text]").fill(words)
        page.keyboard.press("Control+Enter")
        expect(card.locator(".said", has_text=words)).to_be_visible()
    project.replace("m.py", "check_f", "verify_f")
    card.get_by_role("button", name="It still holds").click()
    expect(card.locator(".chip.stale")).to_have_count(0)
    card.get_by_role("button", name="Move").click()
    page.locator("[data-line='49']").click()
    page.get_by_role("button", name="Move here").click()
    expect(page.locator("[data-line='49'] + .finding")).to_be_visible()

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.press("C")
    expect(page.locator("#said")).to_contain_text("Copied 1 finding")
    prompt = page.evaluate("navigator.clipboard.readText()")
    assert all(part in prompt for part in (found.id, "m.py:49", "Wholly written", "Really?"))
    card.get_by_role("button", name="Resolve").click()
    card.get_by_role("button", name="Dismiss").click()
    expect(card).to_have_count(0)
    assert [each.status for each in project.call("findings", all=True)] == ["dismissed"]


def test_what_changes_is_shown_again_and_only_since_your_own_review(project, visit, act_as):
    project.start({"m.py": module("a")}).write("m.py", module("a", "b", a=2))
    project.review("m.py::b")
    page = visit.live(base="main")
    expect(page.locator("#moves .primary")).to_have_text("Accepty")
    project.replace("m.py", "check_a", "unseen")
    expect(page.locator(".altered")).to_contain_text("unseen")
    page.keyboard.press("y")
    expect(page.locator("#said")).to_contain_text("changed while you were reading")
    assert left(project) == ["a"]
    accept(page, "a")
    wait_for(lambda: not left(project))

    act_as(BO)
    project.replace("m.py", "check_b", "verify_b")
    project.review("m.py::b")
    expect(page.locator(".changed .who")).to_have_count(2)
    expect(page.locator(".plus")).to_have_text(["verify_b(b_b)"])
    page.get_by_role("button", name="Show all of it").click()
    expect(page.locator(".plus")).to_have_count(6)

    page.keyboard.press("c")
    page.keyboard.type("Unsent")
    visit.servers.close()
    expect(page.locator("#troubles")).to_contain_text("The server has stopped")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".draft .problem")).to_contain_text("Nothing was saved")
    expect(page.locator("[name=text]")).to_have_value("Unsent")


def test_like_edits_go_together_and_calls_lead_to_definitions_and_back(project, visit):
    files = {
        f"{name}.py": f"import lib\n\n\ndef {name}():\n    lib.old({name!r})\n" for name in "abc"
    }
    project.start(files | {"lib.py": "def old(x):\n    pass\n\n\ndef new(x):\n    pass\n"})
    for name in "ab":
        project.replace(f"{name}.py", "old", "new")
    project.replace("c.py", "old('c')", "new('more')")
    page = visit.live(base="main")
    page.locator(".plus .call").click()
    expect(page.locator(".chosen")).to_have_text("def new(x):")
    expect(page.locator(".notice")).to_have_text("This file is not part of the change.")
    page.keyboard.press("r")
    expect(page.locator("dialog small")).to_have_text(["a.py:5", "b.py:5", "c.py:5"])
    for key in ("Escape", "b"):
        page.keyboard.press(key)
    page.get_by_role("link", name="2 alike").click()
    expect(page.locator(".file-name")).to_have_text(["a.py", "b.py"])
    main = page.locator("main")
    wait_for(lambda: page.keyboard.press("Y") or "None of these edits" in main.inner_text())
    wait_for(lambda: left(project) == ["c"])


def test_a_tree_is_read_on_a_phone_from_its_treemap(project, visit):
    project.start({"m.py": module("a", "b"), "n.py": LONG}).call("index")
    project.call("read", "n.py")
    project.replace("n.py", "s(40)", "s(-40)")
    visit.page.set_viewport_size({"width": 360, "height": 700})
    page = visit.live()
    page.locator(".tile", has_text="m.py").click()
    expect(page.locator(".current .symbol")).to_have_text("a")
    page.get_by_role("button", name="Next", exact=True).click()
    for symbol in ("b", "long"):
        expect(page.locator(".current .symbol")).to_have_text(symbol)
        expect(page.locator("#moves .primary")).to_have_text("Accepty")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator("#moves .primary").click()
    expect(page.locator(".current .symbol")).to_have_text("a")
    wait_for(lambda: project.read_symbols() == {"b", "long"})


def test_a_removal_leads_to_what_still_calls_it(project, visit):
    kept = "def kept():\n    return 1\n"
    project.start(
        {"a.py": "import lib\n\n\ndef a():\n    lib.b(1)\n", "lib.py": f"{kept}\n\n{function('b')}"}
    )
    project.write("lib.py", kept)
    page = visit.live(base="main")
    page.get_by_role("button", name="1 caller outside").click()
    page.locator("dialog a").click()
    expect(page.locator(".chosen")).to_have_text("lib.b(1)")
