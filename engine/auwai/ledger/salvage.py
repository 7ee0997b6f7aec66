"""Reading what can still be read of a damaged ledger."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import apsw

from auwai.ledger.db import database
from auwai.ledger.db.database import Database
from auwai.ledger.log import events
from auwai.ledger.log.events import Row
from auwai.ledger.marks import texts

# What reading a damaged page can raise.
UNREADABLE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError)
_PERMANENT = ("events", "texts")
_MOST_FAILURES = 20_000  # in a row, before the rest of a table is given up


class Salvaged(NamedTuple):
    is_whole: bool  # whether the chain was read to its end
    events: int  # in the chain, from its start
    strays: list[Row]  # the events after a gap


def is_sound(db: Database) -> bool:
    """Whether SQLite finds no fault, and all of the schema is there."""
    parts = "SELECT name FROM sqlite_schema WHERE type <> 'trigger'"
    with closing(database.scratch()) as new:
        lacking = set(new.column(parts)) - set(db.column(parts))
    return not lacking and db.value("PRAGMA integrity_check(1)") == "ok"


def take(damaged: Database | None, file: Path, new: Database) -> Salvaged:
    """Copy what nothing can derive. `damaged` is `file`, if SQLite can open that at all."""
    if damaged is None or not _has_schema(damaged):
        with _with_first_page(file, new.pragma("page_size")) as mended:
            return _take(mended, new)
    return _take(damaged, new)


def _take(damaged: Database, new: Database) -> Salvaged:
    is_whole, strays, last = True, [], (0, "")
    for found in _readable(damaged, "events"):
        if found is None:
            is_whole = False
            continue
        row, log = Row._make(found[:8]), next(iter(found[8:]), None)  # version 1 has no `log`
        holds = not any(events.broken_links([row], last))
        is_whole &= holds
        if is_whole:
            events.append(new, row, log)
        elif holds or row.seq != last[0] + 1:  # the first after a gap cannot be checked
            strays.append(row)
        last = row.seq, row.hash
    with texts.storing(new) as store:
        store(texts.Row(*row) for row in _readable(damaged, "texts") if row)
    if is_whole:
        _take_bookkeeping(damaged, new)
    return Salvaged(is_whole, events.head(new)[0], strays)


def _take_bookkeeping(damaged: Database, new: Database) -> None:
    """Without it the ledger starts a new log, and learns its producer from the files."""
    with suppress(*UNREADABLE, apsw.ConstraintError, apsw.BindingsError), new:
        if damaged.pragma("user_version") == database.VERSION:
            new.executemany("REPLACE INTO meta VALUES (?, ?)", damaged.rows("SELECT * FROM meta"))
            logs = damaged.rows("SELECT * FROM logs")
            new.executemany("INSERT INTO logs VALUES (?, ?, ?, ?, ?, ?)", logs)
            new.set_meta(log_texts=0)


def _readable(db: Database, table: str) -> Iterator[tuple[Any, ...] | None]:
    """The rows in order, with None wherever some could not be read."""
    query = f"SELECT rowid, * FROM {table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid"
    after = failures = 0
    while failures < _MOST_FAILURES:
        with suppress(*UNREADABLE), closing(db.execute(query, (after + 1,))) as rows:
            for row in rows:
                if row[0] <= after:
                    break
                after, failures = row[0], 0
                yield row[1:]
            else:
                return
        yield None
        after, failures = after + 1 + failures // 1000, failures + 1


def _has_schema(db: Database) -> bool:
    try:
        return all(db.column(f"SELECT name FROM pragma_table_info('{t}')") for t in _PERMANENT)
    except UNREADABLE:
        return False


@contextmanager
def _with_first_page(file: Path, page_size: int) -> Iterator[Database]:
    """A copy, under a new header and a schema that has only the permanent tables. They come first
    in every ledger, so their pages start where a new ledger's do."""
    with closing(database.scratch(page_size)) as model:
        query = "SELECT * FROM sqlite_schema WHERE name IN (?, ?)"
        tables = model.rows(query, *_PERMANENT)
    with closing(apsw.Connection(":memory:")) as bare:
        bare.pragma("page_size", page_size)
        bare.pragma("writable_schema", True)
        bare.executemany("INSERT INTO sqlite_schema VALUES (?, ?, ?, ?, ?)", tables)
        page = bytearray(bare.serialize("main") or b"")
    page[28:32] = bytes(4)  # the number of pages; 0 has SQLite measure the file
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(file, Path(folder, "ledger")))
        with copy.open("r+b") as opened:
            opened.write(page)
        with closing(Database(copy, apsw.SQLITE_OPEN_READONLY, lenient=True)) as db:
            yield db
