"""`auwai serve`, in a real Chromium that is already running."""

import json
import os
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from playwright.sync_api import Page, sync_playwright

from auwai import store
from benchmarks.changes import commit, git
from benchmarks.ratios import EDITED, Row, auwai, write_modules
from benchmarks.timing import AUWAI, expect

_PERSON = {"AUWAI_AUTHOR": "ann@example.com", "AUWAI_AGENT": "0"}
LINUX_FILES = ["kernel/fork.c", "fs/namei.c", "mm/mmap.c", "net/socket.c", "lib/sort.c"]
_READY = "#moves .primary:enabled:not(.waiting)"
# From a key or a click to the frame in which `selector` matches, in the page's own time.
_TIMED = """async ([selector, act]) => {
    const start = performance.now();
    const press = new KeyboardEvent("keydown", { ...act, bubbles: true });
    if (act.key) document.body.dispatchEvent(press);
    if (act.go) location.hash = act.go;
    if (act.filter) {
        const box = Object.assign(document.querySelector("[type=search]"), { value: act.filter });
        box.dispatchEvent(new Event("input"));
    }
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    await new Promise((resolve) => setTimeout(resolve));
    return (performance.now() - start) / 1000;
}"""


@contextmanager
def _browser() -> Iterator[Page]:
    with patch.dict(os.environ, _PERSON), sync_playwright() as playwright:
        program, is_root = shutil.which("chromium"), os.geteuid() == 0
        browser = playwright.chromium.launch(executable_path=program, chromium_sandbox=not is_root)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def _served(page: Page, root: Path, first: str, *options: str) -> Iterator[float]:
    """Gives the seconds from starting the command until the selector `first` is on the screen."""
    start = time.perf_counter()
    command = [AUWAI, "serve", "--no-open", "--port", "0", "--json", *options]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as process:
        try:
            page.goto(json.loads(process.stdout.readline())["url"])
            page.wait_for_function("selector => document.querySelector(selector)", arg=first)
            yield time.perf_counter() - start
        finally:
            page.goto("about:blank")
            process.send_signal(signal.SIGINT)


def _accept(page: Page) -> float:
    """The seconds until the server has answered."""
    while not page.locator(_READY).count():
        page.locator("#moves .primary").click()
        page.wait_for_timeout(250)
    with page.expect_response("**/api/accept") as answer:
        page.keyboard.press("y")
    expect(answer.value.ok, True)
    answer.value.finished()
    return answer.value.request.timing["responseEnd"] / 1000


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _median(times: list[float]) -> float:
    return round(statistics.median(times), 3)


def measure(folder: Path, linux: Path | None, quick: bool) -> Iterator[Row]:
    """The tree is that of Linux, if its tarball is given."""
    yield from change(folder / "repository", quick)
    root, paths = folder / "repository", ["src/package_0/module_3.py"]
    if linux:
        subprocess.run(["tar", "-xf", linux, "-C", folder], check=True)
        root, paths = next(folder.glob("linux*")), LINUX_FILES
        (root / ".gitignore").unlink()  # Debian's copy ignores everything at its top level
        git(root, "init", "-q")
        auwai(root, "index")
    yield {"subject": root.name, "seconds": tree(root, paths)}


def change(root: Path, quick: bool) -> Iterator[Row]:
    files, runs = 4 if quick else 800, 1 if quick else 5
    write_modules(root, files, edited=())
    commit(root)
    git(root, "branch", "base")
    write_modules(root, files, EDITED)
    git(root, "commit", "-qam", "next")
    auwai(root, "changes --base base")
    subject, listed, shown = f"{files:,} edited files", [], []
    with _browser() as page:
        for _ in range(runs):
            listed.append(auwai(root, "changes --base base").seconds)
            with _served(page, root, ".line.plus", "--base", "base") as seconds:
                shown.append(seconds)
        times = {"first diff": _median(shown), "changes": _median(listed)}
        more = round(times["first diff"] - times["changes"], 3)
        yield {"subject": subject, "seconds": times, "more": more, "target": 1}

        accepted, read = [], []
        with store.Ledger(root) as ledger, _served(page, root, _READY, "--base", "base"):
            ids = [unit.id for unit in ledger.changes("base")]
            for id in ids[-runs:]:
                for times_of, once in (
                    (accepted, partial(_accept, page)),
                    (read, partial(_seconds, partial(ledger.read, id, base="base"))),
                ):
                    times_of.append(once())
                    with page.expect_response("**/api/verdict"):  # the last that a mark sets off
                        pass
            expect(ledger.status(base="base").reviewed_units, 2 * runs)
    times = {"accept": _median(accepted), "read in the library": _median(read)}
    ratio = round(times["accept"] / times["read in the library"], 2)
    yield {"subject": subject, "seconds": times, "times": ratio, "target": 2}


def tree(root: Path, paths: list[str]) -> Row:
    """Of an indexed tree. Each of the `paths` is opened, read a little and searched for."""
    found: dict[str, list[float]] = {}

    def timed(name: str, selector: str, **act: str) -> None:
        found.setdefault(name, []).append(page.evaluate(_TIMED, [selector, act]))

    with _browser() as page, _served(page, root, ".tile") as seconds:
        found["the treemap, from the start"] = [seconds]
        for path in paths:
            folder, _, name = path.rpartition("/")
            timed("open a folder", f".tile[href^='#path={folder}/']", go=f"path={folder}/")
            timed("open a file", f"section[data-key^='{path} ']", go=f"path={path}")
            page.wait_for_selector(".line .k")
            timed("next", ".current", key="n")
            found.setdefault("accept, until it is saved", []).append(_accept(page))
            timed("filter the files", f".entry[data-name='{path}'] small", filter=name)
            page.get_by_label("Filter files").fill("")
            page.keyboard.press("Escape")
    return {name: _median(times) for name, times in found.items()}
