"""The hash-chained log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import repeat
from typing import Any, NamedTuple

import orjson

from auwai.errors import LedgerError
from auwai.ledger.database import Database, as_json

KINDS = ("sync", "read", "finding", "label", "plan", "segment")
COLUMNS = "seq, time, kind, action, session, data, origin, hash"

Data = dict[str, Any]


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
    seq: int
    time: str
    kind: str
    action: str
    session: str | None
    data: Data
    origin: str | None
    hash: str

    @property
    def identity(self) -> str:
        """The same in every ledger that this event was merged into."""
        return self.origin or self.hash


def append(
    db: Database,
    time: str,
    kind: str,
    action: str,
    session: str | None,
    data: Data,
    origin: str | None = None,
) -> Event:
    seq, previous = head(db)
    row = (seq + 1, time, kind, action, session, as_json(data), origin)
    hash = _link(previous, row)
    db.execute(f"INSERT INTO events ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, hash))
    return Event(seq + 1, time, kind, action, session, data, origin, hash)


def head(db: Database) -> tuple[int, str]:
    last = db.row("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1")
    return last or (0, "")


def _link(previous: object, row: tuple[object, ...]) -> str:
    return sha256(orjson.dumps([previous, *row], default=repr)).hexdigest()


def rows(db: Database, condition: str = "1", *values: Any) -> Iterator[Row]:
    stored = db.execute(f"SELECT {COLUMNS} FROM events WHERE {condition} ORDER BY seq", values)
    return map(tuple.__new__, repeat(Row), stored)


def from_row(row: Row) -> Event:
    seq, time, kind, action, session, data, origin, hash = row
    try:
        return Event(seq, time, kind, action, session, orjson.loads(data), origin, hash)
    except ValueError:
        raise LedgerError(f"event {seq} is damaged; run `auwai verify`") from None


def broken_links(log: Iterable[Row]) -> Iterator[str]:
    seq, previous = 0, ""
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
