"""Streaming a whole index into emptied tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial

import apsw
import orjson

from auwai.formats.chunks import COLUMNS
from auwai.ledger.db.database import Database, unpacked
from auwai.ledger.index import background, fulltext, partitions
from auwai.ledger.index.delta import RepeatedId, Step

_FIELDS = (*COLUMNS, "words")
# Rows travel as JSON: SQLite then takes them apart itself, and Python is free meanwhile.
# The OFFSET has it fetch a row once, rather than for each field.
_APPEND = f"""INSERT INTO chunks ({", ".join(_FIELDS)}) SELECT {unpacked(len(_FIELDS))}
              FROM (SELECT value FROM jsonb_each(?) LIMIT -1 OFFSET 0)"""
_BATCH_BYTES = 2_000_000
_MOST_WAITING = 10
# FTS5 writes a segment for each statement, and many small ones cost more to merge. They are
# merged as they come: left for later, that would stall some small command.
_ROWS_LEARNT_AT_ONCE = 100_000


def reload(db: Database, steps: Iterable[Step], counts: Counter[str]) -> range:
    """Returns the keys of the rows. Making the `steps` must not use `db`."""
    db.execute(
        """DROP TABLE IF EXISTS temp.earlier;
           CREATE TEMP TABLE earlier AS SELECT id, hash FROM chunks"""
    )
    indexes, sizes = _empty(db), partitions.Sizes()
    # SQLite works on a second core, while the producer makes the next batches.
    with background.queue(_MOST_WAITING) as later:
        learnt = 0
        for batch in _batches(steps, sizes):
            later(partial(_append, db, _as_jsonb(batch)))
            if sizes.chunks - learnt >= _ROWS_LEARNT_AT_ONCE:
                later(partial(fulltext.learn_from, db, learnt + 1))
                learnt = sizes.chunks
        later(partial(fulltext.learn_from, db, learnt + 1))
        later(partial(_make_indexes, db, indexes))
        change = sizes.as_change()
    partitions.apply(db, change)
    with db.sorting():
        counts.update(_compared(db, sizes.chunks))
    db.execute("DROP TABLE temp.earlier")
    return range(1, sizes.chunks + 1)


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


def _batches(steps: Iterable[Step], sizes: partitions.Sizes) -> Iterator[str]:
    """JSON arrays of rows, each with its words."""
    pieces, size = [], 0
    for chunks in (step.chunks for step in steps if step.chunks.ids):
        sizes.add(chunks)
        words = fulltext.words_of_each(chunks.paths, chunks.symbols)
        pieces.append(orjson.dumps(list(zip(*chunks, words, strict=True)))[1:-1])
        if (size := size + len(pieces[-1])) >= _BATCH_BYTES:
            yield f"[{b','.join(pieces).decode()}]"
            pieces, size = [], 0
    yield f"[{b','.join(pieces).decode()}]"


def _as_jsonb(text: str) -> bytes:
    """On a connection of its own: the ledger's is the one that the load waits for."""
    with closing(apsw.Connection(":memory:")) as aside:
        return bytes(aside.execute("SELECT jsonb(?)", (text,)).get)


def _append(db: Database, batch: bytes) -> None:
    first = (db.value("SELECT max(key) FROM chunks") or 0) + 1
    db.execute(_APPEND, (batch,))
    db.execute(
        "INSERT INTO coverage (chunk, chunk_id) SELECT key, id FROM chunks WHERE key >= ?", (first,)
    )
    # A page that leaves the cache during a later statement is copied to that one's journal too.
    db.cache_flush()


def _empty(db: Database) -> str:
    """Returns the SQL that makes the indexes of `chunks` again."""
    indexes = db.drop_indexes(db.column("SELECT name FROM pragma_index_list('chunks')"))
    for table in ("chunks", "coverage", "partitions", "totals"):
        db.execute(f"DELETE FROM {table}")
    fulltext.forget_all(db)
    return indexes


def _make_indexes(db: Database, statements: str) -> None:
    try:
        with db.sorting():
            db.execute(statements)
    except apsw.ConstraintError:
        repeated = db.value("SELECT id FROM chunks GROUP BY id HAVING count(*) > 1")
        raise RepeatedId(repeated) from None
