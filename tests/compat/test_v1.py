"""What format version 1 left on disk opens whole. `make_v1.py` made the fixture."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.support import Project


@pytest.fixture
def v1(tmp_path):
    with tarfile.open(Path(__file__).with_name("v1.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def answers(folder, name):
    return json.loads((folder / f"{name}.answers.json").read_text())


def assert_holds(rows, old_rows):
    """Every field that was printed then has the same value now."""
    assert len(rows) == len(old_rows)
    for row, old in zip(rows, old_rows, strict=True):
        assert {key: row[key] for key in old} == old


def but_guard(rows):
    """guard.rs is cut differently now, which has a test of its own."""
    return [row for row in rows if row["path"] != "guard.rs"]


def test_another_producers_ledger_answers_as_it_did(v1):
    project = Project(v1 / "foreign")
    project.assert_verified()
    for question, old in answers(v1, "foreign").items():
        assert_holds(project.json(*question.split()), old)
    project.assert_verified()


def test_our_own_ledger_answers_as_it_did(v1):
    project, old = Project(v1 / "own"), answers(v1, "own")
    project.assert_verified()
    assert_holds(project.json("events")[: len(old["events"])], old["events"])
    assert_holds(but_guard(project.json("chunks")), but_guard(old["chunks"]))
    assert_holds(but_guard(project.json("findings", "--all")), but_guard(old["findings --all"]))
    diff = next(question for question in old if question.startswith("diff"))
    assert_holds(project.json(*diff.split()), old[diff])
    assert project.call("has_own_index")
    project.assert_verified()


def test_a_lease_from_then_can_be_finished(v1):
    project = Project(v1 / "own")
    *_, lease = (each for each in answers(v1, "own")["events"] if each["action"] == "leased")
    assert project.call("done", lease["data"]["segment"], session="bob").chunks == 1


@pytest.mark.parametrize("source", ["own.events.jsonl", "old.sqlite"])
def test_a_backup_from_then_merges_whole(v1, source):
    project = Project(v1 / "own")
    project.database.rename(v1 / "old.sqlite")
    for name in ("chunks.jsonl", "files.json", "findings.jsonl"):
        (project.folder / name).unlink()
    project.call("index")
    project.call("merge", v1 / source)
    assert_holds(but_guard(project.json("chunks")), but_guard(answers(v1, "own")["chunks"]))
    project.assert_verified()


def test_the_exports_from_then_bring_a_lost_ledger_back(v1):
    project = Project(v1 / "own")
    project.delete_ledger()
    project.call("index")
    kept = [{**row, "changed": False} for row in but_guard(answers(v1, "own")["chunks"])]
    assert_holds(but_guard(project.json("chunks")), kept)


def test_a_pack_database_from_then_answers_as_it_did(v1):
    asked = ("persist", "coach", '{"action": "recent_practice"}')
    printed = Project(v1 / "elsewhere").json(*asked, env={"AOUO_HOME": str(v1 / "aouo")})
    assert printed == answers(v1, "pack")
