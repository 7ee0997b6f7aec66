"""Streaming a whole index into emptied tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from operator import add

import apsw

from auwai.formats.chunks import COLUMNS
from auwai.ledger import fulltext, partitions
from auwai.ledger.database import Database
from auwai.ledger.delta import RepeatedId, Step

_APPEND = f"INSERT INTO chunks ({', '.join(COLUMNS)}, words) VALUES "
_VALUES = f"({', '.join('?' * 11)})"
_ROWS_AT_ONCE = 25
_ROWS_IN_A_BATCH = 36_000


def reload(db: Database, steps: Iterable[Step], counts: Counter[str]) -> range:
    """Returns the keys of the rows."""
    db.execute(
        """DROP TABLE IF EXISTS temp.earlier;
           CREATE TEMP TABLE earlier AS SELECT id, hash FROM chunks"""
    )
    with _emptied(db):
        count, paths = _fill(db, iter(steps))
    with _sorting(db):
        counts.update(_compared(db, count))
    db.execute("DROP TABLE temp.earlier")
    partitions.update(db, paths)
    return range(1, count + 1)


def _compared(db: Database, count: int) -> Counter[str]:
    earlier = db.value("SELECT count(*) FROM temp.earlier")
    kept = changed = 0
    if earlier:
        # One sort of both: a join would read a random page for every row. The + keeps the index
        # on id out of it. min and max skip NULL, so the count catches a hash gained or lost.
        kept, changed = db.row(
            """SELECT count(*), count(*) FILTER (WHERE differs) FROM (
                   SELECT min(hash) IS NOT max(hash) OR count(hash) = 1 AS differs
                   FROM (SELECT id, hash FROM temp.earlier UNION ALL SELECT id, hash FROM chunks)
                   GROUP BY +id HAVING count(*) = 2)"""
        )
    return Counter(added=count - kept, removed=earlier - kept, changed=changed)


def _fill(db: Database, steps: Iterator[Step]) -> tuple[int, set[str]]:
    """While SQLite indexes one batch's words on a second core, the producer makes the next."""
    count = 0
    paths: set[str] = set()
    with ThreadPoolExecutor(1) as beside:
        batch = _next_batch(steps, paths)
        while batch:
            _append(db, batch)
            following = beside.submit(_follow, db, count + 1)
            count += len(batch)
            batch.clear()
            batch = _next_batch(steps, paths)
            following.result()
    return count, paths


def _next_batch(steps: Iterator[Step], seen_paths: set[str]) -> list[tuple[object, ...]]:
    """Rows, each with its words."""
    batch: list[tuple[object, ...]] = []
    while len(batch) < _ROWS_IN_A_BATCH and (step := next(steps, None)):
        paths, symbols = [row.path for row in step.rows], [row.symbol for row in step.rows]
        batch += map(add, step.rows, zip(fulltext.words_of_each(paths, symbols)))
        seen_paths.update(paths)
    return batch


def _follow(db: Database, first: int) -> None:
    fulltext.learn_from(db, first)
    db.execute(
        "INSERT INTO coverage (chunk, chunk_id) SELECT key, id FROM chunks WHERE key >= ?", (first,)
    )


def _append(db: Database, values: list[tuple[object, ...]]) -> None:
    """Insert rows under the next keys."""
    # Many rows to a statement: most of the cost of a row is in starting one.
    together = len(values) - len(values) % _ROWS_AT_ONCE
    db.executemany(
        _APPEND + ", ".join([_VALUES] * _ROWS_AT_ONCE),
        (
            tuple(chain.from_iterable(values[start : start + _ROWS_AT_ONCE]))
            for start in range(0, together, _ROWS_AT_ONCE)
        ),
    )
    db.executemany(_APPEND + _VALUES, values[together:])


@contextmanager
def _emptied(db: Database) -> Iterator[None]:
    """Empty the index for the block to fill. Indexing rows afterwards is far quicker."""
    indexes = db.rows(
        "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'chunks'"
    )
    for name, _ in indexes:
        db.execute('DROP INDEX "{}"'.format(name.replace('"', '""')))
    for table in ("chunks", "coverage", "partitions", "totals"):
        db.execute(f"DELETE FROM {table}")
    fulltext.forget_all(db)
    yield
    try:
        with _sorting(db):
            for _, sql in indexes:
                db.execute(sql)
    except apsw.ConstraintError:
        raise RepeatedId(
            db.value("SELECT id FROM chunks GROUP BY id HAVING count(*) > 1")
        ) from None


@contextmanager
def _sorting(db: Database) -> Iterator[None]:
    """The sorter works in runs the size of the cache; small ones keep two threads busy."""
    cache = db.pragma("cache_size")
    db.execute("PRAGMA threads = 2; PRAGMA cache_size = -4000").fetchall()
    try:
        yield
    finally:
        db.pragma("cache_size", cache)
