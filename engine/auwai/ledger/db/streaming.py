"""Handing out a long listing at the caller's pace, from one state of the ledger.

While a query is open, the write-ahead log grows with every write. So if the caller pauses, as a
pager does, and someone writes, a thread moves the rest of the rows to a temporary file.
"""

import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import IO, Generic, TypeVar

from auwai.formats import disk
from auwai.ledger.db import database
from auwai.ledger.db.database import Database

Row = TypeVar("Row")

_ROWS_AT_ONCE = 200
_PAUSE_SECONDS = 0.25


def stream(path: Path, query: Callable[[Database], Iterator[Row]]) -> Iterator[Row]:
    """From a connection of its own, so that the caller can write while iterating."""
    with (
        database.explained(path),
        closing(database.connect_to_read(path)) as db,
        closing(_Listing(db, query(db))) as listing,
    ):
        while batch := listing.take():
            yield from batch


class _Listing(Generic[Row]):
    def __init__(self, db: Database, rows: Iterator[Row]) -> None:
        self._db, self._rows = db, rows
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._batches = 0
        self._spilt: Iterator[list[Row]] | None = None
        self._wal = disk.stamp(f"{db.path}-wal")

    def take(self) -> list[Row]:
        with self._turn:
            self._batches += 1
            if self._spilt:
                return next(self._spilt, [])
            batch = self._fetch()
        if self._batches == 1 and len(batch) == _ROWS_AT_ONCE:
            threading.Thread(target=self._watch, daemon=True).start()
        return batch

    def close(self) -> None:
        self._closed.set()
        # As Python exits, a thread that holds the turn never runs again.
        if self._turn.acquire(timeout=1):
            self._spilt = None
            self._turn.release()

    def _fetch(self) -> list[Row]:
        return [] if self._closed.is_set() else list(islice(self._rows, _ROWS_AT_ONCE))

    def _watch(self) -> None:
        batches = self._batches
        while not self._closed.wait(_PAUSE_SECONDS):
            if batches == self._batches and disk.stamp(f"{self._db.path}-wal") != self._wal:
                with self._turn:
                    self._spilt = self._spill()
                return
            batches = self._batches

    def _spill(self) -> Iterator[list[Row]]:
        from tempfile import TemporaryFile

        try:
            file = TemporaryFile()  # noqa: SIM115
            for batch in iter(self._fetch, []):
                pickle.dump(batch, file)
            pickle.dump([], file)
            file.seek(0)
        except Exception as error:
            return _failing(error)
        return _reading(file)


def _reading(file: IO[bytes]) -> Iterator[list[Row]]:
    with file:
        yield from iter(lambda: pickle.load(file), [])


def _failing(error: Exception) -> Iterator[list[Row]]:
    """The caller hears of it when it asks for more."""
    yield from ()
    raise error
