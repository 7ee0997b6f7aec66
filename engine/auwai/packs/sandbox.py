"""Connections that cannot reach past their own database, whatever SQL they are given."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from auwai.errors import AuwaiError, BusyError, InputError
from auwai.packs.files import MIB

Value = int | float | str | bytes | None

RESERVED = "_auwai"  # the prefix of our own tables in a pack's database
SECONDS = 5  # of processor time, so that a busy machine does not stop honest work
_GROWTH = 256 * MIB
_WAIT_SECONDS = 120

# These tune a connection, which is ours to tune: accepted, without effect.
_IGNORED_PRAGMAS = frozenset(
    """analysis_limit auto_vacuum automatic_index busy_timeout cache_size case_sensitive_like
    defer_foreign_keys encoding foreign_key_check foreign_keys index_list integrity_check
    journal_mode journal_size_limit mmap_size optimize page_size quick_check recursive_triggers
    secure_delete synchronous table_info temp_store wal_autocheckpoint wal_checkpoint""".split()  # noqa: SIM905
)
_MODULES = ("fts3", "fts4", "fts5", "rtree")
_ALLOWED = frozenset(
    getattr(apsw, f"SQLITE_{name}")
    for name in (
        *("SELECT", "READ", "RECURSIVE", "INSERT", "UPDATE", "DELETE", "ANALYZE", "REINDEX"),
        *("CREATE_TABLE", "CREATE_INDEX", "CREATE_TRIGGER", "CREATE_VIEW", "CREATE_VTABLE"),
        *("ALTER_TABLE", "FUNCTION"),
    )
)
# What a pack's own SQL, or a caller's values, can cause. The rest is about the file.
SQL_FAULTS = (
    apsw.SQLError,
    apsw.ConstraintError,
    apsw.MismatchError,
    apsw.TooBigError,
    apsw.AuthError,
    apsw.BindingsError,
)


@contextmanager
def connect(path: Path | None) -> Iterator[apsw.Connection]:
    """Open a pack's database, or with None an empty one in memory."""
    try:
        # A cached statement would not pass the authorizer again.
        with closing(apsw.Connection(str(path or ":memory:"), statementcachesize=0)) as db:
            db.set_busy_timeout(_WAIT_SECONDS * 1000)
            db.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)  # VACUUM INTO attaches too
            db.limit(apsw.SQLITE_LIMIT_LENGTH, 16 * MIB)
            db.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
            # Off, as in other programs: a trigger that updates its own table would never end.
            db.pragma("recursive_triggers", False)
            yield db
    except apsw.BusyError:
        raise BusyError(f"{path} stayed locked for {_WAIT_SECONDS} s; try again") from None
    except (apsw.NotADBError, apsw.CorruptError):
        raise AuwaiError(
            f"{path} is damaged or is not a database; restore it, or move it away"
        ) from None
    except (apsw.Error, UnicodeDecodeError) as error:
        raise AuwaiError(f"{path or 'the schema'}: {error}") from None


@contextmanager
def transaction(db: apsw.Connection, write: bool) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


@contextmanager
def bounded(db: apsw.Connection, what: str, seconds: float) -> Iterator[None]:
    """Stop work that does not end, or that grows the database without end."""
    pages = 3 * db.pragma("page_count") + _GROWTH // db.pragma("page_size")
    db.pragma("max_page_count", pages)
    deadline = time.thread_time() + seconds
    db.set_progress_handler(lambda: time.thread_time() > deadline, 200)
    try:
        yield
    except apsw.InterruptError:
        raise InputError(
            f"{what} was stopped after {seconds:g} s; look for SQL that never ends in the schema"
        ) from None
    except apsw.FullError:
        raise InputError(
            f"{what} was stopped: it wrote over {_GROWTH // MIB} MiB, or the disk is full"
        ) from None
    finally:
        db.set_progress_handler(None)


def run(db: apsw.Connection, sql: str, values: tuple[Value, ...] = ()) -> None:
    """Run a pack's SQL for its effects."""
    with confined(db):
        for _ in db.execute(sql, values):
            pass


@contextmanager
def confined(db: apsw.Connection) -> Iterator[None]:
    """For all SQL that a pack wrote, or that can set off its triggers."""
    refusals = []

    def authorize(
        action: int, first: str | None, second: str | None, schema: str | None, _: str | None
    ) -> int:
        verdict = _judge(action, (first or "").lower(), (second or "").lower(), schema)
        if isinstance(verdict, int):
            return verdict
        refusals.append(verdict)
        return apsw.SQLITE_DENY

    db.authorizer = authorize
    try:
        yield
    except SQL_FAULTS:
        if refusals:
            raise apsw.AuthError(f"{refusals[0]} is not allowed in a pack") from None
        raise
    finally:
        db.authorizer = None


def _judge(action: int, first: str, second: str, schema: str | None) -> int | str:
    """An authorizer's answer, or the name of what is refused."""
    if action == apsw.SQLITE_PRAGMA:
        # The full-text and R-tree modules ask for the last two.
        if first == "user_version" or (first in ("data_version", "page_size") and not second):
            return apsw.SQLITE_OK
        return apsw.SQLITE_IGNORE if first in _IGNORED_PRAGMAS else f"PRAGMA {first}"
    if action == apsw.SQLITE_TRANSACTION:
        # The script is inside our transaction already, and must not end it.
        return "ROLLBACK" if first == "rollback" else apsw.SQLITE_IGNORE
    name = apsw.mapping_authorizer_function[action]
    words = str(name).removeprefix("SQLITE_").replace("_", " ")
    if action not in _ALLOWED:
        return words
    if words.startswith("CREATE") and schema == "temp":
        return "CREATE TEMP"
    if action == apsw.SQLITE_FUNCTION and second in ("load_extension", "fts3_tokenizer"):
        return f"{second}()"
    if action == apsw.SQLITE_CREATE_VTABLE and second not in _MODULES:
        return f"the module {second}"
    if first.startswith(RESERVED) or second.startswith(RESERVED):
        if action == apsw.SQLITE_ANALYZE:
            return apsw.SQLITE_IGNORE  # a bare ANALYZE comes to our tables too
        return f"a name that starts with {RESERVED}"
    return apsw.SQLITE_OK
