"""`install` for a forge, and the jobs that it writes."""

import json
import re
import shutil
import subprocess

import pytest
import yaml

from auwai.forge.jobs import FILES
from auwai.gate import policy
from tests.check.support import POLICY
from tests.docs import console
from tests.forge.support import started
from tests.sharing.support import bare_remote

SOURCE = "git+https://example.com/auwai.git@v1#subdirectory=a'b"


def install(project, forge, *options):
    return {each["path"]: each["action"] for each in project.json("install", forge, *options)}


def job_of(project, forge):
    install(project, forge, "--source", SOURCE)
    return yaml.safe_load((project.root / FILES[forge]).read_text())


def test_the_jobs_fail_an_unreviewed_commit_and_pass_a_reviewed_one(tmp_path):
    team = started(tmp_path / "team")
    bare_remote(team)
    team.git("push", "origin", "topic:refs/pull/1/head")  # as from a fork
    head = team.git("rev-parse", "HEAD").strip()
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": {"head": {"sha": head}}}))
    team.approve()
    github, gitlab = job_of(team, "github")["jobs"]["auwai"], job_of(team, "gitlab")["auwai"]
    assert github["env"]["AUWAI_SOURCE"] == gitlab["variables"]["AUWAI_SOURCE"] == SOURCE

    def run(*lines, **variables):
        clone = "rm -rf job; git clone -q --no-local --single-branch remote.git job; cd job"
        environment, script = console.environment(tmp_path) | variables, "\n".join([clone, *lines])
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    def verdicts():
        event = str(tmp_path / "event.json")
        hub = run(
            github["steps"][-1]["run"], NUMBER="1", GITHUB_BASE_REF="main", GITHUB_EVENT_PATH=event
        )
        checkout = f"git fetch -q origin refs/pull/1/head; git checkout -q {head}"
        lab = run(checkout, *gitlab["script"], CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main")
        report = tmp_path / "job" / gitlab["artifacts"]["reports"]["codequality"]
        issues = {each["check_name"] for each in json.loads(report.read_text())}
        return hub.returncode, set(re.findall(r"title=(\w+)::", hub.stdout)), lab.returncode, issues

    assert verdicts() == (1, {"unreviewed"}, 1, {"auwai/unreviewed"})
    team.call("push")
    assert verdicts() == (0, set(), 0, set())


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_a_workflow_passes_actionlint_and_runs_only_from_the_base(project, forge):
    triggers = job_of(project, forge)[True]  # which is how YAML reads `on`
    assert triggers.keys() <= {"pull_request_target", "repository_dispatch"}
    subprocess.run(["actionlint", project.root / FILES[forge]], check=True)


def test_it_writes_once_keeps_what_was_edited_and_takes_out_only_its_own(project):
    job, first = FILES["github"], ("--source", "https://example.com/auwai.whl")
    assert install(project, "github", *first, "--dry-run") == {job: "created", POLICY: "created"}
    assert install(project, "github", *first) == {job: "created", POLICY: "created"}
    text = (project.root / POLICY).read_bytes()
    assert policy.parse(text) == policy.Policy()
    uncommented = policy.parse(re.sub(rb"(?m)^# (?=\w+ =|\[)", b"", text))
    assert uncommented.defaults == policy.Terms() and uncommented.terms("src/auth/a").readers == 2
    assert install(project, "github", "--source", SOURCE) == {job: "updated", POLICY: "unchanged"}
    ours = (project.root / job).read_text()
    project.write(job, ours + "# Ours\n")
    assert (
        install(project, "github", *first)[job]
        == install(project, "github", "--uninstall")[job]
        == "kept"
    )
    project.write(job, ours)
    assert install(project, "github", "--uninstall") == {job: "removed"}


@pytest.mark.parametrize(
    "source", ["https://a:token@example.com/a.whl", "${{ x }}", "--pre", "a\nb"]
)
def test_a_source_that_would_leak_or_run_is_refused(project, source):
    assert "--source" in project.run("install", "github", f"--source={source}", code=1).stderr
    assert not (project.root / ".github").exists()
