"""One browser tab for all these tests. It closes after them, since its event loop would stand in
the way of any other."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.support import serving

WIDE = {"width": 1280, "height": 800}
CODE = "def one():\n    return 1\n\n\ndef two():\n    return 2\n\n\ndef three():\n    return 3\n"


@pytest.fixture(scope="package")
def tab(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=os.geteuid() != 0,
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))},
        )
        expect.set_options(timeout=20_000)
        yield browser.new_page(viewport=WIDE)


class Visit:
    """Writes the project's report or starts its server, and opens that at a place."""

    def __init__(self, page, project, folder):
        self.page, self.project, self.folder = page, project, folder
        self.url, self.faults, self.reports = "", [], 0
        self.servers = ExitStack()

    def __call__(self, place="", **options):
        self.reports += 1
        file = self.folder / f"report-{self.reports}.html"
        file.write_bytes(self.project.call("report", "html", **options))
        self.url = file.as_uri()
        self.page.goto(self.url + place)
        return self.page

    def live(self, place="", base=None):
        server = self.servers.enter_context(serving(self.project, base))
        self.url = server.url.partition("#")[0]
        self.page.goto(f"{server.url}&{place}".rstrip("&"))
        self.page.locator("#progress .bar").wait_for(state="attached")
        return self.page


@pytest.fixture
def visit(tab, project, tmp_path):
    """An error, a breach of policy or a request fails the test."""
    visit = Visit(tab, project, tmp_path)
    listeners = {
        "pageerror": lambda error: visit.faults.append(error),
        "console": lambda said: "Failed to load" in said.text or visit.faults.append(said.text),
        "request": lambda sent: sent.url.startswith(visit.url) or visit.faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    if visit.url:
        tab.evaluate("localStorage.clear(), sessionStorage.clear()")
        tab.goto("about:blank")
    visit.servers.close()
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.set_viewport_size(WIDE)
    tab.emulate_media(color_scheme="light")
    assert visit.faults == []


@pytest.fixture
def act_as(monkeypatch):
    return lambda author: monkeypatch.setenv("AUWAI_AUTHOR", author)


@pytest.fixture
def audited(project):
    project.write("src/a.py", CODE)
    project.write("b.py", "b = 1\n")
    project.call("index")
    project.call("read", "src/a.py::one", "src/a.py::two", session="first pass")
    project.call("read", "src/a.py:9-9")
    project.call("record", "src/a.py:2", "off by one", severity="high", tags=["bug"])
    project.call("record", "src/a.py:6", "magic number", severity="low")
    project.call("resolve", project.call("record", "b.py", "unused").id, "dismissed")
    project.write("src/a.py", CODE.replace("return 2", "return 22"))
