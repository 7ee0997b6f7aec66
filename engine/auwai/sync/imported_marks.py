"""`read_count` and `label` on a chunk's line: state brought from outside."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from auwai.formats.chunks import Marks
from auwai.ledger.db.database import Database
from auwai.ledger.index import queries
from auwai.ledger.journal import Journal, batches
from auwai.ledger.judge import read_counts
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import Anchor, LabelEntry, Labels, ReadEntry, Reads
from auwai.ledger.marks import anchors


class _Claim(NamedTuple):
    id: str
    excess: int  # over what the ledger has
    claimed: int


def prepare(db: Database) -> None:
    # A table, since an exported index may have a million.
    db.execute(
        """CREATE TEMP TABLE IF NOT EXISTS marks (id TEXT, count INTEGER, label TEXT);
           DELETE FROM temp.marks"""
    )


def note(db: Database, marks: Iterable[Marks]) -> None:
    db.executemany("INSERT INTO temp.marks VALUES (?, ?, ?)", marks)


def any_noted(db: Database) -> bool:
    return bool(db.row("SELECT 1 FROM temp.marks LIMIT 1"))


def take(journal: Journal) -> None:
    """Log what the lines claim beyond all that the ledger has ever recorded."""
    db = journal.db
    # Equal chunks in one file must not shadow each other, so compare with the log as it was.
    last_read = db.value("SELECT max(key) FROM reads") or 0
    last_label = db.value("SELECT max(key) FROM labels") or 0
    for claims in batches(_new_reads(db, last_read)):
        at = _anchors(db, [claim.id for claim in claims])
        reads = [ReadEntry(at[id], times=excess, claimed=claimed) for id, excess, claimed in claims]
        journal.append(types.READ_IMPORTED, Reads(reads))
    for labels in batches(_new_labels(db, last_label)):
        at = _anchors(db, [id for id, _ in labels])
        entries = [LabelEntry(at[id], text) for id, text in labels]
        journal.append(types.LABEL_IMPORTED, Labels(entries))
    journal.settle()


def _anchors(db: Database, ids: list[str]) -> dict[str, Anchor]:
    return {each.id: each for each in anchors.of_chunks(db, queries.chunks_by_id(db, ids))}


def _pages(db: Database, columns: str, condition: str, *values: object) -> Iterator[Any]:
    """The marks that meet the condition, with no statement left open between pages."""
    after = 0
    while page := db.rows(
        f"""SELECT k.rowid, {columns} FROM temp.marks k CROSS JOIN chunks c ON c.id = k.id
            WHERE k.rowid > ? AND {condition} ORDER BY k.rowid LIMIT 5000""",
        after,
        *values,
    ):
        yield from (row[1:] for row in page)
        after = page[-1][0]


def _new_reads(db: Database, last_read: int) -> Iterator[_Claim]:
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
            yield _Claim(id, excess, claimed)


def _highest(db: Database, id: str, hash: str | None, lines: int, last_read: int) -> int:
    versions: dict[object, list[Read]] = defaultdict(list)
    highest = 0
    query = f"""SELECT a.id, a.hash, a.is_unique, {read_counts.COLUMNS}
                FROM anchors a JOIN reads r ON r.anchor = a.key
                WHERE (a.id = ? OR a.hash = ?) AND +r.key <= ?"""
    for its_id, its_hash, unique, *columns in db.rows(query, id, hash, last_read):
        read = Read._make(columns)._replace(undone=False)
        highest = max(highest, read.claimed or 0)
        versions[its_id, its_hash].append(read)
        if its_hash == hash and (its_id == id or unique):
            versions["wherever it moved"].append(read)
    for found in versions.values():
        length = max(read.lines or 0 for read in found) or lines
        highest = max(highest, read_counts.add_up(found, length).times)
    return highest


def _new_labels(db: Database, last_label: int) -> Iterator[tuple[str, str]]:
    """Each with its chunk's id first."""
    return _pages(
        db,
        "c.id, k.label",
        """k.label <> '' AND NOT EXISTS (
               SELECT 1 FROM anchors a JOIN labels l ON l.anchor = a.key
               WHERE (a.id = c.id OR a.hash = c.hash) AND l.text = k.label AND +l.key <= ?)""",
        last_label,
    )
