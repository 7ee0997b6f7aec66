"""Handing segments out, and taking them back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.formats.fields import now, seconds_after
from auwai.ledger import codec
from auwai.ledger import event_types as types
from auwai.ledger.database import Database
from auwai.ledger.event_types import Finish, Lease, SegmentId
from auwai.ledger.journal import Journal
from auwai.planning import material, plans
from auwai.planning.material import Handout, Material
from auwai.planning.plans import Plan
from auwai.review.handed import Handed
from auwai.workspace import Workspace

_LONGEST_LEASE = 366 * 24 * 3600
_ATTEMPTS = 20


@dataclass(frozen=True)
class Segment:
    segment: int | None  # None when none is free
    plan: int
    pending: int  # segments that still wait for a reader
    leased: int  # segments that readers hold, this one included
    kind: str | None = None
    partition: str | None = None
    oversized: bool = False
    expires: str | None = None
    tokens: int = 0
    chunks: list[Handed] = field(default_factory=list)
    base: str | None = None  # if the chunks are the units of a change


@dataclass(frozen=True)
class Done:
    segment: int
    chunks: int  # now read
    tokens: int
    changed: int  # since they were handed out; they rejoin the plan
    units: int = 0  # as `chunks`, if they were the units of a change


def next_segment(
    work: Workspace, seconds: float, max_bytes: int | None = None, base: str | None = None
) -> Segment:
    if not 0 <= seconds <= _LONGEST_LEASE:
        raise InputError("a lease lasts from 0 seconds to a year")
    db = work.db
    surveyed = False
    misses = 0
    while misses < _ATTEMPTS:
        plan = _current_plan(work, base)
        to_read = material.of_plan(work, plan.base, plan.diffs, plan.readers)
        behind: set[str] = set()
        with freshness.writing(work) as journal:
            if db.value("SELECT max(id) FROM plans") != plan.id:
                continue
            id, wanted = _free_segment(journal, plan, to_read)
            if id is None and (surveyed or plan.base is not None):
                plans.extend(journal, plan, to_read)
                id, wanted = _free_segment(journal, plan, to_read)
                if id is None:
                    return Segment(None, plan.id, *_progress(db, plan), base=plan.base)
            if id is not None:
                handout = to_read.hand_out(wanted, max_bytes)
                if isinstance(handout, Handout):
                    return _lease(journal, plan, id, handout, seconds)
                behind = handout
        # Either the plan ran out, and new code may have appeared; or a file changed under it.
        freshness.ensure(work, behind or freshness.Extent.EVERYTHING)
        surveyed = surveyed or id is None
        misses += id is not None and to_read.wanted(wanted) == wanted
    raise InputError("the source does not match the index; run `auwai index`")


def _current_plan(work: Workspace, base: str | None) -> Plan:
    """With a `base`, it must be of that change."""
    plan = plans.current(work.db)
    if plan is None or base not in (None, plan.base):
        command = "auwai plan" if base is None else f"auwai plan --base {base}"
        lack = "there is no plan yet" if plan is None else "the current plan is not of that change"
        raise TargetError(f"{lack}; make one with `{command}`")
    return plan


def _free_segment(journal: Journal, plan: Plan, to_read: Material) -> tuple[int | None, list[str]]:
    """The session's own segment, else an expired one, else the first that waits."""
    db = journal.db
    while row := db.row(
        """SELECT id, chunk_ids FROM segments
           WHERE plan = ?1 AND status = 'leased' AND (session IS ?2 OR expires <= ?3)
           ORDER BY session IS NOT ?2, position LIMIT 1""",
        *(plan.id, journal.actor.session, now()),
    ) or db.row(
        """SELECT id, chunk_ids FROM segments WHERE plan = ? AND status = 'pending'
           ORDER BY position LIMIT 1""",
        plan.id,
    ):
        if wanted := to_read.wanted(orjson.loads(row[1])):
            return row[0], wanted
        journal.append(types.SKIPPED, SegmentId(row[0]))
    return None, []


def _lease(journal: Journal, plan: Plan, id: int, handout: Handout, seconds: float) -> Segment:
    db, expires = journal.db, seconds_after(now(), round(seconds, 3))
    journal.append(types.LEASED, handout.lease._replace(segment=id, expires=expires))
    kind, partition, oversized = db.row(
        "SELECT kind, partition, oversized FROM segments WHERE id = ?", id
    )
    tokens = sum(each.tokens for each in handout.handed)
    pending, leased = _progress(db, plan)
    about = (kind, partition, bool(oversized), expires, tokens)
    return Segment(id, plan.id, pending, leased, *about, handout.handed, plan.base)


def _progress(db: Database, plan: Plan) -> tuple[int, int]:
    query = "SELECT count(*) FROM segments WHERE plan = ? AND status = ?"
    return db.value(query, plan.id, "pending"), db.value(query, plan.id, "leased")


class _Held(NamedTuple):
    holder: str
    lease: Lease
    done: bool


def _held(work: Workspace, id: int) -> _Held:
    """What the session was handed. With no session, the segment's only handout will do."""
    db, session = work.db, work.actor.session or ""
    if not 0 < id < 2**63 or not db.row("SELECT 1 FROM segments WHERE id = ?", id):
        raise TargetError(f"there is no segment {id}; `auwai next` hands one out")
    handouts = db.rows("SELECT session, chunks, units, done FROM handouts WHERE segment = ?", id)
    for holder, chunks, units, done in handouts:
        if holder == session or (not session and len(handouts) == 1):
            lease = {"chunks": orjson.loads(chunks), "units": orjson.loads(units)}
            return _Held(
                holder, codec.decode(Lease, lease | {"segment": id, "expires": ""}), bool(done)
            )
    holders = ", ".join(holder or "a reader with no session" for holder, *_ in handouts)
    raise TargetError(
        f"segment {id} was handed to {holders}; pass the same --session as to `auwai next`"
        if handouts
        else f"segment {id} has not been handed out; get one with `auwai next`"
    )


def done(work: Workspace, id: int, base: str | None = None) -> Done:
    db = work.db
    paths = {entry.at.path for entry in _held(work, id).lease.chunks}
    plan = plans.by_id(db, db.value("SELECT plan FROM segments WHERE id = ?", id))
    if plan is None or base not in (None, plan.base):
        raise TargetError(f"segment {id} is not of the change from {base}; leave out --base")
    to_read = material.of_plan(work, plan.base, plan.diffs, plan.readers)
    with freshness.writing(work, paths) as journal:
        holder, lease, already = _held(work, id)
        if already:
            return Done(id, 0, 0, 0)
        number, tokens = to_read.credit(journal, lease)
        journal.append(types.DONE, Finish(id, holder or None))
        ids = {*(entry.at.id for entry in lease.chunks), *(unit.id for unit in lease.units)}
        planned = orjson.loads(db.value("SELECT chunk_ids FROM segments WHERE id = ?", id))
        if to_read.wanted(set(planned) - ids):
            journal.append(types.RELEASED, SegmentId(id))
        changed = len(lease.chunks) + len(lease.units) - number
        return Done(id, number, tokens, changed, number if lease.units else 0)


def release(work: Workspace, id: int | None) -> list[int]:
    """Give back one segment, whoever holds it; or all that the session holds."""
    with freshness.writing(work) as journal:
        leased = work.db.rows("SELECT id, session FROM segments WHERE status = 'leased'")
        mine = [
            n for n, holder in leased if n == id or (id is None and holder == work.actor.session)
        ]
        if id is not None and not mine:
            raise TargetError(f"segment {id} is not leased")
        for segment in mine:
            journal.append(types.RELEASED, SegmentId(segment))
    return mine
