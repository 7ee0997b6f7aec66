"""Reading another ledger's events: from its database, or from `auwai events --json`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from auwai.errors import InputError
from auwai.formats.fields import is_blank
from auwai.ledger.db import database
from auwai.ledger.db.database import Database
from auwai.ledger.log import events
from auwai.repo import FOLDER, repo_at
from auwai.sharing import lines

Log = Callable[[], Iterator[events.Row]]  # can be read twice: to check, then to merge


@contextmanager
def opened(source: Path, ours: Path) -> Iterator[tuple[Log, Database | None]]:
    """`source` is a repository, its `.auwai/`, a ledger, or a file of events."""
    if source.is_dir():
        source = source.resolve()
        source = repo_at(source.parent if source.name == FOLDER else source).database
        if not source.exists():
            raise InputError(f"there is no ledger at {source}; run `auwai sync` there first")
    if not source.exists():
        raise InputError(f"{source} does not exist; name a clone, a ledger or a file of events")
    # Closing a plain handle on a database would drop this process's locks on it.
    if source.samefile(ours):
        raise InputError(f"{source} is this repository's own ledger; name another")
    if not source.is_file():
        raise InputError(f"{source} is not a regular file; save the events to one first")
    if _is_database(source):
        with closing(database.connect_to_read(source)) as db, db.snapshot():
            with database.explained(source):
                db.row("SELECT 1 FROM events")
            yield (lambda: events.rows(db)), db
    else:
        yield (lambda: _rows_of_file(source)), None


def _is_database(path: Path) -> bool:
    # Immutable, so that SQLite makes no file beside it.
    address = f"{path.absolute().as_uri()}?immutable=1"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with database.explained(path), closing(apsw.Connection(address, flags)) as probe:
        try:
            return bool(probe.pragma("page_count"))
        except apsw.NotADBError:
            return False
        except apsw.Error:
            return True  # opening it as a ledger will say what is wrong


def _rows_of_file(path: Path) -> Iterator[events.Row]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if is_blank(line):
                continue
            try:
                yield lines.parse_line(line).row
            except (ValueError, TypeError):
                raise InputError(
                    f"{path}:{number}: not an event; expected a ledger, or the whole output of "
                    "`auwai events --json` saved as UTF-8"
                ) from None
