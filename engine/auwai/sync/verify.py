"""Checking a ledger against its own log. Nothing is written to it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, zip_longest

import apsw
import apsw.ext

from auwai.errors import AuwaiError
from auwai.formats import chunks as chunk_lines
from auwai.formats import disk
from auwai.formats.files import NAME as FILES
from auwai.ledger import index_update
from auwai.ledger.db import database
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs
from auwai.ledger.index.delta import Delta, Step
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.journal import Journal, batches
from auwai.ledger.log import events, head_file
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors, texts
from auwai.repo import Repo
from auwai.sync import chunks, listing

_MOST_PROBLEMS = 20  # of each check

_WITHOUT_LOCAL_KEYS = "reads reviews calls labels findings partitions plans segments unapplied"
# Each table by what names its rows, and without the keys that are local to one ledger.
_TABLES = {
    "chunks": f"SELECT {', '.join(chunk_lines.COLUMNS)}, words, label, purpose FROM chunks",
    "coverage": """SELECT chunk_id, (SELECT id FROM chunks WHERE key = chunk) AS chunk, indexed,
                          mapped, read, read_count, imported, finding, stale, last_turn, read_by
                   FROM coverage""",
    "anchors": f"""SELECT key, {anchors.COLUMNS}, in_doubt,
                          (SELECT id FROM chunks WHERE key = chunk) AS chunk FROM anchors a""",
    "files": "SELECT path, hash, size, scope, language, skip_reason, listed FROM files",
    "totals": "SELECT partition || ' ' || scope, * FROM totals",
    "renames": "SELECT old || ' ' || new FROM renames",
    "undos": "SELECT anchor || ' ' || event FROM undos",
    "bases": "SELECT hash || ' ' || anchor FROM bases",
    "review_undos": "SELECT step || ' ' || event FROM review_undos",
    "finding_places": "SELECT finding || ' ' || position, * FROM finding_places",
    "finding_callees": "SELECT finding || ' ' || position, * FROM finding_callees",
    "handouts": "SELECT segment || ' ' || session, * FROM handouts",
    **{table: f"SELECT * FROM {table}" for table in _WITHOUT_LOCAL_KEYS.split()},
}


@dataclass(frozen=True)
class Verdict:
    ok: bool
    head: str  # the last event's hash; keep it elsewhere to catch a cut tail later
    events: int
    problems: list[str]


def verify(db: Database, repo: Repo, head: str | None, logs: Iterator[str]) -> Verdict:
    """`logs` yields what is wrong with the logs in git's folder."""
    problems: list[str] = []
    noted = head_file.noted(repo)  # before the snapshot, or a writer could overtake it
    with db.snapshot():
        count, last = events.head(db)
        for check in (
            _chain(db, head),
            _whole(db, noted),
            _understood(db),
            _sqlite(db),
            _texts(db),
            _replay(db, repo),
            logs,
        ):
            try:
                problems += islice(check, _MOST_PROBLEMS)
            except (apsw.CorruptError, apsw.SQLError, UnicodeDecodeError) as error:
                problems.append(f"SQLite: {error}")
            check.close()  # type: ignore[attr-defined]
    return Verdict(not problems, last, count, problems)


def _chain(db: Database, head: str | None) -> Iterator[str]:
    yield from events.broken_links(events.rows(db))
    if head is not None and not db.row("SELECT 1 FROM events WHERE hash = ?", head.strip().lower()):
        yield (
            f"no event has the hash {head}: the log was cut or rewritten, and now ends at event "
            f"{events.head(db)[0]}"
        )


def _whole(db: Database, noted: tuple[int, str]) -> Iterator[str]:
    yield from filter(None, [head_file.lacking(db, noted)])


def _understood(db: Database) -> Iterator[str]:
    for seq in db.column("SELECT seq FROM unapplied"):
        yield f"event {seq} is from a later release, and has no effect here; upgrade auwai"


def _sqlite(db: Database) -> Iterator[str]:
    yield from (f"SQLite: {line}" for line in db.column("PRAGMA integrity_check") if line != "ok")
    if db.meta("schema_version") != db.pragma("user_version"):
        yield "meta: schema_version differs from PRAGMA user_version"


def _texts(db: Database) -> Iterator[str]:
    for hash in texts.damaged(db):
        yield f"texts: the text of {hash} is damaged"
    for hash in texts.misplaced(db):
        yield f"bundled: the row {hash} differs from the bundles in texts"


def _replay(db: Database, repo: Repo) -> Iterator[str]:
    with closing(database.scratch()) as replica, replica.writing():
        journal = Journal(replica, Actor())
        try:
            _load_index(db, journal, repo)
            journal.replay(events.rows(db))
            journal.settle()
        except (AuwaiError, apsw.ConstraintError, LookupError, TypeError, ValueError) as error:
            yield f"the log cannot be replayed: {error}"
            return
        for table, query in _TABLES.items():
            yield from islice(_differences(table, f"{query} ORDER BY 1", db, replica), 5)
        yield from _fulltext(db, replica)


def _load_index(db: Database, journal: Journal, repo: Repo) -> None:
    """From the files if they still say what the ledger should hold; else from the ledger's copy."""
    digest, path = db.meta("chunks_digest"), repo.file(chunk_lines.NAME)
    loaded = False
    if digest and path.exists() and disk.digest_file(path) == digest:
        with path.open("rb") as file:
            loaded = chunks.take(journal, repo.root, file, path.stat().st_size) == digest
    if not loaded:
        rows = db.execute(f"SELECT {', '.join(chunk_lines.COLUMNS)} FROM chunks")
        steps = (Step(chunk_lines.Columns.of(batch)) for batch in batches(rows))
        index_update.apply(journal, Delta(steps, replaces_all=True))
    entries = listing.stored(db)
    if not is_own_index(db):
        written, seen = listing.read(repo, digest)
        entries = written if seen.digest == inputs.load(db)[FILES].digest else entries
    index_update.apply(journal, Delta(files=entries))


def _differences(table: str, query: str, db: Database, replica: Database) -> Iterator[str]:
    with closing(db.execute(query)) as ours, closing(replica.execute(query)) as right:
        names = [column[0] for column in apsw.ext.query_info(replica, query).description]
        for has, should in zip_longest(ours, right):
            if has == should:
                continue
            if has is None or should is None or has[0] != should[0]:
                extra = should is None or (has is not None and _order(has[0]) < _order(should[0]))
                fault = f"{has[0]} should not be there" if extra else f"{should[0]} is missing"
                yield f"{table}: the row {fault}"
                return  # the rows after it are out of step
            for name, value, expected in zip(names, has, should, strict=True):
                if value != expected:
                    yield f"{table}: {name} of {has[0]} is {value!r}; a replay gives {expected!r}"


def _order(key: object) -> tuple[str, object]:
    return type(key).__name__, key


def _fulltext(db: Database, replica: Database) -> Iterator[str]:
    """FTS5's own check needs the write lock, so compare the words that each index holds."""
    for each in (db, replica):
        each.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words "
            "USING fts5vocab(main, chunk_fts, instance)"
        )
    query = """SELECT term, count(*), sum(c.start_line + unicode(c.id) + length(w.col) + w.offset)
               FROM temp.words w LEFT JOIN chunks c ON c.key = w.doc GROUP BY term"""
    for has, should in zip_longest(db.execute(query), replica.execute(query)):
        if has != should:
            yield f"chunk_fts: the entries for '{(has or should)[0]}' differ from the chunks"
            return
