"""The one place that brings the ledger up to date.

A use case says which source it relies on. `ensure` makes that true, and takes in the input files
and the hook's spool. Source is parsed before the write lock is taken.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from auwai.errors import BusyError, InputError, LedgerError
from auwai.formats.chunks import NAME as CHUNKS
from auwai.formats.finding_lines import NAME as FINDINGS
from auwai.indexer import settings
from auwai.indexer.settings import Trust
from auwai.ledger import events, index, inputs, partitions, queries, texts
from auwai.ledger.database import Database
from auwai.ledger.event_types import REBUILT, SYNCED, EventType, Summary
from auwai.ledger.journal import Journal
from auwai.ledger.producer import Producer, is_own_index, producer_of
from auwai.repo import FOLDER, repo_at
from auwai.sync import blocks, chunks_file, findings_file
from auwai.trace import trace
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.indexer.pipeline import Progress, Update
    from auwai.indexer.survey import Job

_SOURCE_BYTES_A_SECOND = 5_000_000
_UNCONFIRMED = (
    f"{CHUNKS} holds other chunks than ours, so edits to the source go unseen; "
    "`auwai index --force` restores our index, or `auwai sync` accepts the new producer"
)


class Extent(Enum):
    MARKED = "every file, if one that has or had a read or a finding changed"
    EVERYTHING = "every file"


Source = Collection[str] | Extent  # files and folders, from the root


@dataclass(frozen=True)
class SyncResult:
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


def ensure(work: Workspace, source: Source = ()) -> SyncResult | None:
    """None if nothing had changed. Bad input is a warning, and the last good state stays."""
    run = _Run(work)
    run.catch_up(source)
    _warn(work)
    return run.result() if run.logged else None


@contextmanager
def writing(work: Workspace, source: Source = ()) -> Iterator[Journal]:
    """`ensure`, then the write lock, and then what was written while waiting for it."""
    ensure(work, source)
    with work.writing() as journal:
        take_inputs(work, journal)
        yield journal


def take_inputs(work: Workspace, journal: Journal) -> None:
    """Under the lock: take in what the caller has just written."""
    _Run(work).take(journal)


def doubts(work: Workspace) -> list[str]:
    """Why the ledger may not know the source as it is. A gate fails on any of them."""
    from auwai.ledger.uncounted import git_failures

    found = [_UNCONFIRMED] if producer_of(work.db) is Producer.UNCONFIRMED else []
    return [*found, *filter(None, [inputs.refusal(work.db)]), *git_failures(work.db)]


def sync(work: Workspace, *, full: bool, allow_empty: bool) -> SyncResult:
    """As `ensure`, but a bad index raises before anything is applied, and a new producer is
    accepted."""
    run, db = _Run(work), work.db
    with work.writing() as journal:
        if full:
            _distrust_inputs(db)
        elif inputs.refusal(db):
            inputs.distrust(db, CHUNKS)
        chunks_file.take(journal, work.repo, allow_empty=allow_empty)
        if not (refusal := inputs.refusal(db)):
            if producer_of(db) is Producer.UNCONFIRMED:
                index.set_producer(journal, Producer.OTHER)
                work.warn(
                    f"{CHUNKS} is another producer's from now on, so edits to the source count "
                    "only when it writes them down; `auwai index --force` goes back"
                )
            if not (is_own_index(db) and (full or run.trust() is not Trust.SELECTION)):
                run.take(journal, log_as=SYNCED)
    if refusal:
        raise InputError(refusal)
    run.catch_up((), Trust.NOTHING if full else Trust.SELECTION)
    return run.finish()


def rebuild(work: Workspace) -> SyncResult:
    run, db = _Run(work), work.db
    if fault := next(iter(list(events.broken_links(events.rows(db)))), None):
        raise LedgerError(
            f"{fault}; a rebuild would spread the damage. Restore the ledger from a backup, "
            "or `auwai export`, move the ledger away and `auwai sync`"
        )
    run.catch_up(Extent.EVERYTHING)
    with run.scanned(Extent.EVERYTHING, Trust.NOTHING) as update, work.writing() as journal:
        db.executemany("DELETE FROM texts WHERE hash = ?", zip(texts.damaged(db)))
        journal.replay(events.rows(db))
        _distrust_inputs(db)
        run.take(journal, update, log_as=REBUILT)
        if refusal := inputs.refusal(db):
            raise InputError(refusal)
    return run.finish()


def reindex(
    work: Workspace, trust: Trust, *, force: bool, progress: "Progress | None"
) -> SyncResult:
    """Make the index ours and current, and leave its export in step."""
    run, db = _Run(work, progress), work.db

    def require_ours() -> None:
        if not force and not exports_index(db) and inputs.load(db)[CHUNKS].size:
            raise InputError(
                f"{CHUNKS} was written or edited by something else; "
                "`auwai index --force` replaces it"
            )

    if run.changed_inputs() - {FINDINGS}:
        run.transaction()  # the marks in an index that is about to be replaced come first
    require_ours()
    with run.scanned(Extent.EVERYTHING, trust, take_over=True) as update, work.writing() as journal:
        chunks_file.take(journal, work.repo)
        require_ours()
        index.set_producer(journal, Producer.AUWAI)
        inputs.save(db, CHUNKS, inputs.load(db)[CHUNKS]._replace(problems=[], whole=True))
        run.take(journal, update, log_as=SYNCED)
    run.catch_up(())
    update_export(work)
    return run.finish()


def update_export(work: Workspace, *, for_marks: bool = True) -> None:
    """Bring our own `chunks.jsonl` and `files.json` in step with the ledger. Without `for_marks`,
    new read counts and labels alone are not worth the writing."""
    from auwai.indexer import export

    def is_due() -> bool:
        behind = not export.is_in_step(work.db) if for_marks else export.lacks_changes(work.db)
        return behind and exports_index(work.db)

    if is_due():
        with work.writing() as journal:
            take_inputs(work, journal)
            if is_due():
                export.update(work.db, work.repo)


def exports_index(db: Database) -> bool:
    """Whether `chunks.jsonl` is ours to write."""
    return is_own_index(db) and not inputs.refusal(db)


def _distrust_inputs(db: Database) -> None:
    for name in [FINDINGS] if is_own_index(db) else inputs.NAMES:
        inputs.distrust(db, name)
    blocks.forget_all(db)


def _warn(work: Workspace) -> None:
    for name, each in inputs.load(work.db).items():
        kept = "; using the last good index" if name == CHUNKS else "; the line is ignored"
        for message in [problem + kept for problem in each.problems[:10]] + each.warnings[:10]:
            work.warn(message)
    if producer_of(work.db) is Producer.UNCONFIRMED:
        work.warn(_UNCONFIRMED)
    if count := work.db.value("SELECT count(*) FROM unapplied"):
        work.warn(f"events from a later release have no effect here ({count:,}); upgrade auwai")


class _Run:
    """One bringing up to date, which may take several transactions."""

    def __init__(self, work: Workspace, progress: "Progress | None" = None) -> None:
        work.repo = repo_at(work.repo.root)  # the settings as they are now
        self.work, self.db, self.repo = work, work.db, work.repo
        self.progress = progress
        self.counts: Counter[str] = Counter()
        self.logged = False
        self.unbound: set[str] = set()  # files to refresh before their findings can be bound

    def trust(self) -> Trust:
        return settings.trust(self.db, self.repo.config)

    def catch_up(self, source: Source, trust: Trust = Trust.SELECTION) -> None:
        changed = self.changed_inputs()
        if changed - {FINDINGS}:
            self.transaction()  # only this tells whose the index is
        with self.scanned(source, trust) as update:
            if update and update.only_stamps() and FINDINGS not in changed:
                with self.work.if_convenient():
                    self.transaction(update)
            elif update or changed == {FINDINGS}:
                self.transaction(update)
        if refreshed := self.unbound:
            with self.scanned(refreshed) as update, self.work.writing() as journal:
                self.take(journal, update, refreshed=refreshed)
            self.unbound = set()
        self._drain_spool()

    def changed_inputs(self) -> set[str]:
        seen = inputs.load(self.db)
        looks = inputs.look_at_all(self.repo, seen)
        changed = {name for name, look in looks.items() if look is None}
        trace(f"input files that changed: {', '.join(sorted(changed)) or 'none'}")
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
    ) -> Iterator["Update | None"]:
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

            for warning in patterns.idle(
                self.repo.config, self.db.column("SELECT path FROM files")
            ):
                self.work.warn(warning)

    def _survey(self, source: Source, trust: Trust) -> "list[Job]":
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

    def _require_time_for(self, jobs: "list[Job]") -> None:
        """A hook or a server must answer in time, whatever an upgrade or a setting calls for."""
        seconds = sum(job.size for job in jobs) / _SOURCE_BYTES_A_SECOND
        if self.db.patience is not None and seconds > max(self.db.patience, 1):
            raise BusyError("all the source must be indexed again; run `auwai refresh`")

    def transaction(self, update: "Update | None" = None) -> None:
        with self.work.writing() as journal:
            self.take(journal, update)

    def take(
        self,
        journal: Journal,
        update: "Update | None" = None,
        *,
        refreshed: Collection[str] = (),
        log_as: EventType[Summary] | None = None,
    ) -> None:
        """Apply all that changed. It is logged if there was any, or if `log_as` is given."""
        db = self.db
        news = chunks_file.take(journal, self.repo)
        if is_own_index(db) and update:
            news |= update.commit(journal)
        # Findings wait for an index that is still to be made, or they would go stale on it.
        is_unmade = is_own_index(db) and self.trust() is Trust.NOTHING
        if not is_unmade or db.row("SELECT 1 FROM chunks LIMIT 1"):
            news |= findings_file.take(journal, self.repo)
            if (news or log_as or refreshed) and not inputs.refusal(db):
                self.unbound = findings_file.bind(journal, refreshed)
        journal.settle()
        self.counts.update(journal.counts)
        if news or log_as:
            del journal.counts["parsed_files"]
            journal.append(log_as or SYNCED, _summary(db)._replace(**journal.counts))  # type: ignore[arg-type]
            self.logged = True
        journal.counts.clear()

    def _drain_spool(self) -> None:
        """Credit the reads that the hook left behind while the ledger was busy."""
        folder = self.repo.folder / "spool"
        names = os.listdir(folder) if os.path.isdir(folder) else []
        with self.work.if_convenient():
            for name in sorted(name for name in names if name.endswith(".json")):
                from auwai.sync import spool

                try:
                    spooled = spool.load(path := self.repo.file(f"spool/{name}"))
                    paths = {seen.path for seen in spooled.sightings}
                    with self.scanned(paths) as update, self.work.writing() as journal:
                        self.take(journal, update)
                        spool.take(journal, self.repo.root, spooled)
                    path.unlink()
                except FileNotFoundError:
                    continue
                except (InputError, OSError) as error:
                    self.work.warn(f"{FOLDER}/spool/{name} was not credited: {error}")

    def finish(self) -> SyncResult:
        """The result of a command that asked for this run, with its warnings."""
        for each in inputs.load(self.db).values():
            for warning in each.warnings:
                self.work.warn(warning)
        for doubt in doubts(self.work):
            self.work.warn(doubt)
        return self.result()

    def result(self) -> SyncResult:
        with self.db.snapshot():
            now, problems = _summary(self.db), inputs.load(self.db)[FINDINGS].problems
        return SyncResult(now.chunks, now.findings, now.stale_findings, problems, **self.counts)


def _summary(db: Database) -> Summary:
    seen = inputs.load(db)
    found, stale, _ = queries.count_findings(db)
    chunks = db.value("SELECT sum(chunks) FROM totals WHERE partition = ?", partitions.ROOT) or 0
    digests = {name: each.digest for name, each in seen.items()}
    digests[CHUNKS] = db.meta("chunks_digest")
    return Summary(chunks, found, stale, digests, bad_lines=len(seen[FINDINGS].problems))
