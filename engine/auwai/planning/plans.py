"""Making a plan, and keeping it complete as the code changes."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import apsw

from auwai import freshness
from auwai.errors import InputError
from auwai.formats import disk, source
from auwai.formats.fields import MAX_COUNT
from auwai.formats.tokens import estimate_tokens
from auwai.ledger import queries
from auwai.ledger.database import Database, among
from auwai.ledger.event_types import (
    PLAN_CREATED,
    PLAN_EXTENDED,
    MoreSegments,
    NewPlan,
    PlannedSegment,
)
from auwai.ledger.journal import Journal, batches
from auwai.ledger.queries import Chunk
from auwai.planning.packing import Item, pack
from auwai.review import targets, triage
from auwai.workspace import Workspace

CACHE = "plan.sqlite"
_SEGMENTS_PER_EVENT = 200


@dataclass(frozen=True)
class Plan:
    id: int
    path: str
    budget: int
    diffs: bool
    segments: int
    chunks: int
    tokens: int
    oversized: int  # segments that are one chunk over the budget


def create(work: Workspace, written: str | None, budget: int, diffs: bool) -> Plan:
    if not 1 <= budget <= MAX_COUNT:
        raise InputError("the budget must be a number of tokens, from 1 to 2^53")
    with freshness.writing(work, freshness.Extent.EVERYTHING) as journal:
        id = (work.db.value("SELECT max(id) FROM plans") or 0) + 1
        plan = Plan(id, targets.place(work, written), budget, diffs, 0, 0, 0, 0)
        segments = _new_segments(work, plan)
        journal.append(
            PLAN_CREATED, NewPlan(id, plan.path, budget, bool(diffs), next(segments, []))
        )
        for batch in segments:
            journal.append(PLAN_EXTENDED, MoreSegments(id, batch))
        write_cache(work.db, work.repo.file(CACHE))
        return current(work.db) or plan


def current(db: Database) -> Plan | None:
    row = db.row(
        """SELECT id, path, budget, diffs, segments, chunks, tokens
           FROM plans ORDER BY id DESC LIMIT 1"""
    )
    if row is None:
        return None
    id, path, budget, diffs, segments, chunks, tokens = row
    oversized = db.value("SELECT count(*) FROM segments WHERE plan = ? AND oversized", id)
    return Plan(id, path, budget, bool(diffs), segments, chunks, tokens, oversized)


def extend(work: Workspace, journal: Journal, plan: Plan) -> None:
    """Add segments for the unread chunks that no open segment holds."""
    for batch in _new_segments(work, plan):
        journal.append(PLAN_EXTENDED, MoreSegments(plan.id, batch))


def _new_segments(work: Workspace, plan: Plan) -> Iterator[list[PlannedSegment]]:
    db, tree = work.db, work.tree()
    held = set(
        db.column(
            """SELECT value FROM segments, json_each(chunk_ids)
               WHERE plan = ? AND status IN ('pending', 'leased')""",
            plan.id,
        )
    )
    wanted = "NOT v.read AND +c.scope IN (SELECT value FROM json_each(?))"
    items = []
    for chunk in queries.chunks_under(
        db, plan.path, wanted, among(work.repo.config.counted_scopes)
    ):
        if chunk.id not in held:
            short = plan.diffs and chunk.changed and as_diff(work, chunk, tree.text(chunk))
            tokens = short.tokens if short else chunk.tokens
            items.append(Item(chunk.id, chunk.path, chunk.scope, min(tokens, 2**32), chunk.changed))
    first = (db.value("SELECT max(id) FROM segments") or 0) + 1
    return batches(pack(items, plan.budget, first), _SEGMENTS_PER_EVENT)


@dataclass(frozen=True)
class Shortcut:
    base: str | None  # the hash of the text that was read
    diff: str
    tokens: int


def as_diff(work: Workspace, chunk: Chunk, text: bytes | None) -> Shortcut | None:
    """The chunk as a diff from what was read, if that is less than half its size.

    Both texts must match their hashes, or the diff could hide a change.
    """
    if not chunk.changed or text is None or source.digest(text) != chunk.hash:
        return None
    before = triage.predecessor(work, chunk, text)
    if before is None or source.digest(before[1]) != before[0]:
        return None
    diff = triage.hunks(before[1], text, chunk.start_line, chunk.start_line)
    tokens = estimate_tokens(diff.encode())
    # A copy of what was read has an empty diff, and nobody has seen it in its new place.
    return Shortcut(before[0], diff, tokens) if diff and tokens * 2 < chunk.tokens else None


def write_cache(db: Database, path: Path) -> None:
    """Copy the current plan and its segments into a database of their own."""
    with closing(apsw.Connection(":memory:")) as cache:
        for table, column in (("plans", "id"), ("segments", "plan")):
            cache.execute(db.value("SELECT sql FROM sqlite_schema WHERE name = ?", table))
            for row in db.rows(
                f"SELECT * FROM {table} WHERE {column} = (SELECT max(id) FROM plans)"
            ):
                cache.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        disk.replace(path, cache.serialize("main") or b"")
