import shutil
import subprocess
from contextlib import closing

import apsw
import pytest

from auwai.errors import LedgerError
from auwai.ledger import migrations
from auwai.ledger.db import database
from tests.support import chunk

TABLES = "meta files chunks partitions coverage findings reads plans segments events chunk_fts"


@pytest.fixture(autouse=True)
def read(project):
    project.put_chunks(chunk("a", symbol="syncIndex"))
    project.call("read", "a")


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 shell")
def test_the_stock_shell_can_query_every_table(project):
    queries = [f"SELECT * FROM {table} LIMIT 0" for table in TABLES.split()]
    queries += ["SELECT symbol FROM chunk_fts('index')", "PRAGMA user_version"]
    queries += ["SELECT value FROM meta WHERE key IN ('name', 'schema_version', 'scope_counts')"]
    shell = subprocess.run(["sqlite3", project.database, *queries], capture_output=True, text=True)
    assert (shell.stderr, shell.stdout.split()) == (
        "",
        ["syncIndex", "6", "project", "6", '{"source":1}'],
    )


def test_a_migration_makes_a_backup_first_and_is_all_or_nothing(project, monkeypatch):
    def migrate(db):
        db.execute("ALTER TABLE plans ADD COLUMN later")

    def fail(db):
        migrate(db)
        db.execute("not SQL")

    monkeypatch.setattr(database, "VERSION", 7)
    monkeypatch.setitem(migrations.STEPS, 6, fail)
    with pytest.raises(LedgerError):
        project.ledger()
    assert project.sql("PRAGMA user_version") == [(6,)]
    monkeypatch.setitem(migrations.STEPS, 6, migrate)
    assert project.read_ids() == {"a"}
    assert project.sql("SELECT value FROM meta WHERE key = 'schema_version'") == [(7,)]
    project.database = project.folder / "auwai.sqlite.v6.backup"
    assert project.sql("SELECT * FROM pragma_user_version, (SELECT count(*) FROM reads)") == [
        (6, 1)
    ]


def test_nothing_is_written_to_a_deleted_ledger(project):
    with project.ledger() as ledger:
        project.delete_ledger()
        with pytest.raises(LedgerError, match="deleted or replaced"):
            ledger.read("a")


def test_a_new_ledger_keeps_its_cache_to_32_megabytes(tmp_path):
    new = database.connect(tmp_path / "new.sqlite", create=True)
    for db in (new, database.scratch(database.PAGE_SIZE)):
        with closing(db), db.writing():
            rows = [(str(number),) for number in range(50)]
            db.executemany("INSERT INTO texts VALUES (?, zeroblob(1000000), NULL)", rows)
            assert db.status(apsw.SQLITE_DBSTATUS_CACHE_USED)[0] < 34_000_000
