"""Findings: applying their events, and keeping each on its chunk."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from auwai.formats.finding_lines import Line, place
from auwai.ledger import anchors
from auwai.ledger import event_types as types
from auwai.ledger.anchors import Anchor
from auwai.ledger.database import Database, among, as_json
from auwai.ledger.event_types import Binding, EventType, FindingId, FindingLine, Move, Place
from auwai.ledger.events import Event


class _Binding(NamedTuple):
    anchor: int | None
    line: int | None
    offset: int | None
    time: str | None  # None if the finding's own line has the anchor


News = list[tuple[EventType[Move], Move]]


def recorded(db: Database, id: str) -> tuple[Line, bool] | None:
    """The winning line, and whether the finding is withdrawn."""
    row = db.row("SELECT record, status = 'withdrawn' FROM findings WHERE id = ?", id)
    return row and (orjson.loads(row[0]), bool(row[1]))


def standing(db: Database) -> Iterator[Line]:
    query = "SELECT record FROM findings WHERE status <> 'withdrawn' ORDER BY rowid"
    return map(orjson.loads, db.column(query))


def placed(anchor: Anchor, start_line: int, line: int) -> Line:
    """The fields that tie a finding to a line of a chunk."""
    fields = anchor._asdict() | {"line": line, "offset": line - start_line}
    fields["chunk_id"] = fields.pop("id")
    if not anchor.twins:
        del fields["twins"], fields["after"]
    return fields


def _anchor_of(line: Line) -> Anchor:
    fields = (line["chunk_id"], line["hash"], line.get("path", ""), line.get("symbol", ""))
    # These two names were once free for other programs' fields.
    match line:
        case {"twins": int(twins), "after": str(after)} if 0 < twins < 2**53:
            return Anchor(*fields, line["unique"], twins, after)
    return Anchor(*fields, line["unique"])


def apply_line(db: Database, event: Event, body: FindingLine, dirty: set[str]) -> None:
    line = body.finding
    record, *columns = (
        db.row(
            "SELECT record, anchor, anchor_line, offset, bound FROM findings WHERE id = ?",
            line["id"],
        )
        or (None,) * 5
    )
    binding = _Binding._make(columns)
    dirty.update(anchors.paths_of(db, binding.anchor))
    kept = record and _keeps_binding(orjson.loads(record), line)
    if "hash" in line and "chunk_id" in line and not (kept and binding.time):
        anchor = anchors.intern(db, _anchor_of(line), dirty)
        binding = _Binding(anchor, line.get("line"), line.get("offset"), None)
    elif not kept:
        binding = _Binding(None, line.get("line"), None, None)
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


def apply_binding(db: Database, event: Event, body: Binding, dirty: set[str]) -> None:
    earlier = db.value("SELECT anchor FROM findings WHERE id = ?", body.id)
    dirty.update(anchors.paths_of(db, earlier))
    db.execute(
        "UPDATE findings SET (anchor, anchor_line, offset, bound) = (?, ?, ?, ?) WHERE id = ?",
        (anchors.intern(db, body.anchor, dirty), body.line, body.offset, event.time, body.id),
    )
    locate(db, "f.id = ?", body.id)


def apply_withdrawal(db: Database, event: Event, body: FindingId, dirty: set[str]) -> None:
    anchor = db.value(
        "UPDATE findings SET status = 'withdrawn' WHERE id = ? RETURNING anchor", body.id
    )
    dirty.update(anchors.paths_of(db, anchor))


def locate_touched(db: Database, moved: list[int], paths: set[str]) -> News:
    """As `locate`, for findings on these anchors or in these files."""
    return locate(
        db,
        """f.anchor IN (SELECT value FROM json_each(?))
           OR f.path IN (SELECT value FROM json_each(?))""",
        among(moved),
        among(paths),
    )


class _Location(NamedTuple):
    chunk_id: str | None
    path: str | None
    symbol: str | None
    line: int | None
    stale: bool


def locate(db: Database, condition: str = "1", *values: Any) -> News:
    """Bring findings' places up to date. Returns each that went stale, moved or revived."""
    news: News = []
    for id, status, line, offset, start, end, chunk_id, path, symbol, *columns in db.rows(
        f"""SELECT f.id, f.status, f.anchor_line, f.offset, c.start_line, c.end_line,
                   coalesce(c.id, a.id, f.record ->> 'chunk_id'),
                   coalesce(c.path, nullif(a.path, ''), f.record ->> 'path'),
                   coalesce(c.symbol, a.symbol, f.record ->> 'symbol'),
                   f.chunk_id, f.path, f.symbol, f.line, f.stale
            FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
                            LEFT JOIN chunks c ON c.key = a.chunk AND NOT a.in_doubt
            WHERE {condition} ORDER BY f.id""",
        *values,
    ):
        stale = start is None
        if not stale:
            line = line_in(start, end, line if offset is None else min(start + offset, end))
        old, new = _Location._make(columns), _Location(chunk_id, path, symbol, line, stale)
        if old == new:
            continue
        db.execute(
            "UPDATE findings SET (chunk_id, path, symbol, line, stale) = (?, ?, ?, ?, ?) "
            "WHERE id = ?",
            (*new, id),
        )
        moved = (old.chunk_id, old.path) != (chunk_id, path)
        if status != "withdrawn" and (stale != old.stale or moved):
            kind = types.WENT_STALE if stale else types.REVIVED if old.stale else types.MOVED
            was = Place(old.chunk_id, old.path, old.line)
            news.append((kind, Move(id, chunk_id, path, line, was)))
    return news


def line_in(start: int, end: int, line: int | None) -> int:
    return line if line is not None and start <= line <= end else start
