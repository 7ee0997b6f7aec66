"""Changing some rows of the index."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import apsw

from auwai.formats.chunks import COLUMNS, Row
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import fulltext
from auwai.ledger.index.delta import RepeatedId, Step

_NAMES = ", ".join(COLUMNS)
_INSERT = f"INSERT INTO chunks ({_NAMES}, key, words) VALUES ({', '.join('?' * 12)})"


class Patched(NamedTuple):
    keys: list[int]
    # Of the rows that changed, before and after:
    paths: set[str]
    ids: set[str]
    hashes: set[str]


def patch(db: Database, steps: Iterable[Step], counts: Counter[str]) -> Patched:
    patched = Patched([], set(), set(), set())
    next_key = (db.value("SELECT max(key) FROM chunks") or 0) + 1
    for step in steps:
        query = f"SELECT key, {_NAMES} FROM chunks WHERE key IN (SELECT value FROM json_each(?))"
        old = {id: (key, Row(id, *rest)) for key, id, *rest in db.rows(query, among(step.replaces))}
        inserted: dict[int, Row] = {}
        updated: dict[int, Row] = {}
        deleted: dict[int, Row] = {}
        touched: list[Row] = []
        for row in step.chunks.rows():
            key, before = old.pop(row.id, (0, None))
            if before is None:
                counts["added"] += 1
            elif before != row:
                counts["changed"] += before.hash != row.hash
                touched.append(before)
                if (before.path, before.symbol) == (row.path, row.symbol):
                    updated[key] = row
                else:  # its searchable text changed
                    deleted[key], key = before, 0
            if not key:
                key, next_key = next_key, next_key + 1
                inserted[key] = row
            patched.keys.append(key)
        counts["removed"] += len(old)
        deleted.update(old.values())
        _write(db, deleted, updated, inserted)
        touched += (*deleted.values(), *updated.values(), *inserted.values())
        patched.paths.update(row.path for row in touched)
        patched.ids.update(row.id for row in touched)
        patched.hashes.update(row.hash for row in touched if row.hash)
    return patched


def _write(
    db: Database, deleted: dict[int, Row], updated: dict[int, Row], inserted: dict[int, Row]
) -> None:
    fulltext.forget(db, deleted)
    delete = "DELETE FROM chunks WHERE key = ?; DELETE FROM coverage WHERE chunk = ?"
    db.executemany(delete, ((key, key) for key in deleted))
    update = """UPDATE chunks SET (start_line, end_line, kind, language, tokens, scope, hash)
                    = (?3, ?4, ?6, ?7, ?8, ?9, ?10) WHERE key = ?11"""
    db.executemany(update, ((*row, key) for key, row in updated.items()))
    for key, row in inserted.items():
        try:
            db.execute(_INSERT, (*row, key, fulltext.words(row.path, row.symbol)))
        except apsw.ConstraintError:
            raise RepeatedId(row.id) from None
        db.execute("INSERT INTO coverage (chunk, chunk_id) VALUES (?, ?)", (key, row.id))
    fulltext.learn(db, inserted)
