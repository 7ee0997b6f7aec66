"""The address, Back, the keyboard and the theme."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import chunk


def test_the_keyboard_goes_down_to_the_source_and_back(audited, visit):
    page = visit()
    for key in ("/", "a", ".", "Escape", "/", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    for key, selector, text in [
        ("n", ".finding:focus", "off by one"),
        ("n", ".current .state", "changed since read"),
        ("n", ".finding:focus", "magic number"),
        ("p", ".current .state", "changed since read"),
        ("Escape", ".trail h2", "src"),
        ("f", ".filters", "2 of 3 findings"),
    ]:
        page.keyboard.press(key)
        expect(page.locator(selector)).to_contain_text(text)
    page.keyboard.press("o")
    expect(page.get_by_label("Filter files")).to_have_value("a.")
    page.get_by_label("Filter files").fill("zzz")
    expect(page.locator(".listing")).to_have_text("No file matches “zzz”.")


@pytest.fixture
def long_file(project):
    """Its chunks have five lines, and those above line 2,000 are read."""
    project.write("a.py", "".join(f"x = {n}\n" for n in range(1, 3001)))
    lines = range(1, 3000, 5)
    project.put_chunks(*(chunk(f"c{n}", start=n, read_count=int(n < 2000)) for n in lines))


def test_the_browser_keeps_its_own_keys_and_n_starts_from_the_screen(long_file, visit):
    page = visit("#path=a.py&line=2503")
    expect(page.locator(".chosen")).to_be_in_viewport()
    page.locator("[data-line='2504'] code").click()
    expect(page).to_have_url(f"{visit.url}#path=a.py&line=2504")
    page.evaluate("addEventListener('keydown', (e) => { window.taken ||= e.defaultPrevented })")
    for key in ("Control+c", "Tab", "PageDown"):
        page.keyboard.press(key)
    expect(page.locator(".chosen")).not_to_be_in_viewport()
    assert page.evaluate("window.taken") is False
    page.wait_for_function("() => history.state.place?.scroll === scrollY")
    page.locator("[data-line='2801']").evaluate("line => line.scrollIntoView()")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".current .symbol")).to_have_text(re.compile("c280[16]"))


def test_back_a_reload_and_only_what_is_left_keep_the_place(project, long_file, visit):
    project.call("record", "a.py:2700", "far down")
    page = visit("#path=a.py&line=2700")
    link = page.locator("a.id")
    link.hover()
    top = link.bounding_box()["y"]
    link.click()
    expect(page.locator(".excerpt")).to_be_visible()
    for act in (page.go_back, lambda: page.keyboard.press("l"), page.reload):
        act()
        expect(page.locator("[data-line='2700']")).to_be_in_viewport()
        assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
    expect(page.locator("[data-line='1']")).to_have_count(0)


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
