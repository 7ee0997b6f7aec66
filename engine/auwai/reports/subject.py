"""What a report is about: the tree or a change, as some readers have covered it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from auwai import freshness
from auwai.findings import triage
from auwai.ledger.db.database import among
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.index.sources import Sources
from auwai.ledger.judge import chosen_reads
from auwai.ledger.judge.readers import Readers
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.summaries import Status
from auwai.subject.change import found, summary
from auwai.subject.tree import overview
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.subject.change.summary import ChangeStatus, Standing


@dataclass(frozen=True)
class Subject:
    work: Workspace
    readers: Readers
    change: Standing | None  # None for the tree

    @cached_property
    def sources(self) -> Sources:
        """Shared, so that a file is not read again for each of its findings."""
        return self.work.sources()

    def status(self) -> Status | ChangeStatus:
        if self.change:
            return summary.status(self.work, self.change)
        return overview.status_of(self.work, "", as_gate=True, readers=self.readers)

    def chunks(self) -> Iterator[Chunk]:
        """Those of the tree that count."""
        db, scopes = self.work.db, among(self.work.repo.config.counted_scopes)
        counted = queries.chunks(db, "c.scope IN (SELECT value FROM json_each(?))", scopes)
        return chosen_reads.judged(db, counted, self.readers)

    def findings(self, *, closed: bool) -> list[Finding]:
        """The stale ones with their successors."""
        work, change = self.work, self.change
        ids = found.ids_in(work, change.change, None, closed=closed) if change else None
        return triage.listed(work, None, stale=False, closed=closed, ids=ids)


@contextmanager
def subject_of(work: Workspace, base: str | None, readers: Readers) -> Iterator[Subject]:
    """One state of the ledger, in which nothing counts that has changed on disk."""
    freshness.ensure(work, freshness.Extent.EVERYTHING)
    change = None if base is None else summary.standing(work, base, None, readers)
    with work.db.snapshot():
        yield Subject(work, readers, change)
