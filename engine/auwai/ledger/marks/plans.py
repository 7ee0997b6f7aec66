"""Plans and segments: applying their events."""

from auwai.ledger.db.database import Database, as_json
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import Finish, Lease, MoreSegments, NewPlan, SegmentId
from auwai.ledger.log.events import Event


def apply_plan(db: Database, event: Event, body: NewPlan, dirty: set[str]) -> None:
    readers = body.readers and as_json(codec.encode(body.readers))
    more = readers, *(each and as_json(each) for each in (body.paths, body.entries))
    db.execute(
        """INSERT INTO plans (id, time, path, budget, diffs, base, readers, paths, entries)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (body.plan, event.time, body.path, body.budget, body.diffs, body.base, *more),
    )
    apply_segments(db, event, MoreSegments(body.plan, body.segments), dirty)


def apply_segments(db: Database, event: Event, body: MoreSegments, dirty: set[str]) -> None:
    new = body.segments
    before = db.value(
        """UPDATE plans SET segments = segments + ?1, chunks = chunks + ?2, tokens = tokens + ?3
           WHERE id = ?4 RETURNING segments - ?1""",
        *(len(new), sum(len(s.chunk_ids) for s in new), sum(s.tokens for s in new), body.plan),
    )
    insert = """INSERT INTO segments (id, kind, partition, tokens, oversized, chunk_ids, plan,
                                      position, status)
                VALUES (?, ?, ?, ?, ?, ?, ?, ? + ?, 'pending')"""
    rows = ((s.id, s.kind, s.partition, s.tokens, s.oversized, as_json(s.chunk_ids)) for s in new)
    db.executemany(insert, ((*row, body.plan, before, n) for n, row in enumerate(rows, 1)))


def apply_lease(db: Database, event: Event, body: Lease, dirty: set[str]) -> None:
    handed = (as_json(codec.encode(each)) for each in (body.chunks, body.units, body.part))
    insert = """REPLACE INTO handouts (segment, session, author, agent, chunks, units, part)
                VALUES (?, ?, ?, ?, ?, ?, ?)"""
    db.execute(insert, (body.segment, event.session or "", event.author, event.agent, *handed))
    _set_status(db, body.segment, "leased", event.session, body.expires)


def apply_release(db: Database, event: Event, body: SegmentId, dirty: set[str]) -> None:
    _set_status(db, body.segment, "pending")


def apply_skip(db: Database, event: Event, body: SegmentId, dirty: set[str]) -> None:
    _set_status(db, body.segment, "skipped")


def apply_finish(db: Database, event: Event, body: Finish, dirty: set[str]) -> None:
    update = "UPDATE handouts SET done = 1 WHERE segment = ? AND session = ?"
    db.execute(update, (body.segment, body.holder or ""))
    if not body.stays_leased:
        _set_status(db, body.segment, "done", body.holder)


def _set_status(
    db: Database, segment: int, status: str, holder: str | None = None, expires: str | None = None
) -> None:
    update = "UPDATE segments SET status = ?, session = ?, expires = ? WHERE id = ?"
    db.execute(update, (status, holder, expires, segment))
