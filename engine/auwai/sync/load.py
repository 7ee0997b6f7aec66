"""Streaming all of `chunks.jsonl` into emptied tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from operator import add
from typing import NamedTuple

import apsw
from xxhash import xxh3_128

from auwai.formats.chunks import COLUMNS, Claim, Parser, Row
from auwai.ledger import anchors, findings, fulltext, partitions
from auwai.ledger.database import Database
from auwai.ledger.journal import Journal
from auwai.sync import blocks, imported_marks
from auwai.sync.change import Change, RepeatedId

_APPEND = f"INSERT INTO chunks ({', '.join(COLUMNS)}, words) VALUES "
_VALUES = f"({', '.join('?' * 11)})"
_ROWS_AT_ONCE = 25
_BLOCKS_AT_ONCE = 128


class _Parsed(NamedTuple):
    content: bytes
    values: list[tuple[object, ...]]  # rows, with their words
    claims: list[Claim]
    paths: set[str]

    @classmethod
    def of(cls, content: bytes, rows: list[Row], claims: list[Claim]) -> "_Parsed":
        paths, symbols = [row[1] for row in rows], [row[4] for row in rows]
        values = list(map(add, rows, zip(fulltext.words_of_each(paths, symbols))))
        return cls(content, values, claims, set(paths))


def load(journal: Journal, parser: Parser, source: Iterable[blocks.Block]) -> Change:
    db = journal.db
    db.execute(
        """DROP TABLE IF EXISTS temp.earlier;
           CREATE TEMP TABLE earlier AS SELECT id, hash FROM chunks"""
    )
    whole = xxh3_128()

    def parsed() -> Iterator[_Parsed]:
        for number, content in source:
            whole.update(content)
            yield _Parsed.of(content, *parser.parse(content, number))

    with _emptied(db):
        count, paths = _fill(db, parsed())
    with _sorting(db):
        counts = _compared(db, count)
    db.execute("DROP TABLE temp.earlier")
    partitions.update(db, paths)
    anchors.resolve_all(db, journal.dirty)
    return Change(counts, None, findings.locate(db), whole.hexdigest())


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


def _fill(db: Database, source: Iterator[_Parsed]) -> tuple[int, set[str]]:
    """While SQLite indexes one batch's words on a second core, the next batch is parsed."""
    count = 0
    paths: set[str] = set()
    with ThreadPoolExecutor(1) as beside:
        batch = list(islice(source, _BLOCKS_AT_ONCE))
        while batch:
            first = count + 1
            for block in batch:
                _append(db, block.values)
                imported_marks.note(db, block.claims)
                blocks.remember(db, block.content, range(count + 1, count + 1 + len(block.values)))
                count += len(block.values)
                paths |= block.paths
            batch.clear()
            following = beside.submit(_follow, db, first)
            batch = list(islice(source, _BLOCKS_AT_ONCE))
            following.result()
    return count, paths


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
    for table in ("chunks", "coverage", "blocks", "block_chunks", "partitions", "totals"):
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
