"""Making a plan, and keeping it complete as the code changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from posixpath import commonpath

import apsw
import orjson

from auwai import freshness
from auwai.errors import InputError
from auwai.formats import disk
from auwai.formats.fields import MAX_COUNT
from auwai.indexer import patterns
from auwai.ledger.db.database import Database, pages
from auwai.ledger.journal import Journal
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import MoreSegments, NewPlan, PlannedSegment, ReaderChoice
from auwai.planning.packing import pack
from auwai.repo import Config
from auwai.subject.base import Items, Subject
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
    base: str | None = None  # of a change, whose units then stand for chunks
    readers: Readers = ANYONE
    paths: Sequence[str] = ()  # all that were named; `path` holds them
    entries: Sequence[tuple[str, str]] = ()  # paths and symbols; it holds only what they reach


def create(
    subject: Subject, paths: Sequence[str], budget: int, diffs: bool, base: str | None
) -> Plan:
    if not 1 <= budget <= MAX_COUNT:
        raise InputError("the budget must be a number of tokens, from 1 to 2^53")
    work, readers = subject.work, subject.readers
    subject.note_callers()  # which brings the calls up to date, without the lock
    with freshness.writing(work, subject.extent) as journal:
        id, places = (work.db.value("SELECT max(id) FROM plans") or 0) + 1, subject.places(paths)
        plan = Plan(id, commonpath(places), budget, bool(diffs), 0, 0, 0, 0, base, readers, places)
        plan = replace(plan, entries=subject.reach.entries if subject.reach else ())
        segments = _new_segments(work, plan, subject.related_together(subject.waiting(plan.paths)))
        by, not_by = list(readers.by), list(readers.not_by)
        choice = ReaderChoice(by, not_by, readers.human, readers.at_least)
        first = NewPlan(id, plan.path, budget, plan.diffs, next(segments, []), base)
        first = first._replace(paths=list(places) if len(places) > 1 else None)
        first = first._replace(readers=None if readers == ANYONE else choice)
        first = first._replace(entries=[list(each) for each in plan.entries] or None)
        journal.append(types.PLAN_CREATED, first)
        for batch in segments:
            journal.append(types.PLAN_EXTENDED, MoreSegments(id, batch))
        write_cache(work.db, work.repo.file(CACHE))
        return current(work.db) or plan


def current(db: Database) -> Plan | None:
    return by_id(db, db.value("SELECT max(id) FROM plans"))


def by_id(db: Database, id: int | None) -> Plan | None:
    query = """SELECT path, budget, diffs, segments, chunks, tokens, base, readers, paths, entries,
                      (SELECT count(*) FROM segments WHERE plan = ?1 AND oversized)
               FROM plans WHERE id = ?1"""
    row = db.row(query, id)
    if id is None or row is None:
        return None
    path, budget, diffs, segments, chunks, tokens, base, choice, paths, entries, oversized = row
    readers = Readers(**orjson.loads(choice)) if choice else ANYONE
    sizes, places = (segments, chunks, tokens, oversized), orjson.loads(paths or "[]") or [path]
    starts = tuple(map(tuple, orjson.loads(entries or "[]")))
    return Plan(id, path, budget, bool(diffs), *sizes, base, readers, tuple(places), starts)


def extend(
    work: Workspace, journal: Journal, plan: Plan, subject: Subject, withheld: Collection[str]
) -> set[str]:
    """Add segments for what is unread, and in no open segment. Returns those of the `withheld` ids
    that would have been among it."""
    items = list(subject.related_together(subject.waiting(plan.paths)))
    ids = {id for each in items for id in each.ids}
    wanted = ids if plan.readers == ANYONE else set(subject.wanted(ids))
    left_out = (ids - wanted).union(withheld)
    for batch in _new_segments(work, plan, (each.without(left_out) for each in items)):
        journal.append(types.PLAN_EXTENDED, MoreSegments(plan.id, batch))
    return wanted.intersection(withheld)


def _new_segments(
    work: Workspace, plan: Plan, items: Iterable[Items]
) -> Iterator[list[PlannedSegment]]:
    db, config = work.db, work.repo.config
    query = """SELECT value FROM segments, json_each(chunk_ids)
               WHERE plan = ? AND status IN ('pending', 'leased')"""
    planned = set(db.column(query, plan.id))
    first = (db.value("SELECT max(id) FROM segments") or 0) + 1
    free = (each.without(planned) for each in items) if planned else items
    priority = None if plan.entries else lru_cache(1)(partial(_priority, config))
    return pages(pack(free, plan.budget, first, priority), _SEGMENTS_PER_EVENT)


def _priority(config: Config, path: str) -> int:
    """Below 0 for `[plan] first`, above for `last`; within each, by the first pattern to match."""
    for globs, lowest in ((config.plan_first, -len(config.plan_first)), (config.plan_last, 1)):
        if globs and patterns.match(globs, path):
            return next(n for n, glob in enumerate(globs, lowest) if patterns.match((glob,), path))
    return 0


def write_cache(db: Database, path: Path) -> None:
    """Copy the current plan and its segments into a database of their own."""
    with disk.replacing(path) as draft, closing(apsw.Connection(draft.name)) as copy:
        # The draft is synced and renamed as a whole, so it needs no journal.
        copy.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN").fetchall()
        for table, column in (("plans", "id"), ("segments", "plan")):
            copy.execute(db.value("SELECT sql FROM sqlite_schema WHERE name = ?", table))
            query = f"SELECT * FROM {table} WHERE {column} = (SELECT max(id) FROM plans)"
            for row in db.execute(query):
                copy.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        copy.execute("COMMIT")
