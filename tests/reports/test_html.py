"""The page, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.synthetic import write_findings, write_index
from tests.indexer.notebooks import code, notebook
from tests.support import chunk

CODE = "def one():\n    return 1\n\n\ndef two():\n    return 2\n\n\ndef three():\n    return 3\n"
MARKUP = '</script><!--<img src=x onerror="document.title=1"><b id="made-up">$data &amp;'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=os.geteuid() != 0,
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))},
        )


@pytest.fixture
def visit(browser, project, tmp_path):
    """Opens the project's report. An error, a breach of policy or a request fails the test."""
    file, faults = tmp_path / "report.html", []
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(file.as_uri()) or faults.append(sent.url))

    def opened(place=""):
        file.write_bytes(project.call("report", "html"))
        page.goto(file.as_uri() + place)
        return page

    opened.faults = faults
    yield opened
    page.close()
    assert faults == []


@pytest.fixture
def audited(project):
    project.write("src/a.py", CODE)
    project.write("b.py", "b = 1\n")
    project.call("index")
    project.call("read", "src/a.py::one", "src/a.py::two", session="first pass")
    project.call("read", "src/a.py:9-9")
    project.call("record", "src/a.py:2", "off by one", severity="high", tags=["bug"])
    project.call("record", "src/a.py:6", "magic number", severity="low")
    project.call("resolve", project.call("record", "b.py", "unused").id, "fixed")
    project.write("src/a.py", CODE.replace("return 2", "return 22"))


def test_tiles_have_the_area_of_their_tokens_and_the_colours_of_their_state(project, visit):
    sizes = {"a": 500, "b": 250, "c": 150, "d": 100}
    others = [chunk(name, name, tokens=tokens) for name, tokens in sizes.items() if name != "a"]
    rest = [chunk("a1", "a", tokens=300, read_count=1), *others, chunk("v", "v", scope="vendor")]
    project.put_chunks(chunk("a2", "a", tokens=200, read_count=1), *rest)
    project.sync()
    project.put_chunks(chunk("a2", "a", tokens=200, hash="new"), *rest)
    page = visit()
    expect(page.locator(".headline strong")).to_have_text("30%")
    expect(page.locator(".tile .name")).to_have_text(list(sizes))
    whole, tiles = page.locator(".treemap").bounding_box(), page.locator(".tile").all()
    boxes = [tile.bounding_box() for tile in tiles]
    shares = [box["width"] * box["height"] / whole["width"] / whole["height"] for box in boxes]
    assert shares == pytest.approx([tokens / 1000 for tokens in sizes.values()], abs=0.01)
    expect(tiles[0]).to_have_css("--read-to", "60%")
    expect(tiles[0]).to_have_css("--changed-to", "100%")
    for name, tile in zip(sizes, tiles, strict=True):
        tile.click()  # fails if another tile covers it
        expect(page.locator(".trail h2")).to_have_text(name)
        page.go_back()


def test_the_margin_shows_reads_and_findings(audited, visit):
    page = visit("#path=src/a.py")
    states = {1: "read", 2: "read flagged", 3: "outside", 6: "changed", 9: "partly", 10: "unread"}
    for line, state in states.items():
        expect(page.locator(f"#line-{line}")).to_have_class(f"line {state}")
    expect(page.locator(".chunk.read")).to_contain_text("first pass")
    expect(page.locator("#line-2 + .finding")).to_contain_text("off by one")
    expect(page.locator("#line-5 + .finding.stale")).to_contain_text("was at src/a.py:6")


def test_the_keyboard_goes_down_to_the_source_and_back(audited, visit):
    page = visit()
    focused = page.locator(":focus")
    page.locator(".tile").first.wait_for()
    for key, text in [
        *(("Tab", text) for text in ("Code", "Findings", "anyone", "theme", "open", "stale", "", "src/")),
        ("/", ""),
        ("ArrowDown", "src/"),
        ("ArrowDown", "b.py"),
        ("ArrowUp", "src/"),
        ("Enter", "a.py"),
    ]:
        page.keyboard.press(key)
        expect(focused).to_contain_text(text)
    page.keyboard.press("Enter")
    page.locator(".source").wait_for()
    for key, text in [
        ("n", "off by one"),
        ("n", "changed since read"),
        ("n", "magic number"),
        ("p", "changed since read"),
        ("Escape", "a.py"),
        ("Escape", "src/"),
    ]:
        page.keyboard.press(key)
        expect(focused).to_contain_text(text)


def test_findings_are_filtered_and_lead_to_their_line(audited, visit):
    page = visit("#view=findings")
    listed = page.locator(".finding .text")
    expect(listed).to_have_text(["off by one", "magic number"])
    for label, value, texts in [
        ("Status", "stale", ["magic number"]),
        ("Status", "all", ["off by one", "magic number", "unused"]),
        ("Severity", "low", ["magic number"]),
        ("Severity", "", ["off by one", "magic number", "unused"]),
        ("Tag", "bug", ["off by one"]),
        ("Tag", "", ["off by one", "magic number", "unused"]),
    ]:
        page.get_by_label(label).select_option(value)
        expect(listed).to_have_text(texts)
    page.get_by_label("Filter findings").fill("ONE a.py")
    page.get_by_role("link", name="src/a.py:2").click()
    expect(page.locator("#line-2")).to_be_focused()
    page.go_back()
    expect(listed).to_have_text(["off by one"])


def test_a_link_scrolls_to_a_line_far_down(project, visit):
    project.write("a.py", "x = 1\n" * 5000)
    project.put_chunks(*(chunk(f"c{line}", start=line) for line in range(1, 5000, 5)))
    expect(visit("#path=a.py&line=4321").locator("#line-4321")).to_be_in_viewport()


def test_the_history_can_be_stepped_through(project, visit):
    project.put_chunks(chunk("a"), chunk("b"), chunk("c"))
    project.run("read", "a")
    project.run("read", "b")
    page = visit()
    expect(page.locator("output")).to_contain_text("66.6% by")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator("output")).to_contain_text("33.3% by")


def test_the_theme_follows_the_system_and_the_button(audited, visit):
    page = visit()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_markup_stays_text(project, visit):
    path = f"__proto__/{MARKUP}"
    project.write(path, f"{MARKUP}\nif admin \u202e\n")
    project.put_chunks(chunk("a", path, end=2, symbol=MARKUP, label=MARKUP))
    project.call("read", "a", session=MARKUP)
    project.call("record", "a", MARKUP, purpose=MARKUP, tags=[MARKUP], severity=MARKUP)
    page = visit()
    planted = page.locator("img, #made-up")
    expect(page.locator(".tile.split")).to_contain_text("onerror")
    expect(planted).to_have_count(0)
    page.locator("#findings-tab").click()
    expect(page.locator(".finding .text").first).to_have_text(MARKUP)
    expect(planted).to_have_count(0)
    page.locator("a.place").click()
    shown = [MARKUP, "if admin \u2039U+202E\u203a"]
    expect(page.locator(".line")).to_have_text(shown)
    for part in (".chunk code", ".chunk i", ".chunk .who", ".chip", ".tag"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(planted).to_have_count(0)


def test_the_policy_refuses_strings_as_markup(audited, visit):
    with pytest.raises(Error, match="TrustedHTML"):
        visit().evaluate("document.body.innerHTML = '<b>'")
    visit.faults.clear()


def test_another_producers_odd_chunks_are_all_shown(project, visit):
    project.write("a.py", "x\n" * 3)
    project.put_chunks(
        chunk("outer", end=2**53, tokens=0, read_count=1),
        chunk("inner", start=2, end=2, tokens=0),
        chunk("unknown", tokens=0) | {"start_line": 0, "end_line": 0},
        chunk("gone", "gone.py", start=2**52, tokens=0),
    )
    project.put_findings({"chunk_id": "none", "hash": "old", "text": "nowhere"})
    page = visit()
    expect(page.locator(".headline strong")).to_have_text("25%")
    page.get_by_role("link", name="a.py").click()
    expect(page.locator(".line")).to_have_class(["line read", "line unread", "line read"])
    expect(page.locator("li.chunk")).to_contain_text("lines unknown")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="gone.py").click()
    expect(page.locator("main")).to_contain_text("not at hand")
    expect(page.locator(".chunk code")).to_have_text("gone")
    page.locator("#findings-tab").click()
    expect(page.locator(".finding")).to_contain_text("No known file")


def test_an_empty_ledger_has_a_page(project, visit):
    project.call("index")
    expect(visit().locator("main")).to_contain_text("Nothing is indexed")


def test_100_000_chunks_make_a_page_of_few_elements(project, visit):
    index = project.folder / "chunks.jsonl"
    write_index(index, 100_000)
    write_findings(project.folder / "findings.jsonl", index, 200)
    page = visit()
    page.locator(".tile").first.wait_for()
    expect(page.locator(".headline")).to_contain_text(f"{project.call('status').tokens:,} tokens")
    page.get_by_label("Filter files").fill(".")
    expect(page.locator(".entry")).to_have_count(200)
    assert page.locator("*").count() < 5000
    page.locator("#findings-tab").click()
    page.get_by_role("button", name="Show more (300 left)").click()
    expect(page.locator(".finding")).to_have_count(400)


def test_a_notebook_is_listed_as_its_cells(project, visit):
    project.write("a.ipynb", notebook(code("a = 1\nb = 2", output="x" * 600_000), code("c = 3")))
    project.call("index")
    project.call("read", project.call("chunks")[0].id)
    page = visit("#path=a.ipynb")
    expect(page.locator(".line.read")).to_have_text(["[code cell]", "a = 1", "b = 2"])
    expect(page.locator(".line:not(.read)")).to_have_text(["[code cell]", "c = 3"])
    expect(page.locator(".notice")).to_contain_text("outputs")


def test_a_file_that_is_not_utf8_says_so(project, visit):
    project.write("a.py", "a = 'café'\n".encode("latin-1"))
    project.call("index")
    expect(visit("#path=a.py").locator(".notice")).to_contain_text("not UTF-8")
