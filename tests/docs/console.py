"""Running the `console` blocks of a page, as a reader who follows it would."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
FINDING_ID = re.compile(r"\b[0-9a-f]{12}\b")
# What differs on every run, and is never typed again: a time, a whole commit id.
PASSING = re.compile(r"\b\d{4}-\d\d-\d\d( \d\d:\d\d)?\b|\b[0-9a-f]{40}\b")
EXAMPLE_HOME = "/home/you"
NOT_A_READERS = re.compile(r"GIT_\w+_EMAIL|GITHUB_|CI_|BITBUCKET_")


@dataclass(frozen=True)
class Step:
    command: str
    output: str


def steps(page):
    found = []
    for _, block in re.findall(
        r"^(`{3,})console\n(.*?)^\1$", (DOCS / page).read_text(), re.S | re.M
    ):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, output = re.fullmatch(
                r"(.*?<<'EOF'\n(?s:.*?)EOF\n|.*\n)((?s:.*))", step
            ).groups()
            found.append(Step(command, output))
    return found


def environment(home):
    """A reader's: the page's own git settings name who commits, and no CI job is around it."""
    tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    kept = {name: value for name, value in os.environ.items() if not NOT_A_READERS.match(name)}
    return kept | {"PATH": tools, "HOME": str(home), "PYTHONUTF8": "1", "EMAIL": "you@example.com"}


def follow(page, home):
    """Yields each step with what it really printed, in the page's own ids and folders."""
    folder, ids = str(home), {}
    for step in steps(page):
        command = FINDING_ID.sub(lambda match, ids=ids: ids[match[0]], step.command)
        script = f"exec 2>&1\n{command}printf '\\0%s' \"$PWD\""
        done = subprocess.run(
            ["bash", "-c", script], cwd=folder, env=environment(home), capture_output=True
        )
        printed, _, folder = done.stdout.decode().rpartition("\0")
        shown, real = FINDING_ID.findall(step.output), FINDING_ID.findall(printed)
        ids = dict(zip(shown, real, strict=False)) | ids
        for in_page, in_fact in ids.items():
            printed = printed.replace(in_fact, in_page)
        yield step, _as_in_page(printed.replace(str(home), EXAMPLE_HOME), step.output)


def _as_in_page(printed, page):
    shown = PASSING.finditer(page)
    return PASSING.sub(lambda real: next(shown, real)[0], printed)
