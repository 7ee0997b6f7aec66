"""Opening a ledger, and transactions on it."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw
import orjson

from auwai.errors import BusyError, InputError, LedgerError, NewerLedgerError
from auwai.trace import trace

APPLICATION_ID = 0x41555741  # "AUWA"
VERSION = 3


class Database(apsw.Connection):
    """A connection that waits its turn for `patience` seconds; for ever if that is None."""

    def __init__(self, path: Path | None, flags: int, patience: float | None = None) -> None:
        super().__init__(str(path or ""), flags=flags)
        self.path = path
        self.patience = patience
        self.inode = _inode(path)
        self.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        self.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
        self.set_busy_handler(self._wait)
        self.execute("PRAGMA cache_size = -32000")

    def _wait(self, attempts: int) -> bool:
        if attempts == 0:
            self._waiting_since = time.monotonic()
            trace(f"waiting for another process that writes {self.path}")
        if self.patience is not None and time.monotonic() - self._waiting_since >= self.patience:
            return False
        time.sleep(0.002 if attempts < 50 else 0.01)
        return True

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.execute(sql, values).fetchall()

    def row(self, sql: str, *values: Any) -> Any:
        found = self.execute(sql, values).fetchall()
        return found[0] if found else None

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, values)]

    def value(self, sql: str, *values: Any) -> Any:
        found = self.execute(sql, values).fetchall()
        return found[0][0] if found else None

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def set_meta(self, **values: Any) -> None:
        self.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())

    def is_detached(self) -> bool:
        """SQLite goes on writing to a file that was deleted or replaced."""
        return _inode(self.path) != self.inode

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._transaction("IMMEDIATE"):
            self._require_current()
            yield
            if self.is_detached():
                raise self._gone()

    @contextmanager
    def caching(self, megabytes: int) -> Iterator[None]:
        before = self.pragma("cache_size")
        self.pragma("cache_size", -1000 * megabytes)
        try:
            yield
        finally:
            self.pragma("cache_size", before)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several queries see one state."""
        if self.in_transaction:
            yield
        else:
            with self._transaction("DEFERRED"):
                yield

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        try:
            self.execute(f"BEGIN {mode}")
            yield
            self.execute("COMMIT")
        finally:
            if self.in_transaction:
                with suppress(apsw.Error):  # the first error is the one to report
                    self.execute("ROLLBACK")

    def _require_current(self) -> None:
        if self.is_detached():
            raise self._gone()
        _refuse_newer(self)

    def _gone(self) -> LedgerError:
        return LedgerError(f"{self.path} was deleted or replaced; run the command again")


def _inode(path: Path | None) -> int | None:
    try:
        return os.stat(path).st_ino if path else None
    except (FileNotFoundError, NotADirectoryError):
        return None


def as_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def among(values: Iterable[object]) -> str:
    """The parameter of `IN (SELECT value FROM json_each(?))`."""
    return orjson.dumps(list(values)).decode()


def under(column: str, path: str) -> tuple[str, tuple[str, ...]]:
    """A condition, and its values, for a file or for everything in a folder."""
    if not path:
        return "1", ()
    return f"({column} = ? OR {column} >= ? AND {column} < ?)", (path, f"{path}/", f"{path}0")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's failures into ours."""
    try:
        yield
    except apsw.BusyError:
        raise BusyError(f"{path} is busy; try again") from None
    except apsw.NotADBError:
        raise _foreign(path) from None
    except apsw.CorruptError as error:
        raise LedgerError(
            f"{path} is damaged ({error}); move it away, run `auwai sync`, and `auwai merge` a "
            "backup if you have one"
        ) from None
    except apsw.FullError:
        raise LedgerError(f"{path}: the disk is full; free some space and try again") from None
    except (apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError, apsw.ProtocolError) as error:
        raise LedgerError(f"{path}: {error}; check the disk and your permissions") from None
    except (apsw.SQLError, apsw.ConstraintError) as error:
        raise LedgerError(f"{path}: {error}; run `auwai verify`") from None
    except (UnicodeEncodeError, orjson.JSONEncodeError) as error:
        if isinstance(error, TypeError) and "UTF-8" not in str(error):
            raise
        raise InputError("the text is not valid Unicode; pass it as UTF-8") from None


def connect(path: Path, *, create: bool = False, patience: float | None = None) -> Database:
    """Open the ledger for writing. Nothing is written to a file that is not one. It may be of an
    older version: see `migrations`."""
    existed = path.exists()
    flags = apsw.SQLITE_OPEN_READWRITE | (apsw.SQLITE_OPEN_CREATE if create else 0)
    with explained(path), closed_on_error(Database(path, flags, patience)) as db:
        if _is_blank(db):
            # An empty file may be anything, such as an __init__.py. It may also be a ledger that
            # another process is making right now.
            if existed and path.suffix not in (".sqlite", ".sqlite3", ".db"):
                raise _foreign(path)
            db.pragma("page_size", 16384)  # a large load spends less on finding pages in the WAL
            _use_wal(db)
            with db.writing():
                if _is_blank(db):
                    _create(db)
        _identify(db)
        _use_wal(db)
        db.execute("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608").fetchall()
    return db


def connect_to_read(path: Path) -> Database:
    with explained(path), closed_on_error(Database(path, apsw.SQLITE_OPEN_READONLY)) as db:
        _identify(db)
    return db


def scratch() -> Database:
    """An empty ledger that spills to a temporary file."""
    db = Database(None, apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE)
    _create(db)
    return db


@contextmanager
def closed_on_error(db: Database) -> Iterator[Database]:
    try:
        yield db
    except BaseException:
        db.close(force=True)
        raise


def _is_blank(db: Database) -> bool:
    marks = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version"
    return not any(db.row(marks))


def _use_wal(db: Database) -> None:
    # The first switch can report "busy" without asking the busy handler.
    for _ in range(500):
        with suppress(apsw.BusyError):
            db.pragma("journal_mode", "wal")
            return
        if db.patience is not None:
            break
        time.sleep(0.01)
    db.pragma("journal_mode", "wal")


def _create(db: Database) -> None:
    db.execute((Path(__file__).parent / "schema" / "ledger.sql").read_text("utf-8")).fetchall()
    db.pragma("application_id", APPLICATION_ID)
    set_version(db)


def set_version(db: Database) -> None:
    db.pragma("user_version", VERSION)
    db.set_meta(schema_version=VERSION)


def _identify(db: Database) -> None:
    if db.pragma("application_id") != APPLICATION_ID or db.pragma("user_version") < 1:
        raise _foreign(db.path)
    _refuse_newer(db)


def _refuse_newer(db: Database) -> None:
    if (version := db.pragma("user_version")) > VERSION:
        raise NewerLedgerError(
            f"{db.path} has schema version {version}, newer than this release's {VERSION}; "
            "upgrade auwai"
        )


def _foreign(path: Path | None) -> LedgerError:
    return LedgerError(
        f"{path} is not an auwai ledger; move it away, or name another file in [database] path"
    )
