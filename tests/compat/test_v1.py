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


def test_the_migration_keeps_a_backup_and_verify_needs_none(v1):
    project = Project(v1 / "own")
    project.assert_verified()
    assert project.sql("PRAGMA user_version") == [(1,)]
    project.call("status")
    assert project.sql("PRAGMA user_version") == [(6,)]
    project.database = project.folder / "auwai.sqlite.v1.backup"
    assert project.sql("SELECT count(*) FROM events") == [(len(answers(v1, "own")["events"]),)]


@pytest.mark.parametrize("lose_ledger", [False, True])
def test_marks_carry_over_by_their_lines_where_the_cuts_changed(v1, lose_ledger):
    project = Project(v1 / "own")
    if lose_ledger:
        project.delete_ledger()
        project.call("index")
    chunks = project.call("chunks", "guard.rs")
    assert [(c.start_line, c.symbol, c.read_count) for c in chunks] == [
        (1, "purge", 1),
        (7, "list", 0),
    ]
    (found,) = project.call("findings", "guard.rs")
    for status in ("fixed", "open"):
        found = project.call("resolve", found.id, status)
        assert (found.line, found.stale, found.chunk_id) == (4, False, chunks[0].id)
    if not lose_ledger:
        *_, carried = (e for e in project.call("events", target="guard.rs") if e.action == "read")
        assert (carried.session, carried.data["turn"]) == ("ann", 3)
    project.call("rebuild")
    assert project.call("chunks", "guard.rs") == chunks
    project.assert_verified()


def test_twins_that_were_marked_then_are_counted_now(v1):
    project = Project(v1 / "own")
    project.call("read", "modes.py:6", undo=True)
    text = (project.root / "modes.py").read_text()
    project.write("modes.py", text[text.rindex("if MODE") :])
    assert [each.read for each in project.call("chunks", "modes.py") if each.symbol] == [False]


def test_an_index_that_a_blank_line_had_made_a_strangers_is_ours_again(v1):
    project = Project(v1 / "own")
    with (project.folder / "chunks.jsonl").open("a") as export:
        export.write("\n")
    project.sql("UPDATE meta SET value = NULL WHERE key = 'own_digest'")
    project.write("billing.py", "def charge(card):\n    pass\n")
    assert project.call("status", "billing.py").read_chunks == 0
