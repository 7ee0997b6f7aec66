"""Handing segments out, and taking them back."""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import orjson

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.formats import source
from auwai.formats.fields import now, seconds_after
from auwai.ledger import anchors, codec, credit, queries
from auwai.ledger import event_types as types
from auwai.ledger.credit import Evidence
from auwai.ledger.database import Database
from auwai.ledger.event_types import Finish, Lease, ReadEntry, SegmentId
from auwai.ledger.journal import Journal
from auwai.ledger.producer import is_own_index
from auwai.ledger.queries import Chunk, Finding
from auwai.ledger.texts import Tree
from auwai.planning import plans
from auwai.planning.plans import Plan
from auwai.review import shown
from auwai.workspace import Workspace

_LONGEST_LEASE = 366 * 24 * 3600
_ATTEMPTS = 20


@dataclass(frozen=True)
class Handed:
    id: str
    path: str
    start_line: int
    end_line: int
    symbol: str
    tokens: int
    label: str | None
    changed: bool
    text: str | None  # None if the source is not at hand
    is_diff: bool  # `text` is a diff from the text that was read
    findings: list[Finding]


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


@dataclass(frozen=True)
class Done:
    segment: int
    chunks: int  # now read
    tokens: int
    changed: int  # since they were handed out; they rejoin the plan


def next_segment(work: Workspace, seconds: float, max_bytes: int | None = None) -> Segment:
    if not 0 <= seconds <= _LONGEST_LEASE:
        raise InputError("a lease lasts from 0 seconds to a year")
    db = work.db
    surveyed = False
    misses = 0
    while misses < _ATTEMPTS:
        with freshness.writing(work) as journal:
            plan = plans.current(db)
            if plan is None:
                raise TargetError("there is no plan yet; make one with `auwai plan`")
            id, chunks = _free_segment(journal, plan)
            if id is None and surveyed:
                plans.extend(work, journal, plan)
                id, chunks = _free_segment(journal, plan)
                if id is None:
                    return Segment(None, plan.id, *_progress(db, plan))
            if id is not None and (
                segment := _lease(work, journal, plan, id, chunks, seconds, max_bytes)
            ):
                return segment
        # Either the plan ran out, and new code may have appeared; or a file changed under it.
        freshness.ensure(work, {chunk.path for chunk in chunks} or freshness.Extent.EVERYTHING)
        surveyed = surveyed or id is None
        misses += id is not None and chunks == queries.chunks_by_id(db, [c.id for c in chunks])
    raise InputError("the source does not match the index; run `auwai index`")


def _free_segment(journal: Journal, plan: Plan) -> tuple[int | None, list[Chunk]]:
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
        id, ids = row[0], orjson.loads(row[1])
        unread = {chunk.id: chunk for chunk in queries.chunks_by_id(db, ids) if not chunk.read}
        if unread:
            return id, list(unread.values())
        journal.append(types.SKIPPED, SegmentId(id))
    return None, []


def _lease(
    work: Workspace,
    journal: Journal,
    plan: Plan,
    id: int,
    chunks: list[Chunk],
    seconds: float,
    max_bytes: int | None,
) -> Segment | None:
    """None if our own index is behind one of the chunks."""
    db, tree = work.db, work.tree()
    handed, items = [], []
    for chunk in chunks:
        text = tree.text(chunk)
        if text is None and is_own_index(db):
            return None
        item = ReadEntry(anchors.of_chunk(db, chunk.id))
        if text is not None and (digest := source.digest(text)) != chunk.hash:
            item = item._replace(shown=digest)  # another producer's hash may outlive an edit
        printed, tokens = None if text is None else source.as_text(text), chunk.tokens
        if short := plan.diffs and plans.as_diff(work, chunk, text):
            item = item._replace(via="diff", base=short.base)
            printed, tokens = short.diff, short.tokens
        items.append(item)
        place = (chunk.id, chunk.path, chunk.start_line, chunk.end_line, chunk.symbol)
        findings = queries.open_findings_on(db, chunk)
        handed.append(
            Handed(*place, tokens, chunk.label, chunk.changed, printed, bool(short), findings)
        )
    if max_bytes is not None:
        sizes = accumulate(len(orjson.dumps(each)) for each in handed)
        fitting = max(1, sum(size <= max_bytes for size in sizes))
        del handed[fitting:], items[fitting:]
    expires = seconds_after(now(), round(seconds, 3))
    journal.append(types.LEASED, Lease(id, expires, items))
    shown.remember(work, shown.whole(chunks[: len(handed)]))
    kind, partition, oversized = db.row(
        "SELECT kind, partition, oversized FROM segments WHERE id = ?", id
    )
    pending, leased = _progress(db, plan)
    tokens = sum(each.tokens for each in handed)
    return Segment(
        id, plan.id, pending, leased, kind, partition, bool(oversized), expires, tokens, handed
    )


def _progress(db: Database, plan: Plan) -> tuple[int, int]:
    query = "SELECT count(*) FROM segments WHERE plan = ? AND status = ?"
    return db.value(query, plan.id, "pending"), db.value(query, plan.id, "leased")


class _Handout(NamedTuple):
    holder: str
    entries: list[ReadEntry]
    done: bool


def _handout(work: Workspace, id: int) -> _Handout:
    """What the session was handed. With no session, the segment's only handout will do."""
    db, session = work.db, work.actor.session or ""
    if not 0 < id < 2**63 or not db.row("SELECT 1 FROM segments WHERE id = ?", id):
        raise TargetError(f"there is no segment {id}; `auwai next` hands one out")
    handouts = db.rows("SELECT session, chunks, done FROM handouts WHERE segment = ?", id)
    for holder, chunks, done in handouts:
        if holder == session or (not session and len(handouts) == 1):
            entries = [codec.decode(ReadEntry, each) for each in orjson.loads(chunks)]
            return _Handout(holder, entries, bool(done))
    holders = ", ".join(holder or "a reader with no session" for holder, *_ in handouts)
    raise TargetError(
        f"segment {id} was handed to {holders}; pass the same --session as to `auwai next`"
        if handouts
        else f"segment {id} has not been handed out; get one with `auwai next`"
    )


def done(work: Workspace, id: int) -> Done:
    db = work.db
    paths = {entry.at.path for entry in _handout(work, id).entries}
    with freshness.writing(work, paths) as journal:
        holder, entries, already = _handout(work, id)
        if already:
            return Done(id, 0, 0, 0)
        ids, tree = {entry.at.id for entry in entries}, work.tree()
        current = {chunk.id: chunk for chunk in queries.chunks_by_id(db, ids)}
        # Each read is anchored to the text that was handed out, so it cannot count for other text.
        earned = [
            entry
            for entry in entries
            if _as_shown(entry, current.get(entry.at.id), tree) and _base_stands(db, entry)
        ]
        credit.credit(journal, map(Evidence, earned), via="plan", segment=id)
        journal.append(types.DONE, Finish(id, holder or None))
        planned = orjson.loads(db.value("SELECT chunk_ids FROM segments WHERE id = ?", id))
        if not all(chunk.read for chunk in queries.chunks_by_id(db, set(planned) - ids)):
            journal.append(types.RELEASED, SegmentId(id))
        anchored = "c.key IN (SELECT chunk FROM anchors WHERE id = ? AND hash IS ?) AND v.read"
        read = {
            c for each in earned for c in queries.chunks(db, anchored, each.at.id, each.at.hash)
        }
        return Done(id, len(read), sum(chunk.tokens for chunk in read), len(entries) - len(read))


def _as_shown(entry: ReadEntry, chunk: Chunk | None, tree: Tree) -> bool:
    if chunk is None or chunk.hash != entry.at.hash or entry.shown is None:
        return True
    text = tree.text(chunk)
    return text is not None and source.digest(text) == entry.shown


def _base_stands(db: Database, entry: ReadEntry) -> bool:
    """A diff is worth nothing once the read that it builds on has been undone."""
    read = (
        "SELECT 1 FROM anchors a JOIN reads r ON r.anchor = a.key WHERE a.hash = ? AND NOT undone"
    )
    return entry.via != "diff" or bool(db.row(read, entry.base))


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
