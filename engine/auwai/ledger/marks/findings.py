"""Findings: applying their events, and keeping each on its chunk."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from auwai.formats import revisions
from auwai.formats.fields import time_order
from auwai.formats.finding_lines import Line, binding_key, place, rank
from auwai.ledger.db.database import Database, among, as_json
from auwai.ledger.index import queries
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import (
    Binding,
    EventType,
    FindingId,
    FindingIds,
    FindingLine,
    Move,
    Place,
)
from auwai.ledger.log.events import Event
from auwai.ledger.marks import anchors, finding_callees, finding_places
from auwai.ledger.marks.finding_places import Part


class _Stored(NamedTuple):
    """What a finding's events have said so far. The schema explains the columns."""

    status: str = "open"
    record: str | None = None
    filed: str | None = None
    received: str | None = None
    received_at: str | None = None
    home: bool = False
    was_here: bool = False
    anchor: int | None = None
    anchor_line: int | None = None
    offset: int | None = None
    bound: str | None = None
    length: int | None = None
    came_back: int = 0


class Recorded(NamedTuple):
    line: Line  # the one that wins
    withdrawn: bool
    filed: Line | None  # the one in this checkout's file
    home: bool


News = list[tuple[EventType[Move], Move]]


def _stored(db: Database, id: str) -> _Stored:
    row = db.row(f"SELECT {', '.join(_Stored._fields)} FROM findings WHERE id = ?", id)
    return _Stored._make(row) if row else _Stored()


def recorded(db: Database, id: str) -> Recorded | None:
    stored = _stored(db, id)
    if stored.record is None:
        return None
    filed = orjson.loads(stored.filed) if stored.filed else None
    return Recorded(orjson.loads(stored.record), stored.status == "withdrawn", filed, stored.home)


def standing(db: Database, *, visiting: bool = False) -> Iterator[Line]:
    """The lines of this checkout's findings; with `visiting`, those of other checkouts too."""
    query = "SELECT record FROM findings WHERE status <> 'withdrawn' AND (home OR ?) ORDER BY rowid"
    return map(orjson.loads, db.column(query, visiting))


def apply_line(db: Database, event: Event, body: FindingLine, dirty: set[str]) -> None:
    line, before = body.finding, _stored(db, body.finding["id"])
    if event.origin is None and not body.unfiled:
        _store(db, before, before._replace(filed=as_json(line), home=True, status="open"), dirty)
    else:
        rivals = [(line, event.time)]
        if before.received:
            rivals.append((orjson.loads(before.received), before.received_at or ""))
        rivals.sort(key=lambda each: _order(*each))
        received = as_json(revisions.merged([each for each, _ in rivals]))
        _store(db, before, before._replace(received=received, received_at=rivals[-1][1]), dirty)


def _order(line: Line, logged: str) -> tuple[object, ...]:
    """As `rank`, but a line edited by hand keeps its time, and then the later event wins."""
    time, *rest = rank(line)
    return time, time_order(logged), *rest


def apply_filing(db: Database, event: Event, body: FindingId, dirty: set[str]) -> None:
    before = _stored(db, body.id)
    _store(db, before, before._replace(filed=before.record, home=True, status="open"), dirty)


def apply_homecoming(db: Database, event: Event, body: FindingIds, dirty: set[str]) -> None:
    for id in body.ids:
        before = _stored(db, id)
        _store(db, before, before._replace(home=True, status="open"), dirty)


def apply_whereabouts(db: Database, event: Event, body: FindingIds, dirty: set[str]) -> None:
    chosen, ids = "id IN (SELECT value FROM json_each(?))", among(body.ids)
    was_here = event.action == types.WAS_HERE.action
    db.execute(f"UPDATE findings SET was_here = ? WHERE {chosen}", (was_here, ids))
    locate(db, f"f.{chosen}", ids)


def _placing(stored: _Stored) -> Line | None:
    """The line that says where the finding is."""
    written = stored.filed or stored.record
    return orjson.loads(written) if written else None


def _store(db: Database, old: _Stored, stored: _Stored, dirty: set[str]) -> None:
    """Write the finding as its lines have it now. Of two as late, the checkout's own does."""
    rivals = (stored.filed, stored.received) if stored.filed else (stored.received, stored.record)
    lines = [orjson.loads(each) for each in rivals if each]
    line = revisions.merged(lines[::-1])
    # Its place is the file's, though: a reanchor elsewhere is about another branch's code.
    placing = lines[0] if stored.filed else line
    before = _placing(old)
    dirty.update(anchors.paths_of(db, stored.anchor))
    kept = before and _keeps_binding(before, placing)
    if "hash" in placing and "chunk_id" in placing and not (kept and stored.bound):
        anchor = anchors.intern(db, finding_places.anchor_of(placing), dirty)
        stored = stored._replace(
            anchor=anchor, anchor_line=placing.get("line"), offset=placing.get("offset"), bound=None
        )
    elif not kept:
        stored = stored._replace(
            anchor=None, anchor_line=placing.get("line"), offset=None, bound=None
        )
    if finding_places.others(placing) or (before and finding_places.others(before)):
        finding_places.store(db, line["id"], placing, dirty)
    finding_callees.store(db, line["id"], placing, line)
    if stored.came_back and old.record:  # which a new verdict answers
        verdicts = {revisions.set_at(each, "status") for each in (orjson.loads(old.record), line)}
        stored = stored._replace(came_back=stored.came_back if len(verdicts) == 1 else 0)
    status = "withdrawn" if stored.status == "withdrawn" else line["status"]
    db.execute(
        f"""REPLACE INTO findings (id, text, purpose, tags, time, severity, session, stale,
                                   {", ".join(_Stored._fields)})
            VALUES (?, ?, ?, ?, ?, ?, ?, 1, {", ".join("?" * len(stored))})""",
        (
            *(line["id"], line.get("text", ""), line.get("purpose"), as_json(line.get("tags", []))),
            *(line.get("time"), line.get("severity"), line.get("session")),
            *stored._replace(
                status=status, record=as_json(line), length=finding_places.length_of(placing)
            ),
        ),
    )
    locate(db, "f.id = ?", line["id"])


def _keeps_binding(before: Line, line: Line) -> bool:
    return place(before) == place(line) and line.get("hash") in (None, before.get("hash"))


def apply_binding(db: Database, event: Event, body: Binding, dirty: set[str]) -> None:
    before = _stored(db, body.id)
    if event.origin and not _is_first_binding(before, event, body):
        return
    dirty.update(anchors.paths_of(db, before.anchor))
    db.execute(
        "UPDATE findings SET (anchor, anchor_line, offset, bound) = (?, ?, ?, ?) WHERE id = ?",
        (anchors.intern(db, body.anchor, dirty), body.line, body.offset, event.time, body.id),
    )
    locate(db, "f.id = ?", body.id)


def _is_first_binding(before: _Stored, event: Event, body: Binding) -> bool:
    """A line without a hash means the code that was there when it was first seen, anywhere."""
    if before.record is None or (
        before.bound and time_order(before.bound) <= time_order(event.time)
    ):
        return False
    line = _placing(before) or {}
    return body.key == binding_key(line) if body.key else "hash" not in line


def apply_withdrawal(db: Database, event: Event, body: FindingId, dirty: set[str]) -> None:
    anchor = db.value(
        "UPDATE findings SET status = 'withdrawn', filed = NULL WHERE id = ? RETURNING anchor",
        body.id,
    )
    dirty.update(anchors.paths_of(db, anchor))


def apply_revival(db: Database, event: Event, body: Move, dirty: set[str]) -> None:
    update = """UPDATE findings SET came_back = iif(status = 'fixed', iif(came_back = 1, 1, ?), 0)
                WHERE id = ?"""
    db.execute(update, (2 if body.callee else 1, body.id))


def locate_touched(db: Database, moved: list[int], paths: set[str]) -> News:
    """As `locate`, for findings on these anchors or in these files."""
    return locate(
        db,
        f"""f.anchor IN (SELECT value FROM json_each(?))
            OR f.file IN (SELECT value FROM json_each(?))
            OR f.anchor IN (SELECT key FROM anchors WHERE path IN ({queries.EARLIER_PATHS}))
            OR f.id IN (SELECT finding FROM finding_places WHERE anchor IN (
                SELECT value FROM json_each(?) UNION SELECT a.key FROM json_each(?)
                CROSS JOIN chunks c ON c.path = value JOIN anchors a ON a.chunk = c.key))
            OR {finding_callees.TOUCHED}""",
        *map(among, (moved, paths, paths, moved, paths, paths)),
    )


class _Location(NamedTuple):
    chunk_id: str | None
    path: str | None
    symbol: str | None
    line: int | None
    stale: bool
    status: str
    file: str | None
    places: str | None
    affected: bool
    undone: bool


def locate(db: Database, condition: str = "1", *values: Any) -> News:
    """Bring findings' places up to date. Returns each that went stale, moved or revived."""
    news: News = []
    has_renames = db.row("SELECT 1 FROM renames LIMIT 1")
    for (
        id,
        belongs,
        unit,
        line,
        offset,
        length,
        has_others,
        has_callees,
        start,
        end,
        chunk_id,
        path,
        symbol,
        *columns,
    ) in db.rows(
        f"""SELECT f.id, f.home OR f.was_here, {queries.UNIT}, f.anchor_line, f.offset, f.length,
                   EXISTS (SELECT 1 FROM finding_places WHERE finding = f.id),
                   EXISTS (SELECT 1 FROM finding_callees WHERE finding = f.id),
                   c.start_line, c.end_line,
                   coalesce(c.id, a.id, f.record ->> 'chunk_id'),
                   coalesce(c.path, nullif(a.path, ''), f.record ->> 'path'),
                   coalesce(c.symbol, a.symbol, f.record ->> 'symbol'),
                   f.chunk_id, f.path, f.symbol, f.line, f.stale, f.status, f.file, f.places,
                   f.affected, f.undone
            FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
                            LEFT JOIN chunks c ON c.key = a.chunk AND NOT a.in_doubt
            WHERE {condition} ORDER BY f.id""",
        *values,
    ):
        stale = start is None
        if not stale:
            line = line_in(start, end, line if offset is None else min(start + offset, end))
        file = anchors.present_path(db, path) if stale and path and has_renames else path
        if unit:  # it is about code that is gone, so it holds until that comes back
            stale = not stale
        written = None
        if has_others or length is not None:
            first = Part(
                chunk_id,
                path,
                symbol or None,
                line,
                finding_places.end_of(line, length, end),
                stale,
            )
            joined = finding_places.joined(
                [first, *finding_places.parts(db, id)] if has_others else [first]
            )
            written = as_json([part.as_location() for part in joined])
            stale = any(part.stale for part in joined)
        old = _Location._make(columns)
        status = "open" if old.status == "elsewhere" else old.status
        if status == "open" and stale and not belongs:
            stale, status = False, "elsewhere"
        affected, undone = finding_callees.locate(db, id) if has_callees else (False, False)
        if status == "elsewhere" or (stale and not belongs):
            affected = undone = False
        new = _Location(
            chunk_id, path, symbol, line, stale, status, file, written, affected, undone
        )
        if old == new:
            continue
        db.execute(
            f"""UPDATE findings SET ({", ".join(new._fields)}) = ({", ".join("?" * len(new))})
                WHERE id = ?""",
            (*new, id),
        )
        move = Move(id, chunk_id, path, line, Place(old.chunk_id, old.path, old.line))
        moved = (old.chunk_id, old.path) != (chunk_id, path)
        if status not in ("withdrawn", "elsewhere") and (stale != old.stale or moved):
            kind = types.WENT_STALE if stale else types.REVIVED if old.stale else types.MOVED
            news.append((kind, move))
        elif status == "fixed" and old.affected and not (affected or stale):
            news.append((types.REVIVED, move._replace(callee=True)))
    return news


def parts(db: Database, id: str) -> list[Part]:
    """All of a finding's, in the order of its line."""
    chunk_id, path, symbol, line, length, end, hash, offset = db.row(
        """SELECT f.chunk_id, f.path, nullif(f.symbol, ''), f.line, f.length, c.end_line, a.hash,
                  f.offset
           FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
                           LEFT JOIN chunks c ON c.key = a.chunk AND NOT a.in_doubt
           WHERE f.id = ?""",
        id,
    )
    lines = line, finding_places.end_of(line, length, end)
    return [
        Part(chunk_id, path, symbol, *lines, end is None, False, hash, offset),
        *finding_places.parts(db, id),
    ]


def line_in(start: int, end: int, line: int | None) -> int:
    return line if line is not None and start <= line <= end else start
