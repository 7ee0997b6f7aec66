"""Chunks as callers see them, and the small queries that most commands need."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import apsw

from auwai.errors import InputError
from auwai.formats.files import GIT_FAILED, Entry
from auwai.ledger.db.database import Database, among, pages, under
from auwai.ledger.index import fulltext
from auwai.ledger.index.producer import is_own_index

UNIT = "iif(record ->> 'unit' IN ('removed', 'file'), record ->> 'unit', NULL)"
REGRESSED = """(status = 'fixed' AND (undone OR NOT stale AND (
    came_back = 1 OR came_back = 2 AND NOT affected OR record -> 'gone' IS 'true')))"""
STANDING = f"(status = 'open' OR {REGRESSED})"  # what a listing shows by default
ENTRIES = f"SELECT {', '.join(Entry._fields)} FROM files"
# These paths, and all that their files were renamed from.
EARLIER_PATHS = """WITH RECURSIVE named (path) AS (
                       SELECT value FROM json_each(?)
                       UNION SELECT old FROM renames JOIN named ON new = path)
                   SELECT path FROM named"""
_CHUNK = """c.id, c.path, c.start_line, c.end_line, c.symbol, c.kind, c.language, c.tokens,
            c.scope, c.hash, c.label, c.purpose, v.read_count, v.read, v.stale"""
_FEW_NAMES = 500


Span = tuple[int, int]  # first and last, inclusive


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of a file, with how far it has been read."""

    id: str
    path: str
    start_line: int
    end_line: int
    symbol: str
    kind: str
    language: str
    tokens: int
    scope: str
    hash: str | None
    label: str | None
    purpose: str | None
    read_count: int
    read: bool
    changed: bool  # since it was read

    @property
    def lines(self) -> int:
        return self.end_line - self.start_line + 1

    def __hash__(self) -> int:
        return hash(self.id)  # of all the fields, it would weigh on a large read


class FindingCounts(NamedTuple):
    open: int
    stale: int  # of those
    withdrawn: int
    elsewhere: int
    regressed: int


def _as_chunks(rows: list[Any]) -> list[Chunk]:
    """Column by column: a frozen class's constructor would be a fifth of a long listing's time."""
    made = [object.__new__(Chunk) for _ in rows]
    for field, column in zip(Chunk.__slots__, zip(*rows, strict=True), strict=False):
        values = map(bool, column) if field in ("read", "changed") else column
        list(map(getattr(Chunk, field).__set__, made, values))
    return made


def chunks(db: Database, condition: str = "1", *values: Any) -> Iterator[Chunk]:
    """Chunks in reading order. The condition may use `c` (chunks) and `v` (coverage)."""
    query = f"""SELECT {_CHUNK} FROM chunks c CROSS JOIN coverage v ON v.chunk = c.key
                WHERE {condition} ORDER BY c.path, c.start_line, c.end_line DESC, c.id"""
    return chain.from_iterable(map(_as_chunks, pages(db.execute(query, values), 1000)))


def chunks_by_id(db: Database, ids: Collection[str]) -> list[Chunk]:
    return list(chunks(db, "c.id IN (SELECT value FROM json_each(?))", among(ids)))


def chunks_in(db: Database, paths: Collection[str]) -> list[Chunk]:
    return list(chunks(db, "c.path IN (SELECT value FROM json_each(?))", among(paths)))


def chunks_named(db: Database, names: Collection[str]) -> Iterator[Chunk]:
    """Those with these symbols; for a few names, those that only contain one too. Symbols have no
    index but the one for search, and for many names one pass over the chunks is quicker."""
    if len(names) > _FEW_NAMES:
        return chunks(db, "c.symbol IN (SELECT value FROM json_each(?))", among(names))
    phrases = " OR ".join('"{}"'.format(name.replace('"', '""')) for name in names) or '""'
    hits = "c.key IN (SELECT rowid FROM chunk_fts WHERE chunk_fts MATCH ?)"
    return chunks(db, hits, f"symbol : ({phrases})")


def chunks_under(db: Database, path: str, condition: str = "1", *values: Any) -> Iterator[Chunk]:
    place, bounds = under("c.path", path)
    return chunks(db, f"{place} AND {condition}", *bounds, *values)


def overlapping(db: Database, path: str, first: int, last: int) -> list[Chunk]:
    """The file's chunks that hold any of these lines."""
    condition = "c.path = ? AND c.start_line BETWEEN ? AND ? AND c.end_line >= ?"
    return list(chunks(db, condition, path, _highest_start(db, path, first), last, first))


def _highest_start(db: Database, path: str, line: int) -> int:
    """No chunk that starts above this reaches the line. Our own never nest; others' may."""
    nearest = "SELECT max(start_line) FROM chunks WHERE path = ? AND start_line <= ?"
    return (db.value(nearest, path, line) or 0) if is_own_index(db) else 0


def chunk_at(db: Database, path: str, line: int | None, hash: str | None = None) -> Chunk | None:
    """The innermost chunk that holds the line; with no line, the file's first. With a `hash`, of
    those that have it, and the only one whatever the line."""
    if hash is not None:
        found = list(chunks(db, copies_in_file(db, hash), path, hash))
    elif line:
        # The innermost is no longer than the one that starts nearest, so it starts no further up.
        query = """SELECT end_line - start_line FROM chunks
                   WHERE path = ?1 AND start_line BETWEEN ?3 AND ?2 AND end_line >= ?2
                   ORDER BY start_line DESC LIMIT 1"""
        length = db.value(query, path, line, _highest_start(db, path, line))
        condition = "c.path = ? AND c.start_line BETWEEN ? AND ?"
        found = [] if length is None else list(chunks(db, condition, path, line - length, line))
    else:
        found = list(islice(chunks(db, "c.path = ?", path), 1))
    if not line:
        return found[0] if found else None
    around = [chunk for chunk in found if chunk.start_line <= line <= chunk.end_line]
    fallback = found[0] if hash and len(found) == 1 else None
    return min(around, key=lambda chunk: chunk.end_line - chunk.start_line, default=fallback)


def copies_in_file(db: Database, hash: str | None) -> str:
    """A condition on a path and this hash. Either may have thousands of chunks, so it says which
    index to use."""
    is_common = db.row("SELECT 1 FROM chunks WHERE hash = ? LIMIT 1 OFFSET 50", hash)
    return "c.path = ? AND +c.hash = ?" if is_common else "+c.path = ? AND c.hash = ?"


def marked_files(db: Database) -> list[str]:
    """The files that have or had a read or a finding."""
    return db.column(
        """SELECT partition FROM totals WHERE read_chunks AND partition NOT LIKE '%/'
           UNION SELECT file FROM findings WHERE file <> ''
           UNION SELECT c.path FROM finding_places p CROSS JOIN anchors a ON a.key = p.anchor
                                                     CROSS JOIN chunks c ON c.key = a.chunk
           UNION SELECT coalesce(file, path) FROM finding_callees
           UNION SELECT path FROM anchors WHERE chunk IS NULL AND '' <> path"""
    )


def search(db: Database, text: str, *, raw: bool, limit: int) -> list[Chunk]:
    query = text if raw else fulltext.literal_query(text)
    if not query.strip():
        return []
    try:
        rows = db.rows(
            f"""SELECT {_CHUNK}
                FROM (SELECT rowid, bm25(chunk_fts, 1, 6, 4, 3, 2) AS score FROM chunk_fts
                      WHERE chunk_fts MATCH ? ORDER BY score, rowid LIMIT ?) hit
                CROSS JOIN chunks c ON c.key = hit.rowid CROSS JOIN coverage v ON v.chunk = c.key
                ORDER BY score, c.path, c.start_line""",
            query,
            min(max(limit, 0), 2**53),
        )
    except apsw.SQLError as error:
        raise InputError(f"not a valid FTS5 query ({error}); try it without --raw") from None
    return _as_chunks(rows)


def visiting_unplaced(db: Database) -> list[str]:
    """The open findings of other checkouts whose code is not here now."""
    return db.column(
        f"""SELECT id FROM findings INDEXED BY findings_visiting
           WHERE NOT home AND {UNIT} IS NULL
             AND (status = 'elsewhere' OR status = 'open' AND stale)"""
    )


def count_findings(db: Database, path: str = "") -> FindingCounts:
    place, bounds = under("file", path)
    query = f"""SELECT count(*) FILTER (WHERE status = 'open'),
                       count(*) FILTER (WHERE status = 'open' AND stale),
                       count(*) FILTER (WHERE status = 'withdrawn'),
                       count(*) FILTER (WHERE status = 'elsewhere'),
                       count(*) FILTER (WHERE {REGRESSED})
                FROM findings INDEXED BY findings_path WHERE {place}"""
    return FindingCounts._make(db.row(query, *bounds))


def has_chunks(db: Database) -> bool:
    return bool(db.row("SELECT 1 FROM chunks LIMIT 1"))


def count_chunks(db: Database) -> int:
    return int(db.value("SELECT total(chunks) FROM totals WHERE partition = '/'"))


def git_failures(db: Database) -> list[str]:
    """Where git could not list the files, in its own words."""
    query = """SELECT path, skip_reason FROM files INDEXED BY files_skipped
               WHERE skip_reason IS NOT NULL AND path GLOB '*.git' AND skip_reason GLOB ?"""
    rows = db.rows(query, f"{GIT_FAILED}: *")
    return [f"files may be missing, as {why.replace(':', f' on {path}:', 1)}" for path, why in rows]
