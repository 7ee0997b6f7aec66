"""Chunks' source as it was when they were read or found.

Texts that are kept together share a row of `texts`, called a bundle. They then compress much
better and faster. `bundled` says which bundle has each.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.formats import source
from auwai.ledger.db.database import Database, among, pages
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.sources import Lines, Sources

# A whole bundle is unpacked for one text, so it is full at either of these.
_FULL_BYTES = 64_000
_FULL_TEXTS = 200
_FILES_AT_ONCE = 100
_DAMAGE = (zlib.error, LookupError, TypeError, ValueError, AttributeError)
_IS_KEPT = """(EXISTS (SELECT 1 FROM texts WHERE hash = {0})
               OR EXISTS (SELECT 1 FROM bundled WHERE hash = {0}))"""
_IS_MARKED = """EXISTS (SELECT 1 FROM anchors a WHERE a.chunk = c.key AND (
                    EXISTS (SELECT 1 FROM reads WHERE anchor = a.key)
                    OR EXISTS (SELECT 1 FROM findings WHERE anchor = a.key)
                    OR EXISTS (SELECT 1 FROM finding_places WHERE anchor = a.key)))"""
_PARTS = """SELECT p.key, min(t.rowid)
            FROM texts t CROSS JOIN json_each(iif(json_valid(t.parts), t.parts, NULL)) p
            WHERE t.rowid > ? GROUP BY p.key"""


class Row(NamedTuple):
    hash: str  # of its one text; for a bundle, a name
    body: bytes
    parts: str | None = None  # for a bundle, JSON: by hash, where each text starts and ends


def keep(db: Database, root: Path, paths: Iterable[str]) -> None:
    """Keep the text of the chunks in these files that have a read or a finding."""
    at_hand = (path for path in sorted(paths) if os.path.isfile(os.path.join(root, path)))
    with storing(db) as store:
        for some in pages(at_hand, _FILES_AT_ONCE):
            store(pack(Sources(db, root), lacking(db, some, _IS_MARKED)))


def keep_text(db: Database, hash: str | None, text: bytes) -> None:
    if hash and not db.value(f"SELECT {_IS_KEPT.format('?1')}", hash):
        with storing(db) as store:
            store([_as_row({hash: text})])


def lacking(db: Database, paths: Iterable[str], condition: str = "1") -> str:
    """The `Lines` of these files' chunks whose text is not kept. As JSON, which is quick to send
    to another process."""
    query = f"""SELECT json_group_array(json_array(c.path, c.start_line, c.end_line, c.hash))
                FROM json_each(?) CROSS JOIN chunks c INDEXED BY chunks_path ON c.path = value
                WHERE c.hash IS NOT NULL AND {condition} AND NOT {_IS_KEPT.format("c.hash")}"""
    return str(db.value(query, among(paths)))


def pack(sources: Sources, wanted: str) -> list[Row]:
    """Those that are at hand, of what `lacking` gave. It needs no ledger."""
    texts: dict[str, bytes] = {}
    rows, size = [], 0
    for place in map(Lines._make, orjson.loads(wanted)):
        if place.hash not in texts and (text := sources.text(place)) is not None:
            texts[place.hash], size = text, size + len(text)
            if size >= _FULL_BYTES or len(texts) >= _FULL_TEXTS:
                rows.append(_as_row(texts))
                texts, size = {}, 0
    return [*rows, _as_row(texts)] if texts else rows


def _as_row(texts: dict[str, bytes]) -> Row:
    body = zlib.compress(b"".join(texts.values()), 1)
    if len(texts) == 1:
        return Row(next(iter(texts)), body)
    ranges = pairwise(accumulate(map(len, texts.values()), initial=0))
    parts = orjson.dumps(dict(zip(texts, ranges, strict=True)))
    return Row(f"bundle-{source.digest(parts)}", body, parts.decode())


@contextmanager
def storing(db: Database) -> Iterator[Callable[[Iterable[Row]], object]]:
    """Yields the function that stores rows. Their texts are listed at the end, in one sorted go."""
    last = db.value("SELECT max(rowid) FROM texts") or 0
    yield partial(db.executemany, "INSERT OR IGNORE INTO texts VALUES (?, ?, ?)")
    db.execute(f"INSERT OR IGNORE INTO bundled {_PARTS}", (last,))


def kept(db: Database, hash: str | None) -> bytes | None:
    """`db` may be of any version. A damaged text is left for `verify` to report."""
    try:
        if body := db.value("SELECT body FROM texts WHERE hash = ?", hash):
            return zlib.decompress(body)
        query = """SELECT body, parts FROM bundled b JOIN texts t ON t.rowid = bundle
                   WHERE b.hash = ?"""
        if db.table_exists("main", "bundled") and (bundle := db.row(query, hash)):
            body, parts = bundle
            start, end = orjson.loads(parts)[hash]
            return _unpacked(body)[start:end]
    except _DAMAGE:
        pass
    return None


@lru_cache(4)  # neighbours are asked for in turn
def _unpacked(body: bytes) -> bytes:
    return zlib.decompress(body)


def damaged(db: Database) -> list[str]:
    """Rows that do not unpack or, where the hashes are our own kind, do not match them."""
    rows = map(Row._make, db.execute("SELECT * FROM texts"))
    return [row.hash for row in rows if not _is_sound(db, row)]


def _is_sound(db: Database, row: Row) -> bool:
    current = "SELECT 1 FROM json_each(?) CROSS JOIN chunks ON hash = value LIMIT 1"
    try:
        whole = zlib.decompress(row.body)
        parts = orjson.loads(row.parts) if row.parts else {row.hash: (0, len(whole))}
        odd = [hash for hash, (a, b) in parts.items() if source.digest(whole[a:b]) != hash]
        return not (odd and is_own_index(db) and db.row(current, among(odd)))
    except _DAMAGE:
        return False


def misplaced(db: Database) -> list[str]:
    """Hashes on which `bundled` and the bundles disagree."""
    query = f"""SELECT hash FROM (SELECT * FROM bundled UNION ALL {_PARTS})
                GROUP BY hash, bundle HAVING count(*) = 1"""
    return db.column(query, 0)


def mend(db: Database) -> None:
    """What this drops is kept again, if its chunk is still in the working tree."""
    db.executemany("DELETE FROM texts WHERE hash = ?", zip(damaged(db)))
    db.execute(f"DELETE FROM bundled; INSERT OR IGNORE INTO bundled {_PARTS}", (0,))


def allow_bundles(db: Database) -> None:
    """Bring a table of texts from before version 4 up to date."""
    db.execute(
        """ALTER TABLE texts ADD COLUMN parts TEXT;
           CREATE TABLE bundled (hash TEXT PRIMARY KEY, bundle INTEGER NOT NULL) WITHOUT ROWID"""
    )
