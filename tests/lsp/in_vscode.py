"""The built extension, in code-server. Too slow for `scripts/test`: run `scripts/test-vscode`."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.lsp.support import AUWAI, LONG, POOL, ROOT, read_symbols, repository
from tests.support import wait_for

SETTINGS = {
    "auwai.path": AUWAI,
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "comments.openView": "never",
    "telemetry.telemetryLevel": "off",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
OPTIONS = (
    "--auth=none --bind-addr=127.0.0.1:0 --disable-proxy --disable-telemetry "
    "--disable-update-check --disable-workspace-trust"
)
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("EXTENSIONS_GALLERY", "{}")  # none
    # It runs the first `node` on the path, and needs the one that was installed beside it.
    monkeypatch.setenv("PATH", os.path.dirname(shutil.which("code-server")), prepend=os.pathsep)
    (tmp_path / "Machine").mkdir()
    (tmp_path / "User").mkdir()
    for scope in ("Machine", "User"):
        (tmp_path / scope / "settings.json").write_text(json.dumps(SETTINGS))
    command = ["code-server", "--user-data-dir", tmp_path, *OPTIONS.split()]
    command += ["--extensions-dir", tmp_path / "extensions"]
    subprocess.run([*command, "--install-extension", ROOT / "dist/auwai.vsix"], check=True)
    log = tmp_path / "log"
    with log.open("w") as printed, psutil.Popen(command, stdout=printed) as server:
        try:
            yield wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), 60)[0]
        finally:
            for process in (*server.children(recursive=True), server):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@pytest.fixture
def page(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            chromium_sandbox=os.geteuid() != 0,
            args=[ONLY_LOOPBACK],
        )
        expect.set_options(timeout=20_000)
        yield (page := browser.new_page(viewport={"width": 1200, "height": 700}))
        picture(page, "last")


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def test_reading_and_then_reviewing(project, address, page):
    more = "".join(f"\n\ndef {name}(pool):\n    return pool.{name}\n" for name in ("size", "limit"))
    repository(project, pool=POOL + more, queue=LONG)
    project.git("config", "user.email", "bob@example.invalid")
    project.call("read", "pool.py::size", "pool.py::limit")
    project.git("config", "user.email", "ada@example.invalid")
    page.goto(f"{address}/?folder={project.root}")
    status, keys = page.locator('[id="auwai.auwai.auwai.coverage"]'), page.keyboard
    lenses, told = page.locator(".codelens-decoration"), page.locator(".notifications-toasts")
    expect(status).to_contain_text("% read", timeout=60_000)
    before = status.inner_text()

    def bars():
        script = "all => all.map(each => getComputedStyle(each).backgroundImage)"
        drawn = page.locator(".glyph-margin-widgets > *").evaluate_all(script)
        return {each for each in drawn if "svg" in each}

    status.click()
    expect(lenses.first).to_contain_text("Not read")
    lenses.first.get_by_text("Mark as read").click()
    expect(lenses.first).to_contain_text("Read by you")
    expect(status).not_to_have_text(before)
    project.write("pool.py", POOL + more.replace("pool.limit", "pool.limit + 1"))
    expect(lenses.filter(has_text="Changed since it was read")).to_be_visible()
    wait_for(lambda: len(bars()) == 4)

    page.get_by_text("check", exact=False).first.click()
    keys.press("Control+Alt+f")
    expect(page.locator(".review-widget .monaco-editor.focused")).to_be_visible()
    keys.insert_text("The check is ignored\nIts result is dropped.")
    picture(page, "box")
    page.locator(".review-widget").get_by_role("button", name="Record").click()
    page.get_by_role("option", name="high").wait_for()
    keys.press("Escape")
    expect(page.locator(".review-comment")).to_contain_text("Its result is dropped.")
    page.locator(".review-comment").get_by_role("button", name="Record").click()
    page.get_by_role("option", name="high").click()
    expect(page.locator(".review-widget")).to_have_count(0)
    [found] = project.call("findings")
    assert (found.title, found.line, found.severity) == ("The check is ignored", 8, "high")
    page.get_by_role("button", name="Findings Section").click()
    listed = page.get_by_role("treeitem").filter(has_text="The check is ignored")
    listed.click()
    page.get_by_text("check", exact=True).first.hover()
    expect(page.locator(".monaco-hover", has_text="Its result is dropped.")).to_be_visible()
    picture(page, "reading")
    listed.hover()
    listed.get_by_role("button", name="Resolve Finding").click()
    page.get_by_role("option", name="dismissed").click()
    expect(page.locator(".quick-input-title")).to_contain_text("Why?")
    keys.press("Enter")
    expect(listed).to_have_count(0)

    page.get_by_role("treeitem", name="queue.py").click()
    page.get_by_text("a1", exact=False).first.click()
    keys.press("Control+Alt+m")
    expect(told).to_contain_text("has not been on the screen")
    keys.press("Control+End")
    expect(page.get_by_text("a39")).to_be_visible()
    keys.press("ArrowUp")
    keys.press("Control+Alt+m")
    wait_for(lambda: read_symbols(project) == {"take", "size", "long"})

    project.write(".git/info/exclude", ".vscode\n")
    project.write(".vscode/settings.json", '{"auwai.base": "main"}')
    expect(status).to_contain_text("0.0% reviewed")
    status.click()
    expect(lenses.first).to_contain_text("Modified limit: not reviewed")
    picture(page, "reviewing")
    lenses.first.get_by_text("Mark as reviewed").click()
    expect(status).to_contain_text("100.0% reviewed")
