import re
import shutil
import subprocess

import pytest
import yaml

from tests.docs import console


@pytest.mark.parametrize("page", ["guide.md", "team.md"])
def test_the_commands_print_what_the_guide_says(page, tmp_path):
    assert console.steps(page)
    for step, printed in console.follow(page, tmp_path.resolve()):
        assert printed == step.output, step.command


def workflow():
    return re.search(r"```yaml\n(.*?)```", (console.DOCS / "team.md").read_text(), re.DOTALL)[1]


def test_the_workflow_runs_the_commands_that_the_guide_tests():
    commands = yaml.safe_load(workflow())["jobs"]["gate"]["steps"][-1]["run"].splitlines()
    tested = [step.command.partition(">")[0].strip() for step in console.steps("team.md")]
    assert tested[-len(commands) :] == commands


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_passes_actionlint():
    subprocess.run(["actionlint", "-"], input=workflow(), text=True, check=True)
