"""One bringing up to date: finding out what changed, and the transactions that take it in.

Most commands find that nothing did, so what applies a change is imported only when there is one.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from auwai.errors import BusyError, InputError
from auwai.formats.finding_lines import NAME as FINDINGS
from auwai.indexer import settings
from auwai.indexer.settings import Trust
from auwai.ledger.index import inputs, queries
from auwai.ledger.index.producer import is_own_index, producer_of
from auwai.ledger.log import head_file
from auwai.ledger.log.event_types import EventType, Summary
from auwai.repo import FOLDER, repo_at
from auwai.sharing import folder
from auwai.trace import Progress, trace
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.indexer.pipeline import Update
    from auwai.indexer.survey import Job
    from auwai.ledger.journal import Journal

LOGS = "other ledgers' logs"
_SOURCE_BYTES_A_SECOND = 5_000_000


class Extent(Enum):
    MARKED = "every file, if one that has or had a read or a finding changed"
    EVERYTHING = "every file"


Source = Collection[str] | Extent  # files and folders, from the root


@dataclass(frozen=True)
class SyncResult:
    """What the ledger holds after a sync, and what the sync changed."""

    chunks: int
    findings: int  # open ones
    stale_findings: int
    problems: list[str]  # lines of findings.jsonl that were refused
    added: int = 0
    removed: int = 0
    changed: int = 0  # same id, other hash
    recorded: int = 0  # from here on, findings
    revised: int = 0
    withdrawn: int = 0
    restored: int = 0
    went_stale: int = 0
    moved: int = 0
    revived: int = 0
    parsed_files: int = 0
    received: int = 0  # events, from other ledgers' logs


class Run:
    def __init__(self, work: Workspace, progress: Progress | None = None) -> None:
        work.repo = repo_at(work.repo.root)  # the settings as they are now
        self.work, self.db, self.repo = work, work.db, work.repo
        if not self.db.in_transaction:
            self.db.warn_of_long_reader()
        self.progress = progress
        self.counts: Counter[str] = Counter()
        self.logged = False
        self.unbound: set[str] = set()  # files to refresh before their findings can be bound

    def trust(self) -> Trust:
        return settings.trust(self.db, self.repo.config)

    def catch_up(self, source: Source, trust: Trust = Trust.SELECTION) -> None:
        # The inputs first: they tell whose the index is, and which files are marked.
        if self.look():
            self.transaction()
        with self.scanned(source, trust) as update:
            if update and update.only_stamps():
                with self.work.if_convenient():
                    self.transaction(update)
            elif update:
                self.transaction(update)
        if refreshed := self.unbound:
            with self.scanned(refreshed) as update, self.work.writing() as journal:
                self.take(journal, update, refreshed=refreshed)
            self.unbound = set()
        self._drain_spool()
        if queries.visiting_unplaced(self.db):
            from auwai.freshness.elsewhere import sort_out

            sort_out(self.work)

    def look(self) -> set[str]:
        """The inputs that changed: files by name, and LOGS."""
        with self.work.if_convenient():
            self.work.save_log()  # first, since it finds out whether our log is still ours
        seen = inputs.load(self.db)
        looks = inputs.look_at_all(self.repo, seen)
        changed = {name for name, look in looks.items() if look is None}
        if folder.changed_logs(self.db, self.repo):
            changed.add(LOGS)
        trace(f"inputs that changed: {', '.join(sorted(changed)) or 'none'}")
        if touched := {name: look for name, look in looks.items() if look and look != seen[name]}:
            # Spare the next command the hashing.
            with self.work.if_convenient(), self.db.writing():
                if inputs.load(self.db) == seen:
                    for name, look in touched.items():
                        inputs.save(self.db, name, look)
        return changed

    @contextmanager
    def scanned(
        self, source: Source, trust: Trust = Trust.SELECTION, *, take_over: bool = False
    ) -> Iterator[Update | None]:
        """The source that changed, parsed; None if there is none, or the index is not ours."""
        if not (take_over or is_own_index(self.db)):
            trace("the index is not ours, so the source is not checked")
            yield None
            return
        asked, trust = trust, min(trust, self.trust())
        jobs = self._survey(source if trust is Trust.SELECTION else Extent.EVERYTHING, trust)
        if not jobs and trust is Trust.SELECTION:
            yield None
            return
        if trust < min(asked, Trust.STATS) and not take_over:
            self._require_time_for(jobs)
        from auwai.indexer import pipeline

        processes = self.work.processes
        with pipeline.scanned(
            self.db, self.repo, jobs, trust, processes=processes, progress=self.progress
        ) as update:
            yield update
        if trust is not Trust.SELECTION:
            from auwai.indexer import patterns

            paths = self.db.column("SELECT path FROM files")
            for warning in patterns.idle(self.repo.config, paths):
                self.work.warn(warning)

    def _survey(self, source: Source, trust: Trust) -> list[Job]:
        if not source:
            return []
        from auwai.indexer import renames
        from auwai.indexer.survey import survey

        if source is Extent.MARKED:
            if not survey(self.db, self.repo, queries.marked_files(self.db)):
                return []
        elif not isinstance(source, Extent):
            jobs = survey(self.db, self.repo, source)
            trace(f"files that may have changed, of those needed: {len(jobs):,}")
            if not renames.may_be_half_seen(self.db, self.repo, jobs):
                return jobs
        jobs = survey(self.db, self.repo, None, trust_stats=trust >= Trust.STATS)
        trace(f"files that may have changed, of all: {len(jobs):,}")
        return jobs

    def _require_time_for(self, jobs: list[Job]) -> None:
        """A hook or a server must answer in time, whatever an upgrade or a setting calls for."""
        seconds = sum(job.size for job in jobs) / _SOURCE_BYTES_A_SECOND
        if self.db.patience is not None and seconds > max(self.db.patience, 1):
            raise BusyError("all the source must be indexed again; run `auwai refresh`")

    def transaction(self, update: Update | None = None) -> None:
        with self.work.writing() as journal:
            self.take(journal, update)

    def take(
        self,
        journal: Journal,
        update: Update | None = None,
        *,
        refreshed: Collection[str] = (),
        log_as: EventType[Summary] | None = None,
    ) -> None:
        """Apply all that changed. It is logged if there was any, or if `log_as` is given."""
        from auwai.freshness.transaction import take

        taken = take(self.work, journal, update, refreshed, log_as)
        self.counts.update(taken.counts)
        self.logged |= taken.logged
        self.unbound |= taken.unbound

    def _drain_spool(self) -> None:
        """Credit the reads that the hook left behind while the ledger was busy."""
        folder = self.repo.folder / "spool"
        # Before the first index they would match nothing, and be lost.
        names = os.listdir(folder) if os.path.isdir(folder) and producer_of(self.db) else []
        with self.work.if_convenient():
            for name in sorted(name for name in names if name.endswith(".json")):
                from auwai.sync import spool

                try:
                    spooled = spool.load(path := self.repo.file(f"spool/{name}"))
                    paths = {seen.path for seen in spooled.sightings}
                    with self.scanned(paths) as update, self.work.writing() as journal:
                        self.take(journal, update)
                        spool.take(journal, self.repo.root, spooled)
                    if not self.db.copy_of:
                        path.unlink()
                except FileNotFoundError:
                    continue
                except (InputError, OSError) as error:
                    self.work.warn(f"{FOLDER}/spool/{name} was not credited: {error}")

    def warn(self, most: int | None = None) -> None:
        """Of what was taken in only in part."""
        db, warn = self.db, self.work.warn
        if loss := head_file.loss(db, self.repo):
            warn(loss)
        for each in inputs.load(db).values():
            for warning in each.warnings[:most]:
                warn(warning)
        for problem in folder.problems(db, self.repo)[:most]:
            warn(problem)
        if count := db.value("SELECT count(*) FROM unapplied"):
            warn(f"events from a later release have no effect here ({count:,}); upgrade auwai")

    def result(self) -> SyncResult:
        with self.db.snapshot():
            chunks, found = queries.count_chunks(self.db), queries.count_findings(self.db)
            problems = inputs.load(self.db)[FINDINGS].problems
        return SyncResult(chunks, found.open, found.stale, problems, **self.counts)
