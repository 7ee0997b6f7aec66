"""The hash-chained log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import repeat
from typing import Any, NamedTuple

import orjson

from auwai.errors import LedgerError
from auwai.ledger.db.database import Database, as_json

KINDS = ("sync", "read", "review", "finding", "label", "plan", "segment")
# The streams that events are shared in. Findings have their own, as they are sent only on request.
MARKS, FINDINGS = STREAMS = "marks", "findings"
COLUMNS = "seq, time, kind, action, session, data, origin, hash"
# Marks an event that a ledger only found, in a file or a merge. No signature vouches for it.
SECONDHAND = "secondhand"

Data = dict[str, Any]


class Actor(NamedTuple):
    """Who acts."""

    session: str | None = None
    turn: int | str | None = None
    agent: bool | None = False  # None: not known
    author: str | None = None  # None: whoever works in this checkout; "": not known
    secondhand: bool = False


class Row(NamedTuple):
    """An event as it is stored."""

    seq: int
    time: str
    kind: str
    action: str
    session: str | None
    data: str
    origin: str | None
    hash: str


@dataclass(frozen=True)
class Event:
    """An entry of the log."""

    seq: int
    time: str
    kind: str
    action: str
    session: str | None
    data: Data
    origin: str | None
    hash: str
    # These three are in `data` too. Events of format version 1 have none.
    author: str | None = None
    agent: bool | None = None
    commit: str | None = None

    @property
    def identity(self) -> str:
        """The same in every ledger that this event was merged into."""
        return self.origin or self.hash


def append(db: Database, draft: Row, log: str | None = None) -> Row:
    """Give `draft` the next place in the chain. `log` names the one that it came from."""
    row = chained(head(db), draft)
    insert = f"INSERT INTO events ({COLUMNS}, log) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    db.execute(insert, (*row, log))
    return row


def chained(after: tuple[int, str], draft: Row) -> Row:
    """`draft` as the event that follows this number and hash."""
    fields = (after[0] + 1, *draft[1:-1])
    return Row._make((*fields, _link(after[1], fields)))


def is_known(db: Database, identity: str) -> bool:
    return bool(db.row("SELECT 1 FROM events WHERE coalesce(origin, hash) = ?", identity))


def with_logs(db: Database, condition: str, *values: Any) -> Iterator[tuple[Event, str | None]]:
    """Each with the log that it came from."""
    query = f"SELECT {COLUMNS}, log FROM events WHERE {condition} ORDER BY seq"
    return ((from_row(Row._make(row)), log) for *row, log in db.execute(query, values))


def copies(db: Database, identity: str) -> list[tuple[Event, str | None]]:
    """The event, or its parts."""
    return list(with_logs(db, "coalesce(origin, hash) = ?", identity))


def as_secondhand(row: Row, data: Data) -> Row:
    return row._replace(data=as_json(data | {SECONDHAND: True}))


def head(db: Database) -> tuple[int, str]:
    last = db.row("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1")
    return last or (0, "")


def _link(previous: object, row: tuple[object, ...]) -> str:
    return sha256(orjson.dumps([previous, *row], default=repr)).hexdigest()


def rows(db: Database, condition: str = "1", *values: Any) -> Iterator[Row]:
    stored = db.execute(f"SELECT {COLUMNS} FROM events WHERE {condition} ORDER BY seq", values)
    return map(tuple.__new__, repeat(Row), stored)


def from_row(row: Row, data: Data | None = None) -> Event:
    """`data` spares the parsing of the row's."""
    try:
        data = orjson.loads(row.data) if data is None else data
        who = data.get("author"), data.get("agent"), data.get("commit")
    except (ValueError, AttributeError):
        raise LedgerError(f"event {row.seq} is damaged; run `auwai verify`") from None
    seq, time, kind, action, session, _, origin, hash = row
    return Event(seq, time, kind, action, session, data, origin, hash, *who)


def broken_links(log: Iterable[Row], after: tuple[int, str] = (0, "")) -> Iterator[str]:
    seq, previous = after
    for row in log:
        if row.seq == seq + 2:
            yield f"event {seq + 1} is missing"
        elif row.seq > seq + 2:
            yield f"events {seq + 1} to {row.seq - 1} are missing"
        elif row.seq != seq + 1:
            yield f"event {row.seq} is out of order"
        elif _link(previous, row[:-1]) != row.hash:
            yield f"event {row.seq} does not match its hash: it, or the one before it, was edited"
        seq, previous = row.seq, row.hash
