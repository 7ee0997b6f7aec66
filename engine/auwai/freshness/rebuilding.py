"""Making all that can be derived again: in place, or for a damaged ledger in a new one."""

import copy
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from auwai.errors import DamagedLedgerError, InputError, LedgerError
from auwai.formats import disk
from auwai.freshness.commands import distrust_inputs, finish
from auwai.freshness.run import Extent, Run, SyncResult
from auwai.freshness.transaction import take_index
from auwai.indexer.settings import Trust
from auwai.ledger import salvage
from auwai.ledger.db import database
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs
from auwai.ledger.journal import Journal
from auwai.ledger.log import events
from auwai.ledger.log.event_types import REBUILT, type_of
from auwai.ledger.marks import texts
from auwai.sharing import intake, lines
from auwai.trace import trace
from auwai.workspace import Workspace


def rebuild(work: Workspace) -> SyncResult:
    try:
        work.require_writable()
        if salvage.is_sound(work.db):
            return finish(_in_place(work))
    except (DamagedLedgerError, *salvage.UNREADABLE, *intake.MALFORMED) as error:
        trace(f"the ledger cannot be rebuilt in place: {error!r}")
    return finish(_anew(work))


def _in_place(work: Workspace) -> Run:
    if fault := next(iter(list(events.broken_links(events.rows(work.db)))), None):
        raise LedgerError(
            f"{fault}; a rebuild would spread the damage. Restore the ledger from a backup, "
            "or `auwai export`, move the ledger away and `auwai sync`"
        )
    run = Run(work)
    run.catch_up(Extent.EVERYTHING)
    _derive(run)
    return run


def _derive(run: Run) -> None:
    db = run.db
    with run.scanned(Extent.EVERYTHING, Trust.NOTHING) as update, run.work.writing() as journal:
        texts.mend(db)
        db.execute("DELETE FROM cache")
        journal.replay(events.rows(db))
        distrust_inputs(db)
        run.take(journal, update, log_as=REBUILT)
        if refusal := inputs.refusal(db):
            raise InputError(refusal)


def _anew(work: Workspace) -> Run:
    path = work.repo.database
    if database.is_read_only(path):
        raise LedgerError(f"{path} is damaged, and read-only; make it writable, or copy it")
    work.disconnect()
    kept = _free_name(path)
    with _replacing(work, kept) as (damaged, new):
        trial = copy.copy(work)
        trial.db = new
        with trial.writing() as journal:
            salvaged = salvage.take(damaged, kept, new)
            journal.replay(events.rows(new))
            _adopt_marks(journal, work.repo.root, salvaged.strays)
            take_index(trial, journal)
        _derive(tried := Run(trial))
    work.warn(f"the ledger was damaged, and is made anew; the damaged file is kept as {kept}")
    if not salvaged.is_whole:
        work.warn(
            f"its log breaks off at event {salvaged.events + 1:,}; what followed is back as far as "
            "other pages, the logs in git's folder and the files in .auwai/ had it"
        )
        work.accept_loss()
    run = Run(work)
    run.counts = tried.counts
    run.catch_up(())
    return run


def _adopt_marks(journal: Journal, root: Path, strays: list[events.Row]) -> None:
    """As if from another ledger. Findings come back from their own file."""
    for row in strays:
        with suppress(LedgerError, *intake.MALFORMED), journal.attempt():
            event = events.from_row(row)
            if (type := type_of(event)) and type.stream == events.MARKS:
                lines.check(root, event)
                intake.adopt(journal, [lines.Entry(row, event)])


def _free_name(path: Path) -> Path:
    name = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}"
    while os.path.lexists(name):
        name += "+"
    return Path(name)


@contextmanager
def _replacing(work: Workspace, kept: Path) -> Iterator[tuple[Database | None, Database]]:
    """Copy the ledger to `kept`. The new one that the block fills then replaces it at once.
    Yields both; the damaged one is None if SQLite cannot open the file at all."""
    path = work.repo.database
    if damaged := database.connect_to_damaged(path, work.patience, work.warn):
        # Through SQLite, so that it holds the write lock throughout, and the WAL stays in step.
        flags = apsw.SQLITE_OPEN_READWRITE
        with (
            closing(damaged),
            closing(Database(path, flags, work.patience, work.warn, lenient=True)) as target,
            closing(database.scratch(damaged.pragma("page_size"))) as new,
            target.backup("main", new, "main") as copying,
        ):
            copying.step(0)  # takes the lock
            with _discarding_on_error(kept):
                database.save_copy(damaged, kept)
                yield damaged, new
            copying.step()
        return
    with closing(database.scratch(database.PAGE_SIZE)) as new:
        with path.open("rb") as original, disk.replacing(kept) as file:
            shutil.copyfileobj(original, file)
        with _discarding_on_error(kept):
            yield None, new
        database.save_copy(new, draft := Path(f"{path}.damaged-mending"))
    for ending in database.SIDE_FILES:
        with suppress(FileNotFoundError):
            os.replace(f"{path}{ending}", f"{kept}{ending}")
    os.replace(draft, path)
    disk.sync_folder(path.parent)


@contextmanager
def _discarding_on_error(kept: Path) -> Iterator[None]:
    """The ledger itself is then still as it was."""
    try:
        yield
    except BaseException:
        kept.unlink(missing_ok=True)
        raise
