import json
import re
import shutil
import subprocess

import pytest
import yaml

from auwai.gate import policy
from tests.docs import console

PAGES = ["guide", "reviewing", "team", "audit", "chunking", "packs", "plans", "check"]


@pytest.mark.parametrize("page", [f"{name}.md" for name in PAGES])
def test_the_commands_print_what_the_guide_says(page, tmp_path):
    assert console.steps(page)
    for step, printed in console.follow(page, tmp_path.resolve()):
        assert printed == step.output, step.command


def jobs():
    """GitHub's and GitLab's."""
    return re.findall(r"```yaml\n(.*?)```", (console.DOCS / "check.md").read_text(), re.DOTALL)


def test_the_ci_jobs_fail_an_unreviewed_commit_and_pass_a_reviewed_one(tmp_path):
    list(console.follow("check.md", tmp_path))
    github, gitlab = map(yaml.safe_load, jobs())

    def run(script, **variables):
        environment = console.environment(tmp_path) | variables
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    def verdicts():
        push = "cd ann; git push -q origin HEAD:refs/pull/1/head; git rev-parse HEAD"
        event = {"pull_request": {"head": {"sha": (head := run(push).stdout.strip())}}}
        (tmp_path / "event.json").write_text(json.dumps(event))
        clone = "rm -rf job; git clone -q --no-local --single-branch shop.git job; cd job\n"
        hub = run(
            clone + github["jobs"]["check"]["steps"][-1]["run"],
            NUMBER="1",
            GITHUB_BASE_REF="main",
            GITHUB_EVENT_PATH=str(tmp_path / "event.json"),
        )
        checkout = f"git fetch -q origin refs/pull/1/head; git checkout -q {head}"
        lab = run(
            "\n".join([clone, checkout, *gitlab["auwai"]["script"]]),
            CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        )
        report = tmp_path / "job" / gitlab["auwai"]["artifacts"]["reports"]["codequality"]
        issues = [each["check_name"] for each in json.loads(report.read_text())]
        return hub.returncode, re.findall(r"title=(\w+)::", hub.stdout), lab.returncode, issues

    assert verdicts() == (0, [], 0, [])
    run("cd ann; echo 'TAX = 0' > tax.py; git add tax.py; git commit -m Tax").check_returncode()
    assert verdicts() == (1, ["unreviewed"], 1, ["auwai/unreviewed"])


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_passes_actionlint():
    subprocess.run(["actionlint", "-"], input=jobs()[0], text=True, check=True)


def test_the_example_policy_is_valid():
    example = re.search(r"```toml\n(.*?)```", (console.DOCS / "check.md").read_text(), re.DOTALL)
    assert policy.parse(example[1].encode()).terms("billing/tax.py").readers == 2


def headings(page):
    found = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in found}


def test_every_link_leads_somewhere():
    for page in (console.DOCS.parent / "README.md", *console.DOCS.glob("*.md")):
        for name, heading in re.findall(r"]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not heading or heading in headings(target), (page.name, name, heading)
