"""Opening a ledger, and transactions on it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import apsw
import orjson

from auwai.errors import BusyError, DamagedLedgerError, InputError, LedgerError, NewerLedgerError
from auwai.formats import disk
from auwai.repo import FOLDER
from auwai.trace import trace

Item = TypeVar("Item")

APPLICATION_ID = 0x41555741  # "AUWA"
VERSION = 6
PAGE_SIZE = 16384  # a large load spends less on finding pages in the WAL
QUIET_SECONDS = 2.0  # of waiting for a lock, before saying for whom
SIDE_FILES = ("-wal", "-shm", "-journal")  # SQLite makes and deletes these beside a database
_SUFFIXES = (".sqlite", ".sqlite3", ".db")
_LONG_WAL_BYTES = 32 * 1024 * 1024
_CACHE_KILOBYTES = 32_000


class Database(apsw.Connection):
    """A connection that waits its turn for `patience` seconds; for ever if that is None."""

    def __init__(
        self,
        path: Path | None,
        flags: int,
        patience: float | None = None,
        warn: Callable[[str], None] = trace,
        *,
        lenient: bool = False,  # towards a damaged schema, and a file that is cut short
    ) -> None:
        if path:
            require_regular(path)
        super().__init__(str(path or ""), flags=flags)
        self.path = path
        self.patience = patience
        self.inode = _inode(path)
        self.copy_of: Path | None = None  # the read-only ledger that this one stands in for
        self._warn = warn
        self._undos: list[Callable[[], None]] = []
        self.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        self.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, lenient)
        self.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
        self.set_busy_handler(self._wait)
        with closed_on_error(self):
            self.pragma("cache_size", -_CACHE_KILOBYTES)

    def set_page_size(self, size: int) -> None:
        """SQLite keeps the cache's limit in pages, so larger ones would multiply it."""
        self.pragma("page_size", size)
        self.pragma("cache_size", -_CACHE_KILOBYTES)

    def _wait(self, attempts: int) -> bool:
        if attempts == 0:
            self._waiting_since, self._has_said = time.monotonic(), False
            trace(f"waiting for another process that writes {self.path}")
        waited = time.monotonic() - self._waiting_since
        if self.patience is not None and waited >= self.patience:
            return False
        if waited >= QUIET_SECONDS and self.path and not self._has_said:
            from auwai.ledger.db import lock_holders

            self._has_said = True
            writer = lock_holders.writer(self.path)
            self._warn(f"waiting for {writer}, which is writing {self.path}")
        time.sleep(0.002 if attempts < 50 else 0.01)
        return True

    def warn_of_long_reader(self) -> None:
        """SQLite cannot empty the write-ahead log past the oldest query that is still open."""
        with suppress(OSError, apsw.Error):
            if self.path and os.path.getsize(f"{self.path}-wal") > _LONG_WAL_BYTES:
                from auwai.ledger.db import lock_holders

                pages, copied = self.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_PASSIVE)
                if (pages - copied) * self.pragma("page_size") > _LONG_WAL_BYTES:
                    self._warn(
                        f"a query of {lock_holders.readers(self.path)} is still open, so "
                        f"{self.path}-wal grows with every write; end that query"
                    )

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
            self._require_attached()
            _refuse_newer(self)
            yield
            self._require_attached()
            self.on_rollback(self._erase_failed_commit)

    def _erase_failed_commit(self) -> None:
        from auwai.ledger.db import failed_commit

        with suppress(apsw.Error, OSError):  # the other files must still be put back
            if self.path and not self.is_detached():
                failed_commit.erase(self.path)

    @contextmanager
    def caching(self, megabytes: int) -> Iterator[None]:
        before = self.pragma("cache_size")
        self.pragma("cache_size", -1000 * megabytes)
        try:
            yield
        finally:
            self.pragma("cache_size", before)

    @contextmanager
    def sorting(self) -> Iterator[None]:
        """The sorter works in runs the size of the cache; small ones keep two threads busy."""
        self.pragma("threads", 2)
        with self.caching(4):
            yield

    def drop_indexes(self, names: Iterable[str]) -> str:
        """Returns the SQL that makes them again, which is far quicker after many inserts."""
        again = ""
        for name in names:
            again += self.value("SELECT sql || ';' FROM sqlite_schema WHERE name = ?", name) or ""
            self.execute('DROP INDEX IF EXISTS "{}"'.format(name.replace('"', '""')))
        return again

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
            # After a damaged page even a reader cannot commit, though its caller has coped.
            with suppress(apsw.CorruptError) if mode == "DEFERRED" else nullcontext():
                self.execute("COMMIT")
        except BaseException as error:
            with suppress(apsw.Error, OSError):  # the first error is the one to report
                self._undo(error)
            raise
        finally:
            self._undos.clear()
            if self.in_transaction:
                with suppress(apsw.Error):
                    self.execute("ROLLBACK")

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """For what a transaction does to other files. `undo` is called under the write lock."""
        self._undos.append(undo)

    def _undo(self, error: BaseException) -> None:
        if self._undos and not self.in_transaction:
            if not isinstance(error, Exception):
                return  # Ctrl-C, just after the commit
            self.execute("BEGIN IMMEDIATE")  # SQLite has rolled back, and let go of the lock
        for undo in reversed(self._undos):
            undo()

    def _require_attached(self) -> None:
        if self.is_detached():
            raise LedgerError(f"{self.path} was deleted or replaced; run the command again")


def _inode(path: Path | None) -> int | None:
    try:
        return os.stat(path).st_ino if path else None
    except (FileNotFoundError, NotADirectoryError):
        return None


def require_regular(path: Path) -> None:
    for ending in ("", *SIDE_FILES):
        disk.require_regular(f"{path}{ending}")


def as_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def among(values: Iterable[object]) -> str:
    """The parameter of `IN (SELECT value FROM json_each(?))`."""
    return orjson.dumps(list(values)).decode()


def pages(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def unpacked(count: int) -> str:
    """The columns of rows that come as JSON arrays, for a query `FROM jsonb_each(jsonb(?))`."""
    return ", ".join(f"value ->> '$[{n}]'" for n in range(count))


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
        from auwai.ledger.db import lock_holders

        writer = lock_holders.writer(path)
        raise BusyError(f"{path} is busy: {writer} is writing; try again") from None
    except apsw.NotADBError:
        if not _is_surely_ours(path):
            raise _foreign(path) from None
        raise _damaged(path, "it is not an auwai ledger any more") from None
    except apsw.CorruptError as error:
        raise _damaged(path, str(error)) from None
    except apsw.FullError:
        raise LedgerError(f"{path}: the disk is full; free some space and try again") from None
    except (apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError, apsw.ProtocolError) as error:
        raise LedgerError(f"{path}: {error}; check the disk and your permissions") from None
    except (apsw.SQLError, apsw.ConstraintError) as error:
        if str(error).startswith(("no such table", "unsupported file format")):
            raise _damaged(path, str(error)) from None
        raise LedgerError(f"{path}: {error}; run `auwai verify`") from None
    except (UnicodeEncodeError, orjson.JSONEncodeError) as error:
        if isinstance(error, TypeError) and "UTF-8" not in str(error):
            raise
        raise InputError("the text is not valid Unicode; pass it as UTF-8") from None


def connect(
    path: Path,
    *,
    create: bool = False,
    patience: float | None = None,
    warn: Callable[[str], None] = trace,
) -> Database:
    """Open the ledger for writing. Nothing is written to a file that is not one. It may be of an
    older version: see `migrations`."""
    existed = path.exists()
    flags = apsw.SQLITE_OPEN_READWRITE | (apsw.SQLITE_OPEN_CREATE if create else 0)
    with explained(path), closed_on_error(Database(path, flags, patience, warn)) as db:
        if _is_blank(db):
            # An empty file may be anything, such as an __init__.py. It may also be a ledger that
            # another process is making right now.
            if existed and path.suffix not in _SUFFIXES:
                raise _foreign(path)
            db.set_page_size(PAGE_SIZE)
            _use_wal(db)
            with db.writing():
                if _is_blank(db):
                    _create(db)
        _identify(db)
        _use_wal(db)
        db.execute("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608").fetchall()
    return db


def connect_to_read(path: Path) -> Database:
    """For a ledger that cannot be written this is a private copy, which can."""
    with explained(path):
        db = _copy(path) if is_read_only(path) else Database(path, apsw.SQLITE_OPEN_READONLY)
        with closed_on_error(db):
            if _is_blank(db) and path.suffix in _SUFFIXES:
                raise LedgerError(f"{path} is empty; `auwai rebuild` brings back what it can")
            _identify(db)
    return db


def connect_to_damaged(
    path: Path, patience: float | None, warn: Callable[[str], None]
) -> Database | None:
    """None if not even its header can be read."""
    flags = apsw.SQLITE_OPEN_READWRITE
    try:
        with closed_on_error(Database(path, flags, patience, warn, lenient=True)) as db:
            _identify(db)
    except (apsw.NotADBError, apsw.CorruptError, apsw.SQLError):
        if not _is_surely_ours(path):
            raise _foreign(path) from None
        return None
    return db


def _is_surely_ours(path: Path) -> bool:
    """By its name alone. The settings may name any file, which is then not ours to replace."""
    return path.parent.name == FOLDER and path.suffix in _SUFFIXES


def is_read_only(path: Path) -> bool:
    """To write, or even to take a lock, SQLite must also make files beside the database."""
    if not os.path.isfile(path):
        return False
    # Ask SQLite, since a sandbox may refuse what the file's mode allows.
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as probe:
        return probe.readonly("main") or not os.access(path.parent, os.W_OK)


def _copy(path: Path) -> Database:
    """Where no lock can be had, the copy is good only if nobody wrote meanwhile."""
    trace(f"{path} is read-only, so a copy of it is used")
    require_regular(path)
    for _ in range(20):
        stamps = _last_writes(path)
        has_wal, can_lock = "-wal" in stamps, {"-wal", "-shm"} <= stamps.keys()
        no_locks = "vfs=win32-none" if os.name == "nt" else "vfs=unix-none"
        options = "" if can_lock else no_locks if has_wal else "immutable=1"
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        try:
            with closing(apsw.Connection(f"{path.absolute().as_uri()}?{options}", flags)) as source:
                source.set_busy_timeout(5000)
                if not can_lock:
                    source.pragma("locking_mode", "exclusive")  # which needs no -shm file
                copy = temporary_copy(source)
        except apsw.Error:
            if stamps == _last_writes(path):
                raise
            continue
        if can_lock or stamps == _last_writes(path):
            copy.copy_of = path
            return copy
        copy.close()
    raise BusyError(f"{path} is read-only here, and keeps changing; try again")


def _last_writes(path: Path) -> dict[str, tuple[int, int]]:
    """Of each of its files. Not ctime, which SQLite can change by merely opening one."""
    found = {}
    for ending in ("", *SIDE_FILES):
        with suppress(FileNotFoundError):
            stat = os.stat(f"{path}{ending}")
            found[ending] = stat.st_size, stat.st_mtime_ns
    return found


def temporary_copy(source: apsw.Connection) -> Database:
    with closed_on_error(_temporary()) as copy:
        _copy_pages(source, copy)
    return copy


def save_copy(source: apsw.Connection, path: Path) -> None:
    """Page by page, so damaged ones too. `source` must not be writing."""
    for ending in ("", *SIDE_FILES):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    with closing(apsw.Connection(str(path))) as copy:
        _copy_pages(source, copy)


def _copy_pages(source: apsw.Connection, copy: apsw.Connection) -> None:
    # The backup's own `with` turns a second failure, while it rolls back, into a SystemError.
    with closing(copy.backup("main", source, "main")) as copying:
        copying.step()


def scratch(page_size: int = 4096) -> Database:
    """An empty ledger that spills to a temporary file."""
    db = _temporary()
    db.set_page_size(page_size)
    _create(db)
    return db


def _temporary() -> Database:
    return Database(None, apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE)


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
    db.execute(Path(__file__).with_name("schema.sql").read_text("utf-8")).fetchall()
    db.pragma("application_id", APPLICATION_ID)
    set_version(db)


def set_version(db: Database) -> None:
    db.pragma("user_version", VERSION)
    db.set_meta(schema_version=VERSION)


def _identify(db: Database) -> None:
    if db.pragma("application_id") != APPLICATION_ID or db.pragma("user_version") < 1:
        raise _foreign(db.copy_of or db.path)
    _refuse_newer(db)


def _refuse_newer(db: Database) -> None:
    if (version := db.pragma("user_version")) > VERSION:
        raise NewerLedgerError(
            f"{db.copy_of or db.path} has schema version {version}, newer than this release's "
            f"{VERSION}; upgrade auwai"
        )


def _damaged(path: Path, how: str) -> DamagedLedgerError:
    return DamagedLedgerError(
        f"{path} is damaged ({how}); `auwai rebuild` repairs it, and keeps the damaged file"
    )


def _foreign(path: Path | None) -> LedgerError:
    return LedgerError(
        f"{path} is not an auwai ledger; move it away, or name another file in [database] path"
    )
