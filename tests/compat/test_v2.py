"""What format version 2 left on disk and on a remote opens whole. `make_v2.py` made the fixture."""

import shutil
import tarfile
from pathlib import Path

import pytest

from auwai.store import Readers
from tests.compat.test_v1 import answers, assert_holds
from tests.support import Project


@pytest.fixture
def v2(tmp_path):
    with tarfile.open(Path(__file__).with_name("v2.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    for name in ("remote.git/refs", "own/.git/refs"):  # git needs them, even empty
        (tmp_path / name).mkdir(exist_ok=True)
    return tmp_path


def assert_answers_as_it_did(project, old):
    """till.sol was one chunk then. Its marks carry over by their lines."""
    for question in ("chunks", "findings --all"):
        new = project.json(*question.split())
        assert_holds(
            *([r for r in rows if r["path"] != "till.sol"] for rows in (new, old[question]))
        )
    chunks = project.call("chunks", "till.sol")
    assert len(chunks) > 1
    assert all(each.read for each in chunks)
    (found,) = project.call("findings", "till.sol")
    assert (found.line, found.symbol, found.stale) == (4, "Till.shut", False)
    project.assert_verified()


def test_the_ledger_answers_as_it_did(v2):
    project, old = Project(v2 / "own"), answers(v2, "own")
    project.assert_verified()
    assert_holds(project.json("events")[: len(old["events"])], old["events"])
    assert_answers_as_it_did(project, old)
    diff = next(question for question in old if question.startswith("diff"))
    assert_holds(project.json(*diff.split()), old[diff])
    assert (project.folder / "auwai.sqlite.v2.backup").exists()
    assert project.call("status", readers=Readers(at_least=2)).read_lines == 2
    assert project.call("done", 1, session="bot").chunks == 1


def test_the_logs_in_gits_folder_bring_a_lost_ledger_back(v2):
    project = Project(v2 / "own")
    shutil.rmtree(project.folder)
    project.call("index")
    assert_answers_as_it_did(project, answers(v2, "own"))


def test_a_fresh_clone_pulls_what_was_pushed_then(v2):
    project = Project(v2 / "own")
    for folder in (project.folder, project.root / ".git/auwai"):
        shutil.rmtree(folder)
    project.call("index")
    project.call("pull")
    assert_answers_as_it_did(project, answers(v2, "own"))


def test_a_finding_from_then_can_be_revised_and_is_not_imported_twice(v2):
    project = Project(v2 / "own")
    (before,) = project.call("findings", "tax.py")
    project.call("edit", before.id, severity="low")
    project.call("import_file", v2 / "scan.sarif")
    (after,) = project.call("findings", "tax.py")
    assert (after.id, after.severity) == (before.id, "low")


def test_a_committed_finding_keeps_its_line_in_a_clone_that_has_no_log(v2):
    project = Project(v2 / "own")
    committed = (project.folder / "findings.jsonl").read_bytes()
    for folder in (project.folder, project.root / ".git/auwai"):
        shutil.rmtree(folder)
    project.write(".auwai/findings.jsonl", committed)
    assert project.call("index").went_stale == 0
    (found,) = project.call("findings", "till.sol")
    assert (found.line, found.symbol, found.stale) == (4, "Till.shut", False)
    project.assert_verified()


def test_marks_from_then_are_not_carried_to_text_that_has_changed(v2):
    project = Project(v2 / "own")
    shutil.rmtree(project.folder)
    project.write("till.sol", (project.root / "till.sol").read_text().replace("open", "opens"))
    project.call("index")
    assert not any(each.read for each in project.call("chunks", "till.sol"))
    assert project.call("findings", "till.sol")[0].stale
