"""The address, Back, the keyboard and the theme."""

import pytest
from playwright.sync_api import expect

from tests.support import chunk


def press(page, *steps):
    """Each step is a key, and what then has the focus."""
    for key, selector in steps:
        page.keyboard.press(key)
        expect(page.locator(selector).and_(page.locator(":focus"))).to_be_in_viewport()


def test_the_keyboard_goes_down_to_the_source_and_back(audited, visit):
    page = visit()
    focused = page.locator(":focus")
    page.locator(".tile").first.wait_for()
    for key, text in [
        *(
            ("Tab", text)
            for text in ("Code", "Findings", "anyone", "theme", "open", "stale", "", "src/")
        ),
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


def test_the_keyboard_reaches_lines_findings_and_tiles(audited, visit):
    page = visit("#path=src/a.py&line=1")
    press(page, ("ArrowDown", "#line-2"), ("End", "#line-10"), ("ArrowUp", "#line-9"))
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{visit.url}#path=src/a.py&line=9")
    status = "[aria-label=Status]"
    press(page, ("f", "[type=search]"), ("Tab", status), ("ArrowDown", status))
    expect(page.locator(".finding .text")).to_have_text(["magic number"])
    press(
        page,
        ("Shift+Tab", "[type=search]"),
        ("ArrowDown", "a.id"),
        ("Enter", "h2"),
        ("Escape", ".finding.stale a.id"),
        ("ArrowUp", ".finding:not(.stale) a.id"),
        ("Escape", ".entry"),
        ("Shift+Tab", "[type=search]"),
        ("Shift+Tab", ".tile"),
        ("ArrowRight", ".tile:has-text('b.py')"),
        ("Enter", "h2:text('b.py')"),
    )


def test_the_keyboard_goes_through_a_change(project, visit):
    for name in "abc":
        project.write(f"{name}.py", f"{name} = 1\n")
    project.commit()
    for name in "abc":
        project.write(f"{name}.py", f"{name} = 2\n")
    project.call("index")
    project.call("read", "a.py", base="HEAD")
    page = visit(base="HEAD")
    first, second = (f"#{unit.id} .chunk" for unit in project.call("changes", "HEAD")[1:])
    press(page, ("n", first), ("n", second), ("p", first), ("l", "#left"))
    expect(page.locator(".entry .name")).to_have_text(["b.py", "c.py"])
    press(
        page,
        ("/", "[type=search]"),
        ("ArrowDown", ".entry:has-text('b.py')"),
        ("ArrowDown", ".entry:has-text('c.py')"),
        ("Enter", "h2:text('c.py')"),
        ("Tab", "[type=search]"),
        ("Tab", "#left"),
        ("Tab", ".entry:has-text('c.py')"),
        ("n", second),
        ("ArrowDown", ".line.minus"),
        ("ArrowDown", ".line.plus"),
        ("Escape", ".entry:has-text('c.py')"),
    )


def test_a_link_scrolls_to_a_line_far_down(project, visit):
    project.write("a.py", "x = 1\n" * 5000)
    project.put_chunks(*(chunk(f"c{line}", start=line) for line in range(1, 5000, 5)))
    expect(visit("#path=a.py&line=4321").locator("#line-4321")).to_be_in_viewport()


def test_a_click_on_a_line_makes_an_address_that_leads_back_to_it(audited, visit):
    page = visit("#path=src/a.py")
    page.locator("#line-6").click()
    expect(page).to_have_url(f"{visit.url}#path=src/a.py&line=6")
    page.reload()
    expect(page.locator(".chosen")).to_have_id("line-6")


def test_a_bad_address_says_what_is_wrong(audited, visit):
    page = visit()
    for place, complaint in {
        "path=src/gone.py": "no file or folder “src/gone.py”",
        "path=src/a.py&line=99": "no line “99”",
        "path=src/a.py&line=%22]": 'no line “"]”',
        "path=%E0%A4%A": "no file or folder",
        "finding=abc": "no finding “abc”",
        "unit=abc": "no unit “abc”",
        "view=charts": "no view “charts”",
        "view=findings&severity=hihg": "severity “hihg”",
        "by=nobody": "read by “nobody”",
        "src/a.py": "“src/a.py”, which means nothing",
    }.items():
        page.goto(f"{visit.url}#{place}")
        expect(page.get_by_role("alert")).to_contain_text(complaint)
    page.locator("#code-tab").click()
    expect(page.get_by_role("alert")).to_be_empty()


def test_back_and_reload_keep_the_filter_and_the_place(project, visit):
    project.put_chunks(*(chunk(f"c{n}", f"{'ab'[n % 2]}/file{n:03}.py") for n in range(120)))
    page = visit()
    page.get_by_label("Filter files").fill("a/")
    far = page.locator(".entry", has_text="file100.py")
    far.click()
    expect(page.locator(".trail h2")).to_have_text("file100.py")
    page.go_back()
    expect(page.get_by_label("Filter files")).to_have_value("a/")
    expect(far).to_be_focused()
    expect(far).to_be_in_viewport()
    page.reload()
    expect(page.locator(".entry")).to_have_count(60)


def test_back_returns_to_the_same_place_in_a_long_file(project, visit):
    project.write("a.py", "x = 1\n" * 1000)
    project.put_chunks(chunk("a", end=1000))
    project.call("record", "a.py:700", "far down")
    page = visit("#path=a.py&line=700")
    link = page.locator("a.id")
    link.hover()
    top = link.bounding_box()["y"]
    link.click()
    expect(page.locator(".excerpt")).to_be_visible()
    page.go_back()
    expect(page.locator("#line-700")).to_be_in_viewport()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_the_theme_follows_the_system_and_the_button(audited, visit):
    page = visit()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


# Empty until the page has waited for a frame, as Chromium's can be on a busy machine.
STORAGE_THAT_OPENS_LATE = """
let theme = null;
const atNextFrame = requestAnimationFrame;
window.requestAnimationFrame = (then) => atNextFrame(() => { theme = "dark"; then(); });
Object.defineProperty(window, "localStorage", { value: { getItem: () => theme } });
"""


def test_the_chosen_theme_is_found_in_storage_that_opens_late(audited, visit):
    browser = visit().context.browser
    with browser.new_page() as page:
        page.add_init_script(STORAGE_THAT_OPENS_LATE)
        page.goto(visit.url)
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
