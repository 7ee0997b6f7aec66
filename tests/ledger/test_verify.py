import apsw
import pytest

from auwai import store
from auwai.errors import LedgerError
from tests.support import chunk


@pytest.fixture
def used(project):
    project.put_chunks(chunk("a"), chunk("b", "lib/b.py"))
    with project.ledger(session="s") as ledger:
        ledger.read("a")
        ledger.record("a", "text", purpose="pooling")
        ledger.label("b", "label")
        ledger.plan()
        ledger.next()
    project.assert_verified()
    return project


def tamper(project, statement):
    project.sql(f"DROP TRIGGER events_no_update; DROP TRIGGER events_no_delete; {statement}")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET session = 'x'",
        "DELETE FROM events",
        "REPLACE INTO events SELECT * FROM events WHERE seq = 1",
    ],
)
def test_the_log_refuses_changes(used, statement):
    with pytest.raises(apsw.ConstraintError, match="append-only"):
        used.sql(statement)


@pytest.mark.parametrize("column", ["time", "kind", "action", "session", "data", "origin", "hash"])
def test_an_edited_event_is_named(used, column):
    tamper(used, f"UPDATE events SET {column} = 'x' WHERE seq = 2")
    assert "event 2 does not match its hash" in used.run("verify", code=1).stdout


def test_a_removed_event_is_named_and_is_not_rebuilt_away(used):
    tamper(used, "DELETE FROM events WHERE seq = 2")
    assert store.verify(used.root).problems[0] == "event 2 is missing"
    with pytest.raises(LedgerError, match="event 2 is missing"):
        used.call("rebuild")
    assert used.read_ids() == {"a"}


def test_a_cut_tail_shows_only_against_a_kept_head(used):
    used.sync()
    head = store.verify(used.root).head
    used.sync()
    used.run("verify", "--head", head)
    tamper(used, f"DELETE FROM events WHERE seq >= (SELECT seq FROM events WHERE hash = '{head}')")
    assert "emptied or replaced" in store.verify(used.root).problems[0]
    (used.folder / "ledger.head").unlink()
    used.run("verify")
    assert "the log was cut" in used.json("verify", "--head", head, code=1)[0]["problems"][0]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE coverage SET read = 1 WHERE chunk_id = 'b'", "coverage: read of b is 1"),
        ("UPDATE chunks SET hash = 'x' WHERE id = 'b'", "chunks: hash of b is 'x'"),
        ("UPDATE chunks SET label = 'x' WHERE id = 'b'", "chunks: label of b"),
        ("DELETE FROM chunks", "chunks: the row a is missing"),
        ("UPDATE findings SET stale = 1", "findings: stale of"),
        ("DELETE FROM findings", "findings: the row"),
        ("DELETE FROM reads", "reads: the row 1 is missing"),
        ("UPDATE partitions SET tokens = 1 WHERE id = 'lib/'", "partitions: tokens of lib/"),
        ("UPDATE totals SET read_tokens = 20", "totals: read_tokens"),
        (
            "INSERT INTO files (path, listed) VALUES ('0', 0)",
            "files: the row 0 should not be there",
        ),
        ("INSERT INTO texts VALUES ('h', x'00', NULL)", "texts: the text of h is damaged"),
        ("UPDATE segments SET status = 'done'", "segments: status of 1"),
        ("INSERT INTO chunk_fts (chunk_fts) VALUES ('delete-all')", "chunk_fts"),
    ],
)
def test_an_edited_table_is_named_and_rebuild_mends_it(used, statement, problem):
    used.sql(statement)
    log = used.sql("SELECT * FROM events")
    assert any(found.startswith(problem) for found in store.verify(used.root).problems)
    used.call("rebuild")
    used.assert_verified()
    assert used.sql("SELECT * FROM events")[:-1] == log


def test_verify_does_not_sync(used):
    used.put_chunks(chunk("c"))
    before = used.database.read_bytes()
    used.assert_verified()
    assert used.database.read_bytes() == before
