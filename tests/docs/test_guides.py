import re
import shutil
import subprocess

import pytest
import yaml

from tests.docs import console

WITH_WORKFLOWS = ["reviewing.md", "team.md"]


@pytest.mark.parametrize(
    "page",
    ["guide.md", "reviewing.md", "team.md", "audit.md", "chunking.md", "packs.md", "plans.md"],
)
def test_the_commands_print_what_the_guide_says(page, tmp_path):
    assert console.steps(page)
    for step, printed in console.follow(page, tmp_path.resolve()):
        assert printed == step.output, step.command


def workflow(page):
    return re.search(r"```yaml\n(.*?)```", (console.DOCS / page).read_text(), re.DOTALL)[1]


@pytest.mark.parametrize("page", WITH_WORKFLOWS)
def test_the_workflow_runs_the_commands_that_the_guide_tests(page):
    script = yaml.safe_load(workflow(page))["jobs"]["gate"]["steps"][-1]["run"]
    script = script.replace('"$BASE"', "origin/main")
    script = script.replace('"$(git log -1 --format=%ae)"', "author@example.com")
    commands = [line.partition(">")[0].strip() for line in script.splitlines()]
    tested = [step.command.partition(">")[0].strip() for step in console.steps(page)]
    assert tested[-len(commands) :] == commands


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("page", WITH_WORKFLOWS)
def test_the_workflow_passes_actionlint(page):
    subprocess.run(["actionlint", "-"], input=workflow(page), text=True, check=True)
