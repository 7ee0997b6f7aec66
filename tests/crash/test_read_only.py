"""A ledger in a folder that cannot be written."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.crash.scenes import Saved
from tests.sharing.support import function
from tests.support import Project

AS_ROOT = sys.platform != "win32" and os.getuid() == 0
pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or (AS_ROOT and not shutil.which("setpriv")),
    reason="needs file modes that are obeyed",
)

QUESTIONS = """
import json, sys
from auwai import store
from auwai.errors import LedgerError

def refusal(act, *arguments):
    try:
        act(*arguments)
    except LedgerError as error:
        return str(error).rpartition("auwai.sqlite ")[2]

warnings = []
with store.Ledger(".", warn=warnings.append) as ledger, store.Ledger(sys.argv[1]) as other:
    path = next(ledger.chunks()).path
    ledger.show(path), ledger.search("a"), ledger.report("markdown"), list(ledger.events())
    print(json.dumps({
        "problems": store.verify(".").problems,
        "read": [chunk.path for chunk in ledger.chunks() if chunk.read],
        "merged": other.merge(".").reads,
        "refusals": sorted({
            refusal(ledger.read, path), refusal(ledger.record, path, "text"),
            refusal(ledger.sync), refusal(ledger.refresh), refusal(ledger.rebuild),
        }),
        "warnings": warnings,
    }))
"""


def ask(project, tmp_path, frozen):
    other = Project(tmp_path / "other")
    before = Saved(project.root).files
    obeying = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] * AS_ROOT
    subprocess.run(["chmod", "-R", "a-w", frozen], check=True)
    command = [*obeying, sys.executable, "-c", QUESTIONS, other.root]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", frozen], check=True)
    assert done.stderr == ""
    after = Saved(project.root).files
    after = {path: after[path] for path in after if path in before or "auwai.sqlite" in path}
    assert after == before
    answers = json.loads(done.stdout)
    assert answers["refusals"] == ["is read-only; it can be queried, verified and merged from"]
    unexpected = [each for each in answers["warnings"] if "numbers may differ" not in each]
    assert answers["problems"] == unexpected == []
    return answers


@pytest.mark.parametrize("how", ["folder", "file", "with its WAL"])
def test_it_answers_about_the_source_as_it_is_now(project, tmp_path, how):
    for name in "ab":
        project.write(f"{name}.py", function(name))
    project.commit()
    with project.ledger() as ledger:
        ledger.index()
        ledger.read(".")
        if how == "with its WAL":  # as a snapshot of a disk has it
            subprocess.run(["cp", "-R", project.root, tmp_path / "snapshot"], check=True)
            project = Project(tmp_path / "snapshot")
            (project.folder / "auwai.sqlite-shm").unlink()
    project.write("b.py", function("b", 2))
    answers = ask(project, tmp_path, project.database if how == "file" else project.root)
    assert (answers["read"], answers["merged"]) == (["a.py"], 2)


def test_one_of_an_older_version_needs_no_migration(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "compat/v2.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path / "own")
    shutil.rmtree(project.root / ".git")
    assert "till.sol" in ask(project, tmp_path, project.root)["read"]
