"""The one place that brings the ledger up to date.

A use case says which source it relies on. `ensure` makes that true, and takes in the input files,
other ledgers' logs and the hook's spool. Source is parsed before the write lock is taken.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from auwai.formats.chunks import NAME as CHUNKS
from auwai.freshness.run import Extent as Extent
from auwai.freshness.run import Run, Source
from auwai.freshness.run import SyncResult as SyncResult
from auwai.indexer.settings import Trust
from auwai.ledger.index import inputs, queries
from auwai.ledger.index.producer import Producer, producer_of
from auwai.ledger.log import events
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.ledger.journal import Journal


_UNCONFIRMED = (
    f"{CHUNKS} holds other chunks than ours, so edits to the source go unseen; "
    "`auwai index --force` restores our index, or `auwai sync` accepts the new producer"
)


def ensure(work: Workspace, source: Source = ()) -> SyncResult | None:
    """None if nothing had changed. Bad input is a warning, and the last good state stays."""
    run = Run(work)
    run.catch_up(source)
    for name, each in inputs.load(work.db).items():
        kept = "; using the last good index" if name == CHUNKS else "; the line is ignored"
        for problem in each.problems[:10]:
            work.warn(problem + kept)
    if producer_of(work.db) is Producer.UNCONFIRMED:
        work.warn(_UNCONFIRMED)
    run.warn(most=10)
    return run.result() if run.logged else None


def index_if_none(work: Workspace) -> None:
    """For a fresh clone: with no index, every finding would seem to be about other code."""
    if producer_of(work.db) is None:
        from auwai.freshness.commands import reindex

        reindex(work, Trust.SELECTION, force=False, progress=None)


@contextmanager
def writing(work: Workspace, source: Source = ()) -> Iterator[Journal]:
    """`ensure`, then the write lock, and then what was written while waiting for it."""
    ensure(work, source)
    with work.writing() as journal:
        take_inputs(work, journal)
        before = events.head(work.db)
        yield journal
        if acted := events.head(work.db) != before:
            work.require_writable()
        work.db.on_rollback(partial(setattr, work, "has_recorded", work.has_recorded))
        work.has_recorded |= acted


def take_inputs(work: Workspace, journal: Journal) -> None:
    """Under the lock: take in the input files, which the caller may just have written."""
    if None in inputs.look_at_all(work.repo, inputs.load(work.db)).values():
        Run(work).take(journal)


def take_source(work: Workspace, journal: Journal, source: Source) -> bool:
    """Under the lock: refresh source that only now turns out to matter. Says if any had changed."""
    run = Run(work)
    with run.scanned(source) as update:
        if update:
            run.take(journal, update)
    return run.logged


def doubts(work: Workspace) -> list[str]:
    """Why the ledger may not know the source as it is. A gate fails on any of them."""
    found = [_UNCONFIRMED] if producer_of(work.db) is Producer.UNCONFIRMED else []
    return [*found, *filter(None, [inputs.refusal(work.db)]), *queries.git_failures(work.db)]
