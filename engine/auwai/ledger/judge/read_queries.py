"""Looking reads up for the judge."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from auwai.ledger.db.database import Database, among, pages
from auwai.ledger.index.queries import EARLIER_PATHS
from auwai.ledger.judge.read_counts import COLUMNS, Read
from auwai.ledger.log.event_types import Version

_GROUPS_AT_ONCE = 50  # an agent may have read each chunk hundreds of times
# Equal for two chunks only if their reads are. Partial reads, and those that are built on others,
# put a chunk in a group of its own.
_SIGNATURE = """(
    SELECT group_concat(iif(r.first IS NULL AND r.starts IS NULL,
                            concat_ws(' ', r.event, r.count, r.undone, r.claimed), r.key))
    FROM anchors a CROSS JOIN reads r ON r.anchor = a.key WHERE a.chunk = c.key)"""


class Group(NamedTuple):
    """Chunks that have the same reads."""

    signature: str | None
    reads: list[Read]
    lines: int  # of one of them
    sums: list[Any]


class Gone(NamedTuple):
    """A chunk that was marked, and is no longer in the index."""

    path: str  # its file's, now
    version: Version  # the hash is "" if its producer gave none
    id: str
    reads: list[Read]


def on_chunks(db: Database, ids: Iterable[str]) -> defaultdict[str, list[Read]]:
    found = defaultdict(list)
    for id, *columns in db.rows(
        f"""SELECT c.id, {COLUMNS} FROM json_each(?) CROSS JOIN chunks c ON c.id = value
            JOIN anchors a ON a.chunk = c.key JOIN reads r ON r.anchor = a.key""",
        among(ids),
    ):
        found[id].append(Read._make(columns))
    return found


def in_groups(db: Database, chunks: str, sums: str, *values: str, by: str = "") -> Iterator[Group]:
    """A million chunks mostly share a few sets of reads, which then need judging once. `chunks` is
    the rest of a query `FROM chunks c`; `sums` are worked out for each group."""
    rows = db.rows(
        f"""SELECT {_SIGNATURE} AS signature, c.id, c.end_line - c.start_line + 1, {sums}
            FROM {chunks} GROUP BY {by and by + ","} signature""",
        *values,
    )
    for page in pages(rows, _GROUPS_AT_ONCE):
        samples = {signature: id for signature, id, *_ in page}
        reads = on_chunks(db, samples.values())
        yield from (
            Group(each, reads[samples[each]], lines, rest) for each, _, lines, *rest in page
        )


def of_text(db: Database, text: Version) -> defaultdict[str, list[Read]]:
    """Those made in its place, or where it came from: a copy elsewhere is other code. The reads of
    twins are under their ids, and the others under "". Without a path, any place will do."""
    found = defaultdict(list)
    for twin, *columns in db.rows(
        f"""SELECT iif(a.twins > 1 AND ?2 <> '', a.id, ''), {COLUMNS}
            FROM anchors a JOIN reads r ON r.anchor = a.key
            WHERE a.hash = ?4 AND (
                ?2 = '' OR +a.path IN ({EARLIER_PATHS.replace("?", "?1")}) AND a.symbol = ?3
                OR a.is_unique AND NOT EXISTS
                    (SELECT 1 FROM chunks WHERE path = a.path AND symbol = a.symbol))""",
        *(among([text.path]), *text),
    ):
        found[twin].append(Read._make(columns))
    return found


def gone_from(db: Database, paths: Collection[str]) -> list[Gone]:
    """These files, under their present names or earlier ones."""
    found: dict[tuple[str, Version, str], list[Read]] = {}
    for now, path, symbol, hash, id, *columns in db.rows(
        f"""WITH RECURSIVE named (now, ever) AS (
                SELECT value, value FROM json_each(?)
                UNION SELECT now, old FROM renames JOIN named ON new = ever)
            SELECT now, a.path, a.symbol, coalesce(a.hash, ''), a.id, {COLUMNS}
            FROM named CROSS JOIN anchors a INDEXED BY anchors_path ON a.path = ever
                       LEFT JOIN reads r ON r.anchor = a.key
            WHERE a.chunk IS NULL""",
        among(paths),
    ):
        reads = found.setdefault((now, Version(path, symbol, hash), id), [])
        reads += [Read._make(columns)] if columns[0] else []
    return [Gone(*key, reads) for key, reads in found.items()]


def files_built_on(db: Database, paths: Collection[str]) -> list[str]:
    """Those with a read that stands or falls with a read in these files, directly or not."""
    if not db.row("SELECT 1 FROM bases LIMIT 1"):
        return []
    rows = db.rows(
        f"""WITH RECURSIVE built (key) AS (
                SELECT b.anchor FROM anchors a CROSS JOIN bases b ON b.hash = a.hash
                WHERE a.path IN ({EARLIER_PATHS})
                UNION SELECT b.anchor FROM built CROSS JOIN anchors a USING (key)
                                                 CROSS JOIN bases b ON b.hash = a.hash)
            SELECT DISTINCT a.path, coalesce(c.path, '')
            FROM built CROSS JOIN anchors a USING (key) LEFT JOIN chunks c ON c.key = a.chunk""",
        among(paths),
    )
    return [path for row in rows for path in row]
