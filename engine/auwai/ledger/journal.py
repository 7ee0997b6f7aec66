"""The one way that state changes: append an event and apply it, in the same transaction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from auwai.formats.fields import now
from auwai.git import checkout
from auwai.ledger import coverage
from auwai.ledger.db.database import Database, among, as_json, pages
from auwai.ledger.index import partitions
from auwai.ledger.index.producer import Producer, is_own_index, producer_of
from auwai.ledger.judge import read_queries
from auwai.ledger.log import event_types as types
from auwai.ledger.log import events
from auwai.ledger.log.codec import Body
from auwai.ledger.log.event_types import EventType, Renames
from auwai.ledger.log.events import Actor, Event
from auwai.ledger.marks import anchors, findings, plans, reads, reviews, texts

Item = TypeVar("Item")

ENTRIES_PER_EVENT = 1000
PROJECTIONS = (
    *("anchors", "renames", "reads", "bases", "undos", "calls", "labels", "findings"),
    *("finding_places", "finding_callees", "reviews", "review_undos"),
    *("plans", "segments", "handouts", "unapplied"),
)


def _apply_renames(db: Database, event: Event, body: Renames, dirty: set[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO renames VALUES (?, ?)", body.files)
    dirty.update(new for _, new in body.files)
    moved = anchors.resolve_touched(db, [new for _, new in body.files], (), (), dirty)
    findings.locate_touched(db, moved, {new for _, new in body.files})


# Events that are not here only inform.
_APPLY: dict[EventType[Any], Callable[[Database, Event, Any, set[str]], None]] = {
    types.READ: reads.apply_read,
    types.READ_IMPORTED: reads.apply_read,
    types.READ_UNDONE: reads.apply_undo,
    types.LABEL_SET: reads.apply_label,
    types.LABEL_IMPORTED: reads.apply_label,
    types.REVIEWED: reviews.apply_review,
    types.REVIEW_UNDONE: reviews.apply_undo,
    types.RECORDED: findings.apply_line,
    types.REVISED: findings.apply_line,
    types.RESTORED: findings.apply_line,
    types.BOUND: findings.apply_binding,
    types.WITHDRAWN: findings.apply_withdrawal,
    types.REVIVED: findings.apply_revival,
    types.FILED: findings.apply_filing,
    types.TAKEN_HOME: findings.apply_homecoming,
    types.WAS_HERE: findings.apply_whereabouts,
    types.ELSEWHERE: findings.apply_whereabouts,
    types.PLAN_CREATED: plans.apply_plan,
    types.PLAN_EXTENDED: plans.apply_segments,
    types.LEASED: plans.apply_lease,
    types.RELEASED: plans.apply_release,
    types.SKIPPED: plans.apply_skip,
    types.DONE: plans.apply_finish,
    types.RENAMED: _apply_renames,
}


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    return pages(items, ENTRIES_PER_EVENT)


class Journal:
    def __init__(
        self,
        db: Database,
        actor: Actor,
        root: Path | None = None,
        author: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.db = db
        self.actor = actor
        self.root = root  # where to find the source of what is read or found
        self.author = author  # of the checkout; asking git takes time, so only when needed
        self.dirty: set[str] = set()  # files whose coverage is behind
        self.counts: Counter[str] = Counter()  # what the next sync event will report
        self.kinds: set[str] = set()  # of the events that it has appended
        self.has_replayed = False
        self.authored: set[str] = set()  # the findings whose lines its actor has just written

    @cached_property
    def commit(self) -> str | None:
        """The one that is checked out."""
        return checkout.head(self.root) if self.root else None

    def append(
        self,
        type: EventType[Body],
        body: Body,
        *,
        time: str | None = None,
        by: Actor | None = None,
        identity: str | None = None,
    ) -> None:
        """Events with one `identity` count once, in whichever ledgers they were written."""
        if identity and events.is_known(self.db, identity):
            return
        actor = by or self.actor
        author = self.author() if actor.author is None else actor.author or None
        who = {"turn": actor.turn, "author": author, "agent": actor.agent, "commit": self.commit}
        who[events.SECONDHAND] = actor.secondhand or None
        data = type.encode(body) | {key: value for key, value in who.items() if value is not None}
        fields = (time or now(), type.kind, type.action, actor.session, as_json(data), identity)
        row = events.append(self.db, events.Row(0, *fields, ""))
        self.kinds.add(type.kind)
        if apply := _APPLY.get(type):
            apply(self.db, events.from_row(row, data), body, self.dirty)

    def adopt(self, row: events.Row, event: Event, log: str | None) -> None:
        """Append another ledger's event, keeping who, when and its identity."""
        stored = events.append(self.db, row._replace(origin=event.identity), log)
        self.kinds.add(event.kind)
        self._apply(events.from_row(stored, event.data))

    def set_producer(self, producer: Producer) -> None:
        db, before = self.db, producer_of(self.db)
        if before is producer:
            return
        if before or producer is Producer.UNCONFIRMED:
            self.append(types.PRODUCER_CHANGED, types.NewProducer(producer))
        db.set_meta(producer=producer)
        if Producer.AUWAI in (before, producer):
            # What one producer listed or cached says nothing about the other's chunks.
            for table in ("files", "blocks", "block_chunks", "exported"):
                db.execute(f"DELETE FROM {table}")
            db.set_meta(indexer_settings=None, export_digest=None, chunks_digest=None)

    def replay(self, log: Iterable[events.Row]) -> None:
        """Make the projections again."""
        self.has_replayed = True
        for table in PROJECTIONS:
            self.db.execute(f"DELETE FROM {table}")
        for row in log:
            # Most of a long log is syncs, which need no parsing.
            if (row.kind, row.action) != (types.SYNCED.kind, types.SYNCED.action):
                self._apply(events.from_row(row))

    def _apply(self, event: Event) -> None:
        if (type := types.type_of(event)) is None:
            self.db.execute("INSERT INTO unapplied VALUES (?)", (event.seq,))
        elif apply := _APPLY.get(type):
            apply(self.db, event, type.decode(event), self.dirty)

    def settle(self, *, keep_texts: bool = True) -> None:
        """Bring coverage and totals up to date with all that was applied. A caller that has kept
        the text of all that it marked can spare the search for texts."""
        if not self.dirty:
            return
        self.dirty.update(read_queries.files_built_on(self.db, self.dirty))
        anchors.resolve_twins(self.db, self.dirty)
        self.dirty.update(coverage.later_paths(self.db, self.dirty))
        self.dirty.discard("")
        coverage.update(self.db, self.dirty)
        partitions.update(self.db, self.dirty)
        if self.root and keep_texts:
            texts.keep(self.db, self.root, self.dirty)
        if is_own_index(self.db):
            insert = """INSERT INTO exported SELECT value, 0, NULL, 1 FROM json_each(?) WHERE 1
                        ON CONFLICT DO UPDATE SET behind = 1"""
            self.db.execute(insert, (among(self.dirty),))
        self.dirty.clear()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Undo what the block did if it raises, and leave the transaction open."""
        dirty, counts = self.dirty.copy(), self.counts.copy()
        self.db.execute("SAVEPOINT attempt")
        try:
            yield
        except Exception:
            if self.db.in_transaction:  # a full disk may have ended it
                self.db.execute("ROLLBACK TO attempt; RELEASE attempt")
            self.dirty, self.counts = dirty, counts
            raise
        self.db.execute("RELEASE attempt")
