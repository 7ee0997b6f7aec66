"""Answers that are slow to work out and cannot change. Losing any of them costs only time."""

from collections.abc import Callable
from typing import Any

import orjson

from auwai.ledger.db.database import Database

_MOST_ROWS = 20_000


class Cache:
    """New answers wait in memory, since a query holds no write lock."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.unsaved: dict[str, bytes] = {}

    def get(self, key: str, work_out: Callable[[], Any]) -> Any:
        """The answer, as JSON gives it back. The key must name all that it depends on."""
        query = "SELECT value FROM cache WHERE key = ?"
        found = self.unsaved.get(key) or self._db.value(query, key)
        if found is None:
            found = self.unsaved[key] = orjson.dumps(work_out())
        return orjson.loads(found)

    def save(self) -> None:
        unsaved, self.unsaved = self.unsaved, {}
        with self._db.writing():
            self._db.executemany("REPLACE INTO cache VALUES (?, ?)", unsaved.items())
            oldest = "DELETE FROM cache WHERE rowid <= (SELECT max(rowid) FROM cache) - ?"
            self._db.execute(oldest, (_MOST_ROWS,))
