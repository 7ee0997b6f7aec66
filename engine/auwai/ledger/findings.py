"""Findings: applying their events, and keeping each on its chunk."""

from collections.abc import Iterator
from typing import Any

import orjson

from auwai.formats.finding_lines import Line, place
from auwai.ledger import anchors
from auwai.ledger.database import Database, among, as_json
from auwai.ledger.events import Data, Event


def recorded(db: Database, id: str) -> tuple[Line, bool] | None:
    """The winning line, and whether the finding is withdrawn."""
    row = db.row("SELECT record, status = 'withdrawn' FROM findings WHERE id = ?", id)
    return row and (orjson.loads(row[0]), bool(row[1]))


def standing(db: Database) -> Iterator[Line]:
    query = "SELECT record FROM findings WHERE status <> 'withdrawn' ORDER BY rowid"
    return map(orjson.loads, db.column(query))


def apply_line(db: Database, event: Event, dirty: set[str]) -> None:
    line = event.data["finding"]
    before = db.row(
        "SELECT record, anchor, anchor_line, offset, bound FROM findings WHERE id = ?", line["id"]
    )
    binding: tuple[Any, ...] = (None, line.get("line"), None, None)
    if "hash" in line and "chunk_id" in line:
        anchor = {"path": "", "symbol": ""} | line | {"id": line["chunk_id"]}
        binding = (anchors.intern(db, anchor, dirty), line.get("line"), line.get("offset"), None)
    elif before and _keeps_binding(orjson.loads(before[0]), line):
        binding = before[1:]
    if before:
        dirty.update(anchors.paths_of(db, before[1]))
    db.execute(
        """REPLACE INTO findings (id, text, purpose, tags, time, stale, status, severity, session,
                                  anchor, anchor_line, offset, bound, record)
           VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            *(line["id"], line.get("text", ""), line.get("purpose"), as_json(line.get("tags", []))),
            *(line.get("time"), line["status"], line.get("severity"), line.get("session")),
            *binding,
            as_json(line),
        ),
    )
    locate(db, "f.id = ?", line["id"])


def _keeps_binding(before: Line, line: Line) -> bool:
    return place(before) == place(line) and line.get("hash") in (None, before.get("hash"))


def apply_binding(db: Database, event: Event, dirty: set[str]) -> None:
    data = event.data
    earlier = db.value("SELECT anchor FROM findings WHERE id = ?", data["id"])
    dirty.update(anchors.paths_of(db, earlier))
    anchor = anchors.intern(db, data["anchor"], dirty)
    db.execute(
        "UPDATE findings SET (anchor, anchor_line, offset, bound) = (?, ?, ?, ?) WHERE id = ?",
        (anchor, data["line"], data["offset"], event.time, data["id"]),
    )
    locate(db, "f.id = ?", data["id"])


def apply_withdrawal(db: Database, event: Event, dirty: set[str]) -> None:
    anchor = db.value(
        "UPDATE findings SET status = 'withdrawn' WHERE id = ? RETURNING anchor", event.data["id"]
    )
    dirty.update(anchors.paths_of(db, anchor))


def locate_touched(db: Database, moved: list[int], paths: set[str]) -> list[tuple[str, Data]]:
    """As `locate`, for findings on these anchors or in these files."""
    return locate(
        db,
        """f.anchor IN (SELECT value FROM json_each(?))
           OR f.path IN (SELECT value FROM json_each(?))""",
        among(moved),
        among(paths),
    )


def locate(db: Database, condition: str = "1", *values: Any) -> list[tuple[str, Data]]:
    """Bring findings' places up to date. Returns each that went stale, moved or revived."""
    news = []
    for row in db.rows(
        f"""SELECT f.id, f.status, f.anchor_line, f.offset, c.start_line, c.end_line,
                   f.chunk_id, f.path, f.symbol, f.line, f.stale,
                   coalesce(c.id, a.id, f.record ->> 'chunk_id'),
                   coalesce(c.path, nullif(a.path, ''), f.record ->> 'path'),
                   coalesce(c.symbol, a.symbol, f.record ->> 'symbol')
            FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
                            LEFT JOIN chunks c ON c.key = a.chunk
            WHERE {condition} ORDER BY f.id""",
        *values,
    ):
        id, status, line, offset, start, end = row[:6]
        stale = start is None
        if not stale:
            line = line_in(start, end, line if offset is None else min(start + offset, end))
        old, new = row[6:11], (*row[11:], line, stale)
        if old == new:
            continue
        db.execute(
            "UPDATE findings SET (chunk_id, path, symbol, line, stale) = (?, ?, ?, ?, ?) "
            "WHERE id = ?",
            (*new, id),
        )
        if status != "withdrawn" and (stale != old[4] or old[:2] != new[:2]):
            action = "stale" if stale else "revived" if old[4] else "moved"
            was = {"chunk_id": old[0], "path": old[1], "line": old[3]}
            news.append(
                (action, {"id": id, "chunk_id": new[0], "path": new[1], "line": line, "was": was})
            )
    return news


def line_in(start: int, end: int, line: int | None) -> int:
    return line if line is not None and start <= line <= end else start
