"""Anchors, and the rule that resolves one against the current index. `docs/ledger.md` states it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from auwai.formats.chunks import own_id
from auwai.ledger.db.database import Database, among
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import EARLIER_PATHS, Chunk, copies_in_file
from auwai.ledger.judge import read_counts
from auwai.ledger.judge.judge import Judge
from auwai.ledger.log.event_types import Anchor, ReadEntry

COLUMNS = "a.id, a.hash, a.path, a.symbol, a.is_unique, a.twins, a.after"
AFTER_DIGITS = 8
_REMEMBERED = 1000  # sets of twins
_MOST_TO_ONE_NEW = 3  # with more old anchors, it is quicker to keep their indexes up

_AFTER = f"""coalesce((SELECT substr(hash, 1, {AFTER_DIGITS}) FROM chunks
                       WHERE path = c.path AND start_line < c.start_line
                       ORDER BY start_line DESC LIMIT 1), '')"""
_IS_UNIQUE = "NOT EXISTS (SELECT 1 FROM chunks WHERE hash = c.hash AND key <> c.key)"
# What `_Resolver` gives where nothing is in question, quickly enough for a million anchors.
_IS_PLAINLY = f"c.id = a.id AND c.hash IS a.hash AND (a.twins = 0 OR a.twins = 1 AND {_IS_UNIQUE})"
_PLAINLY = f"(SELECT key FROM chunks c WHERE {_IS_PLAINLY})"
_IN_QUESTION = "EXISTS (SELECT 1 FROM chunks WHERE hash = a.hash)"
_FIND = f"""SELECT key, (SELECT path FROM chunks WHERE key = chunk), {COLUMNS}
            FROM anchors a WHERE {{}} IN (SELECT value FROM json_each(?))"""
_FIND_PLAINLY = f"""SELECT c.key, c.path FROM (SELECT ? AS id, ? AS hash, ? AS twins) a
                    LEFT JOIN chunks c ON {_IS_PLAINLY}"""

_Start = tuple[str, str | None, str, str]  # of an anchor: id, hash, path and symbol


class Resolved(NamedTuple):
    chunk: int | None = None  # chunks.key
    in_doubt: bool = False  # it may be another twin, but then all of them were read


class _Twin(NamedTuple):
    key: int
    id: str
    after: str


def from_columns(columns: list[object] | tuple[object, ...]) -> Anchor:
    anchor = Anchor._make(columns)
    return anchor._replace(unique=bool(anchor.unique))


def of_chunk(db: Database, chunk: Chunk) -> Anchor:
    return of_chunks(db, [chunk])[0]


def of_chunks(db: Database, chunks: Collection[Chunk]) -> list[Anchor]:
    """The anchors of current chunks, in order."""
    query = f"SELECT iif(?, {_AFTER}, '') FROM json_each(?) CROSS JOIN chunks c ON c.id = value"
    afters = db.column(query, is_own_index(db), among(chunk.id for chunk in chunks))
    return _taken(db, list(map(attrgetter("id", "hash", "path", "symbol"), chunks)), afters)


def of_files(db: Database, paths: Collection[str]) -> list[ReadEntry]:
    """The reads that all the chunks of these files would earn."""
    query = """SELECT c.id, c.hash, c.path, c.symbol, c.tokens, c.end_line - c.start_line + 1, c.key
               FROM json_each(?) CROSS JOIN chunks c INDEXED BY chunks_path ON c.path = value"""
    rows, is_own = db.rows(query, among(paths)), is_own_index(db)
    chunks = [row[:4] for row in rows]
    afters, above = [], ("", "")
    for _, hash, path, _ in chunks:
        afters.append(above[1][:AFTER_DIGITS] if is_own and above[0] == path else "")
        above = path, hash
    return [
        ReadEntry(anchor, tokens=row[4], lines=row[5], chunk_key=row[6])
        for row, anchor in zip(rows, _taken(db, chunks, afters), strict=True)
    ]


def _taken(db: Database, chunks: list[_Start], afters: list[str]) -> list[Anchor]:
    """Only our own ids tell twins apart by position."""
    # Sorted, the hashes pass through the index once.
    query = """SELECT value FROM json_each(?)
               WHERE (SELECT 1 FROM chunks WHERE hash = value LIMIT 1 OFFSET 1)"""
    repeated = {None, *db.column(query, among(sorted(filter(None, map(itemgetter(1), chunks)))))}
    is_own = is_own_index(db)

    @cache
    def twins(hash: str | None, path: str, symbol: str) -> int:
        query = f"SELECT count(*) FROM chunks c WHERE {copies_in_file(db, hash)} AND symbol = ?"
        return int(db.value(query, path, hash, symbol))

    return [
        Anchor(*chunk, False, twins(*chunk[1:]) if is_own else 0, after)
        if chunk[1] in repeated
        else Anchor(*chunk, True, 1 if is_own else 0, after)
        for chunk, after in zip(chunks, afters, strict=True)
    ]


class _Twins:
    """The identical chunks of one symbol in one file, in order."""

    def __init__(self, db: Database, path: str, symbol: str, hash: str | None, was_at: str) -> None:
        query = f"""SELECT key, id, {_AFTER} FROM chunks c
                    WHERE {copies_in_file(db, hash)} AND symbol = ? ORDER BY start_line"""
        twins = list(map(_Twin._make, db.rows(query, path, hash, symbol)))
        self.count = len(twins)
        # By the id that each would have in the file where the mark was made.
        self.by_id = {
            twin.id if path == was_at else own_id(was_at, symbol, hash, number): twin
            for number, twin in enumerate(twins)
        }
        self.by_after = defaultdict[str, list[_Twin]](list)
        for twin in twins:
            self.by_after[twin.after].append(twin)


class _Resolver:
    """Remembers what twins share, since a file may have thousands. So it holds only while the
    index and the reads stay as they are."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._homes = lru_cache(_REMEMBERED)(partial(_homes, db))
        self._twins = lru_cache(_REMEMBERED)(partial(_Twins, db))
        self._all_were_read = lru_cache(_REMEMBERED)(partial(_all_were_read, db))

    def resolve(self, anchor: Anchor) -> Resolved:
        db, (id, hash, path, symbol, *_) = self._db, anchor
        same = db.value("SELECT key FROM chunks WHERE id = ? AND hash IS ?", id, hash)
        if same is not None and not anchor.twins:
            return Resolved(same)
        homes = self._homes(path, symbol, hash)
        by_position = len(homes) == 1 and (same is not None or anchor.twins or homes != [path])
        if by_position and (twins := self._twins(homes[0], symbol, hash, path)).count:
            return self._among(twins, anchor)
        holders = db.rows("SELECT key, path FROM chunks WHERE hash = ? LIMIT 2", hash)
        if anchor.unique and len(holders) == 1:
            key, holder = holders[0]
            # While the symbol lives on at home, its text in another file is only a copy.
            if not homes or holder in homes:
                return Resolved(key)
        return Resolved()

    def _among(self, twins: _Twins, anchor: Anchor) -> Resolved:
        found = twins.by_id.get(anchor.id)
        if anchor.twins in (0, twins.count):
            return Resolved(found.key) if found else Resolved()
        in_doubt = anchor.twins > 1
        group = anchor.path, anchor.symbol, anchor.hash, anchor.twins
        if in_doubt and not self._all_were_read(*group):
            return Resolved()
        if twins.count > anchor.twins:
            # One of them is new, and may stand anywhere. What stands above each tells which.
            if len(alike := twins.by_after.get(anchor.after, [])) == 1:
                found = alike[0]
            elif found and found.after != anchor.after:
                found = None
        return Resolved(found.key, in_doubt) if found else Resolved()


def present_path(db: Database, path: str) -> str:
    """Where the file is that had this path, as far as is known."""
    homes = _homes(db, path, "")
    return homes[0] if len(homes) == 1 else path


def _homes(db: Database, path: str, symbol: str, hash: str | None = None) -> list[str]:
    """The file if the symbol lives on there; else the files that it was renamed to."""
    # The hash only saves looking through the file.
    lives_on = """SELECT 1 FROM (SELECT path, symbol FROM chunks WHERE hash = ?3 LIMIT 2)
                  WHERE path = ?1 AND symbol = ?2
                  UNION ALL SELECT 1 FROM chunks WHERE path = ?1 AND ?2 IN (symbol, '')
                  UNION ALL SELECT 1 FROM files WHERE path = ?1 AND listed AND ?2 = '' LIMIT 1"""
    homes, paths = [], [path]
    for path in paths:
        if db.row(lives_on, path, symbol, hash):
            homes.append(path)
        else:
            later = db.column("SELECT new FROM renames WHERE old = ?", path)
            paths += (each for each in later if each not in paths)
    return homes


def _all_were_read(db: Database, path: str, symbol: str, hash: str | None, twins: int) -> bool:
    reads = defaultdict(list)
    query = f"""SELECT a.id, {read_counts.COLUMNS}
                FROM anchors a INDEXED BY anchors_path JOIN reads r ON r.anchor = a.key
                WHERE a.path = ? AND a.symbol = ? AND a.hash = ? AND a.twins = ?"""
    for id, *columns in db.rows(query, path, symbol, hash, twins):
        reads[id].append(read_counts.Read._make(columns))
    return sum(map(Judge(db).is_read, reads.values())) >= twins


def intern(db: Database, anchor: Anchor, dirty: set[str]) -> int:
    return intern_all(db, {anchor: None}, dirty)[anchor]


def intern_all(
    db: Database, anchors: dict[Anchor, int | None], dirty: set[str]
) -> dict[Anchor, int]:
    """Their keys. An anchor that was just taken may come with the key of its chunk; the others are
    resolved. The files whose coverage they bear on are added to `dirty`."""
    keys: dict[Anchor, int] = {}
    if None in anchors.values():
        alike = db.rows(_FIND.format("id"), among([anchor.id for anchor in anchors]))
    else:  # if it was taken before, it resolves to the same chunk
        alike = db.rows(_FIND.format("chunk"), among(anchors.values()))
    for row in alike:
        if row[2:] in anchors:
            keys[row[2:]] = row[0]
            dirty.add(row[1] or "")
    if new := [each for each in anchors.items() if each[0] not in keys]:
        resolved = _resolve_new(db, [anchor for anchor, chunk in new if chunk is None], dirty)
        key, rows = db.value("SELECT max(key) FROM anchors") or 0, []
        for anchor, chunk in new:
            keys[anchor] = key = key + 1
            rows.append((key, *anchor, *(resolved[anchor] if chunk is None else (chunk, False))))
        db.executemany("INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    dirty.update([anchor.path for anchor in anchors])
    return keys


@contextmanager
def taking_many(db: Database, count: int) -> Iterator[None]:
    """For a block that interns so many anchors, each with its chunk, and looks none up by id.
    Ids and hashes are random, so their indexes cost several times more to keep up than to make."""
    is_worth_it = count * _MOST_TO_ONE_NEW > (db.value("SELECT max(key) FROM anchors") or 0)
    needs_hashes = db.row("SELECT 1 FROM bases LIMIT 1")  # the judge, to find a diff's start
    unneeded = ["anchors_id"] if needs_hashes else ["anchors_id", "anchors_hash"]
    again = db.drop_indexes(unneeded if is_worth_it else [])
    yield  # on an error, the rollback brings them back
    db.execute(again)


def _resolve_new(db: Database, anchors: list[Anchor], dirty: set[str]) -> dict[Anchor, Resolved]:
    resolver, found = _Resolver(db), {}
    wanted = [(anchor.id, anchor.hash, anchor.twins) for anchor in anchors]
    plainly: list[Any] = db.executemany(_FIND_PLAINLY, wanted).fetchall()
    for anchor, (chunk, path) in zip(anchors, plainly, strict=True):
        if chunk is None:
            found[anchor] = resolver.resolve(anchor)
            path = db.value("SELECT path FROM chunks WHERE key = ?", found[anchor].chunk)
        else:
            found[anchor] = Resolved(chunk)
        dirty.add(str(path or ""))
    return found


def paths_of(db: Database, key: int | None) -> list[str]:
    query = """SELECT a.path, coalesce(c.path, '')
               FROM anchors a LEFT JOIN chunks c ON c.key = a.chunk WHERE a.key = ?"""
    return list(db.row(query, key) or ())


def resolve_touched(
    db: Database,
    paths: Collection[str],
    ids: Collection[str],
    hashes: Collection[str],
    dirty: set[str],
) -> list[int]:
    """Resolve again the anchors that a change to these files, ids and hashes bears on."""
    condition = f"""path IN ({EARLIER_PATHS}) OR id IN (SELECT value FROM json_each(?))
                    OR hash IN (SELECT value FROM json_each(?))"""
    return _resolve_again(db, dirty, condition, *map(among, (paths, ids, hashes)))


class Loose(NamedTuple):
    key: int
    path: str
    hash: str


def loose_text(db: Database, paths: Collection[str]) -> list[Loose]:
    """The anchors on text with no symbol that resolve to nothing, and have a read or a finding."""
    query = f"""SELECT key, path, hash FROM anchors a
        WHERE path IN ({EARLIER_PATHS})
          AND +chunk IS NULL AND symbol = '' AND twins < 2 AND hash IS NOT NULL
          AND (EXISTS (SELECT 1 FROM reads WHERE anchor = a.key AND NOT undone)
               OR EXISTS (SELECT 1 FROM findings WHERE anchor = a.key))
        ORDER BY path, key"""
    return list(map(Loose._make, db.rows(query, among(paths))))


def resolve_twins(db: Database, dirty: set[str]) -> None:
    """Whether all twins were read changes with each read and undo."""
    condition = "path IN (SELECT value FROM json_each(?)) AND twins > 1"
    _resolve_again(db, dirty, condition, among(dirty))


def resolve_all(db: Database, dirty: set[str]) -> None:
    db.execute(f"UPDATE anchors AS a SET chunk = {_PLAINLY}, in_doubt = 0")
    _resolve_again(db, dirty, f"chunk IS NULL AND {_IN_QUESTION}")
    dirty.update(db.column("SELECT DISTINCT path FROM anchors"))
    present = "SELECT DISTINCT c.path FROM anchors a CROSS JOIN chunks c ON c.key = a.chunk"
    dirty.update(db.column(present))


def _resolve_again(db: Database, dirty: set[str], condition: str, *values: str) -> list[int]:
    """Returns the anchors that changed, and adds the files on both ends to `dirty`."""
    changed, resolver = [], _Resolver(db)
    query = f"""SELECT key, chunk, in_doubt, {_PLAINLY}, {_IN_QUESTION}, {COLUMNS}
                FROM anchors a WHERE {condition}"""
    for key, chunk, in_doubt, plainly, in_question, *columns in db.rows(query, *values):
        new = Resolved(plainly)
        if plainly is None and in_question:
            new = resolver.resolve(from_columns(columns))
        if new != (chunk, in_doubt):
            dirty.update(paths_of(db, key))
            db.execute("UPDATE anchors SET (chunk, in_doubt) = (?, ?) WHERE key = ?", (*new, key))
            dirty.update(paths_of(db, key))
            changed.append(key)
    return changed
