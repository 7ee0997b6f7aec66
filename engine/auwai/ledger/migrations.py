"""Bringing a ledger of an older schema up to date. No step may rewrite an event."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from auwai.formats.chunks import NAME as CHUNKS
from auwai.formats.files import NAME as FILES
from auwai.ledger.db import database
from auwai.ledger.db.database import Database
from auwai.ledger.index import partitions, queries
from auwai.ledger.index.producer import Producer
from auwai.ledger.journal import PROJECTIONS, Journal
from auwai.ledger.log import events
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import texts
from auwai.trace import trace


def _from_version_1(db: Database) -> None:
    db.execute("ALTER TABLE events ADD COLUMN log TEXT")
    if db.meta("own_digest"):
        db.set_meta(producer=Producer.AUWAI)
    elif db.row("SELECT 1 FROM inputs WHERE name = ? AND NOT whole", FILES):
        # We signed files.json, yet the index is not ours. A stray edit was enough for that, so
        # let the next sync look at it afresh.
        db.execute("DELETE FROM inputs WHERE name = ?", (CHUNKS,))
    elif queries.has_chunks(db):
        db.set_meta(producer=Producer.OTHER)
    db.execute("DELETE FROM meta WHERE key IN ('own_digest', 'own_settings')")


def _from_version_2(db: Database) -> None:
    for column in ("lines", "read_lines"):
        db.execute(f"ALTER TABLE totals ADD COLUMN {column} INTEGER NOT NULL DEFAULT 0")


def _from_version_5(db: Database) -> None:
    db.execute("ALTER TABLE files ADD COLUMN words INTEGER")
    db.execute("ALTER TABLE coverage ADD COLUMN read_by TEXT")
    for column in ("human_tokens", "agent_tokens"):
        db.execute(f"ALTER TABLE totals ADD COLUMN {column} INTEGER NOT NULL DEFAULT 0")
    # This needs every column of `totals`, so it stands in the last step that adds one.
    partitions.update(db, db.column("SELECT id FROM partitions WHERE kind = 'file'"))


# STEPS[n] takes a ledger from version n to n + 1. New tables and projections need no step.
STEPS: dict[int, Callable[[Database], None]] = {
    1: _from_version_1,
    2: _from_version_2,
    3: texts.allow_bundles,
    5: _from_version_5,
}


def upgrade(db: Database) -> None:
    """Back the ledger up, and migrate it in one transaction."""
    with db.writing():
        version = db.pragma("user_version")
        if version == database.VERSION:
            return
        trace(f"migrating the ledger from version {version}")
        if db.path:
            _back_up(db.path, version)
        for step in range(version, database.VERSION):
            if change := STEPS.get(step):
                change(db)
        marked = db.column(
            """SELECT path FROM anchors
               UNION SELECT c.path FROM anchors a CROSS JOIN chunks c ON c.key = a.chunk"""
        )
        _complete_schema(db)
        journal = Journal(db, Actor())
        journal.dirty.update(marked)
        journal.replay(events.rows(db))
        journal.settle()
        database.set_version(db)


def upgraded_copy(db: Database) -> Database:
    """For a caller that may not write to the ledger itself."""
    copy = database.temporary_copy(db)
    upgrade(copy)
    return copy


def _back_up(path: Path, version: int) -> None:
    # SQLite does not back up a connection that is writing; that one keeps other writers out.
    with closing(database.connect_to_read(path)) as source:
        database.save_copy(source, Path(f"{path}.v{version}.backup"))


def _complete_schema(db: Database) -> None:
    """Drop the projections, and make all that a new ledger has and this one lacks."""
    for table in PROJECTIONS:
        db.execute(f"DROP TABLE IF EXISTS {table}")
    with closing(database.scratch()) as new:
        for name, sql in new.rows("SELECT name, sql FROM sqlite_schema WHERE sql IS NOT NULL"):
            if not db.row("SELECT 1 FROM sqlite_schema WHERE name = ?", name):
                db.execute(sql)
