"""`read_count` and `label` on a chunk's line: state brought from outside."""

from collections import defaultdict
from collections.abc import Iterator

from auwai.formats.chunks import Claim
from auwai.ledger import anchors, reads
from auwai.ledger.database import Database
from auwai.ledger.events import Data
from auwai.ledger.journal import Journal
from auwai.ledger.reads import Read


def prepare(db: Database) -> None:
    # A table, since an exported index may make a million claims.
    db.execute(
        """CREATE TEMP TABLE IF NOT EXISTS claims (id TEXT, count INTEGER, label TEXT);
           DELETE FROM temp.claims"""
    )


def note(db: Database, claims: list[Claim]) -> None:
    db.executemany("INSERT INTO temp.claims VALUES (?, ?, ?)", claims)


def take(journal: Journal) -> None:
    """Log what is claimed beyond all that the ledger has ever recorded."""
    db = journal.db
    # Equal chunks in one file must not shadow each other, so compare with the log as it was.
    last_read = db.value("SELECT max(key) FROM reads") or 0
    last_label = db.value("SELECT max(key) FROM labels") or 0
    journal.append_chunks("read", "imported", _new_reads(db, last_read))
    journal.append_chunks("label", "imported", _new_labels(db, last_label))


def _pages(db: Database, columns: str, condition: str, *values: object) -> Iterator[tuple]:  # type: ignore[type-arg]
    """The claims that meet the condition, with no statement left open between pages."""
    after = 0
    while page := db.rows(
        f"""SELECT k.rowid, {columns} FROM temp.claims k CROSS JOIN chunks c ON c.id = k.id
            WHERE k.rowid > ? AND {condition} ORDER BY k.rowid LIMIT 5000""",
        after,
        *values,
    ):
        yield from (row[1:] for row in page)
        after = page[-1][0]


def _new_reads(db: Database, last_read: int) -> Iterator[Data]:
    for id, hash, lines, claimed in _pages(
        db,
        "c.id, c.hash, c.end_line - c.start_line + 1, k.count",
        # The usual case, our own export, is settled here.
        """k.count > (SELECT coalesce(max(coalesce(r.claimed, r.count)), 0)
                      FROM anchors a JOIN reads r ON r.anchor = a.key
                      WHERE a.id = k.id AND r.first IS NULL)""",
    ):
        excess = claimed - (_highest(db, id, hash, lines, last_read) if last_read else 0)
        if excess > 0:
            yield anchors.of_chunk(db, id) | {"count": excess, "claimed": claimed}


def _highest(db: Database, id: str, hash: str | None, lines: int, last_read: int) -> int:
    versions = defaultdict(list)
    highest = 0
    for row in db.rows(
        f"""SELECT a.id, a.hash, a.is_unique, {reads.COLUMNS}
            FROM anchors a JOIN reads r ON r.anchor = a.key
            WHERE (a.id = ? OR a.hash = ?) AND +r.key <= ?""",
        *(id, hash, last_read),
    ):
        read = Read._make(row[3:])
        highest = max(highest, read.claimed or 0)
        versions[row[:2]].append(read)
        if row[1] == hash and (row[0] == id or row[2]):
            versions["wherever it moved"].append(read)
    for found in versions.values():
        length = max(read.lines or 0 for read in found) or lines
        highest = max(highest, reads.tally(found, length, with_undone=True)[0])
    return highest


def _new_labels(db: Database, last_label: int) -> Iterator[Data]:
    for id, text in _pages(
        db,
        "c.id, k.label",
        """k.label <> '' AND NOT EXISTS (
               SELECT 1 FROM anchors a JOIN labels l ON l.anchor = a.key
               WHERE (a.id = c.id OR a.hash = c.hash) AND l.text = k.label AND +l.key <= ?)""",
        last_label,
    ):
        yield anchors.of_chunk(db, id) | {"text": text}
