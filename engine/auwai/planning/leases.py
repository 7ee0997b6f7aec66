"""Handing segments out, and taking them back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import orjson

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.formats.fields import now, seconds_after
from auwai.ledger.db.database import Database
from auwai.ledger.journal import Journal
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import Finish, SegmentId
from auwai.planning import handouts, plans
from auwai.planning.plans import Plan
from auwai.subject import reach
from auwai.subject.base import Offer, Outdated, Subject
from auwai.subject.opening import open_subject
from auwai.viewing import fitting, receipts
from auwai.viewing.handed import Handed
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
    more: bool = False  # this is not all of the segment: the rest follows after `done`


@dataclass(frozen=True)
class Done:
    segment: int
    chunks: int  # now read
    tokens: int
    changed: int  # since they were handed out; they rejoin the plan
    units: int = 0  # as `chunks`, if they were the units of a change
    unfinished: bool = False  # it was a part of a chunk, which counts only with its last part


class Request(NamedTuple):
    seconds: float
    max_bytes: int | None
    measure: Callable[[Segment], int] | None


def next_segment(work: Workspace, request: Request, base: str | None = None) -> Segment:
    if not 0 <= request.seconds <= _LONGEST_LEASE:
        raise InputError("a lease lasts from 0 seconds to a year")
    db = work.db
    surveyed = False
    misses = 0
    while misses < _ATTEMPTS:
        plan = _current_plan(work, base)
        # Only adding to the plan needs to know what its entry points reach now.
        reached = reach.of_entries(work, plan.entries) if plan.entries and surveyed else None
        subject = open_subject(work, plan.base, plan.readers, as_diffs=plan.diffs, reach=reached)
        subject.note_callers()
        behind: set[str] = set()
        with freshness.writing(work) as journal:
            if db.value("SELECT max(id) FROM plans") != plan.id:
                continue
            earlier = handouts.of_earlier_plans(db, plan.id, work.actor.session)
            held = {id for each in earlier for id in each.ids()}
            id, wanted = _free_segment(journal, plan, subject, held)
            if id is None and surveyed:
                missed = plans.extend(work, journal, plan, subject, held)
                id, wanted = _free_segment(journal, plan, subject, held)
                if id is None:
                    pending, leased = _progress(db, plan)
                    leased += sum(not missed.isdisjoint(each.ids()) for each in earlier)
                    return Segment(None, plan.id, pending, leased, base=plan.base)
            if id is not None:
                try:
                    segment = _lease(journal, plan, id, subject.offers(wanted), request)
                except Outdated as outdated:
                    behind = outdated.paths
                else:
                    subject.remember(segment.chunks)
                    return segment
        # Either the plan ran out, and new code may have appeared; or a file changed under it.
        freshness.ensure(work, behind or subject.extent)
        surveyed = surveyed or id is None
        misses += id is not None and len(subject.wanted(wanted)) == len(wanted)
    raise InputError("the source does not match the index; run `auwai index`")


def _current_plan(work: Workspace, base: str | None) -> Plan:
    """With a `base`, it must be of that change."""
    plan = plans.current(work.db)
    if plan is None or base not in (None, plan.base):
        command = "auwai plan" if base is None else f"auwai plan --base {base}"
        lack = "there is no plan yet" if plan is None else "the current plan is not of that change"
        raise TargetError(f"{lack}; make one with `{command}`", "no_plan")
    return plan


def _free_segment(
    journal: Journal, plan: Plan, subject: Subject, held: Collection[str]
) -> tuple[int | None, list[str]]:
    """The session's own segment, else an expired one, else the first that waits; and what is left
    of it. What is `held` rejoins the plan at its end, if it is unread then."""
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
        planned = [id for id in orjson.loads(row[1]) if id not in held]
        if wanted := set(subject.wanted(planned)):
            return row[0], [id for id in planned if id in wanted]
        journal.append(types.SKIPPED, SegmentId(row[0]))
    return None, []


def _lease(journal: Journal, plan: Plan, id: int, offers: list[Offer], request: Request) -> Segment:
    db, expires = journal.db, seconds_after(now(), round(request.seconds, 3))
    query = "SELECT status, kind, partition, oversized FROM segments WHERE id = ?"
    status, kind, partition, oversized = db.row(query, id)
    pending, leased = _progress(db, plan)
    if status == "pending":
        pending, leased = pending - 1, leased + 1
    empty = Segment(id, plan.id, pending, leased, kind, partition, bool(oversized), expires)

    def holding(pieces: list[Handed]) -> Segment:
        more = len(pieces) < len(offers) or bool(pieces[-1].chars_after)
        tokens = sum(each.tokens for each in pieces)
        return replace(empty, tokens=tokens, chunks=pieces, base=plan.base, more=more)

    limit, measure = None, request.measure or (lambda segment: len(orjson.dumps(segment)))
    if request.max_bytes is not None:
        limit = fitting.Limit(request.max_bytes, lambda pieces: measure(holding(pieces)))
    start = handouts.resume_at(db, id, journal.actor.session, offers[0])
    pieces = fitting.fitting([each.handed for each in offers], limit, start)
    if not pieces and request.measure:
        raise InputError(f"no part of {offers[0].handed.path} fits in a result; raise --max-bytes")
    pieces = pieces or fitting.fitting([offers[0].handed], None, start)  # the API promises one
    journal.append(types.LEASED, handouts.lease_of(id, expires, offers, pieces))
    return holding(pieces)


def _progress(db: Database, plan: Plan) -> tuple[int, int]:
    query = "SELECT count(*) FROM segments WHERE plan = ? AND status = ?"
    return db.value(query, plan.id, "pending"), db.value(query, plan.id, "leased")


def done(work: Workspace, id: int, base: str | None = None) -> Done:
    db, session = work.db, work.actor.session
    paths = {entry.at.path for entry in handouts.to_finish(db, id, session).lease.chunks}
    plan = plans.by_id(db, db.value("SELECT plan FROM segments WHERE id = ?", id))
    if plan is None or base not in (None, plan.base):
        raise TargetError(f"segment {id} is not of the change from {base}; leave out --base")
    subject = open_subject(work, plan.base, plan.readers, as_diffs=plan.diffs)
    with freshness.writing(work, paths) as journal:
        holder, lease, already = handout = handouts.to_finish(db, id, session)
        if already:
            return Done(id, 0, 0, 0)
        ids = handout.ids()
        if work.recipient.script:  # only a text that is still at hand can be looked for
            texts = handouts.still_offered(lease, subject.offers(subject.present(ids)))
            receipts.require_shown(work, texts.values())
            ids &= texts.keys()
        if holder.session != session:
            journal.actor = holder
        if lease.part and lease.part.resume:
            # Nobody else could go on from here, so the reader keeps the segment.
            journal.append(types.DONE, Finish(id, holder.session, stays_leased=True))
            return Done(id, 0, 0, 0, unfinished=True)
        reads = [each for each in lease.chunks if each.at.id in ids]
        marked = subject.credit(journal, [*reads, *(u for u in lease.units if u.id in ids)], id)
        changed = marked.changed + len(handout.ids() - ids)
        planned, is_anothers = db.row(
            "SELECT chunk_ids, status = 'leased' AND session IS NOT ? FROM segments WHERE id = ?",
            *(holder.session, id),
        )
        left = subject.wanted(set(orjson.loads(planned)) - handout.ids())
        journal.append(types.DONE, Finish(id, holder.session, bool(left and is_anothers)))
        if left and not is_anothers:
            journal.append(types.RELEASED, SegmentId(id))
        return Done(id, marked.chunks, marked.tokens, changed, marked.units)


def release(work: Workspace, id: int | None) -> list[int]:
    """Give back one segment, whoever holds it; or all that the session holds."""
    with freshness.writing(work) as journal:
        leased = work.db.rows("SELECT id, session FROM segments WHERE status = 'leased'")
        session = work.actor.session
        mine = [n for n, holder in leased if n == id or (id is None and holder == session)]
        if id is not None and not mine:
            raise TargetError(f"segment {id} is not leased")
        for segment in mine:
            journal.append(types.RELEASED, SegmentId(segment))
    return mine
