"""A repository with its ledger open, and keeping the two in step."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import apsw

from auwai.errors import InputError, LedgerError
from auwai.formats.chunks import NAME as CHUNKS
from auwai.formats.finding_lines import NAME as FINDINGS
from auwai.ledger import database, events
from auwai.ledger.journal import Actor, Journal, writing
from auwai.ledger.texts import is_own_index
from auwai.repo import Repo, find_repo
from auwai.sync import inputs
from auwai.sync.run import Options, Outcome, run, totals

Progress = Callable[[int, int], None]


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


def open_database(repo: Repo, *, create: bool, patience: float | None) -> database.Database:
    if not create and not repo.folder.is_dir():
        raise LedgerError(f"{repo.root} has no ledger yet; run `auwai index` there first")
    path = repo.database
    repo.prepare(create)
    if path.parent != repo.folder:  # which must stay gone if someone has just deleted it
        path.parent.mkdir(parents=not path.is_relative_to(repo.folder), exist_ok=True)
    return database.connect(path, create=True, patience=patience)


class Workspace:
    def __init__(
        self,
        start: str | os.PathLike[str],
        actor: Actor,
        *,
        create: bool,
        patience: float | None,
        warn: Callable[[str], None] | None,
        processes: bool,
    ) -> None:
        self.repo = find_repo(start)
        self.base = Path(os.path.realpath(start))  # relative targets start here
        self.actor = actor
        self.db = open_database(self.repo, create=create, patience=patience)
        self._processes = processes
        self._warn = warn
        self._warned: set[str] = set()

    def warn(self, message: str) -> None:
        if self._warn and message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    @contextmanager
    def writing(self) -> Iterator[Journal]:
        with writing(self.db, self.actor, self.repo.root) as journal:
            yield journal

    def sync_in(self, journal: Journal) -> None:
        """Take in what changed while waiting for the lock, or what the caller just wrote."""
        run(journal, self.repo, Options(), Outcome())

    def problems(self) -> list[str]:
        return [problem for seen in inputs.load(self.db).values() for problem in seen.problems]

    def catch_up(self, outcome: Outcome | None = None) -> None:
        """Sync if an input changed. Bad input is a warning, and the last good state stays."""
        seen = inputs.load(self.db)
        looks = inputs.look_at_all(self.repo, seen)
        if None in looks.values():
            self._sync(Options(), outcome or Outcome())
            seen = inputs.load(self.db)
        elif looks != seen:
            self._note_stamps(seen, looks)
        for name, each in seen.items():
            kept = "; using the last good index" if name == CHUNKS else "; the line is ignored"
            for message in [problem + kept for problem in each.problems[:10]] + each.warnings[:10]:
                self.warn(message)

    def _note_stamps(
        self, seen: dict[str, inputs.InputState], looks: dict[str, inputs.InputState | None]
    ) -> None:
        """Spare the next command the hashing, but do not wait for that."""
        patience, self.db.patience = self.db.patience, 0
        try:
            with suppress(apsw.BusyError, apsw.ReadOnlyError, apsw.FullError), self.db.writing():
                if inputs.load(self.db) == seen:
                    for name, look in looks.items():
                        inputs.save(self.db, name, look or seen[name])
        finally:
            self.db.patience = patience

    def sync(self, options: Options) -> SyncResult:
        outcome = Outcome()
        if options.replay:
            self._require_whole_log()
            self._sync(Options(), outcome)
        self._sync(options._replace(explicit=True), outcome)
        return self.result(outcome)

    def _require_whole_log(self) -> None:
        if fault := next(iter(list(events.broken_links(events.rows(self.db)))), None):
            raise LedgerError(
                f"{fault}; a rebuild would spread the damage. Restore the ledger from a backup, "
                "or `auwai export`, move the ledger away and `auwai sync`"
            )

    def _sync(self, options: Options, outcome: Outcome) -> None:
        with self.writing() as journal:
            run(journal, self.repo, options, outcome)
        if outcome.refusal:
            raise InputError(outcome.refusal)
        self._bind_waiting(outcome)

    def _bind_waiting(self, outcome: Outcome) -> None:
        if waiting := outcome.waiting:
            outcome.waiting = set()
            self._refresh(waiting, outcome)
            with self.writing() as journal:
                run(journal, self.repo, Options(refreshed=waiting), outcome)
            outcome.waiting = set()

    def result(self, outcome: Outcome) -> SyncResult:
        with self.db.snapshot():
            seen = inputs.load(self.db)
            counts = totals(self.db)
        for warning in (warning for each in seen.values() for warning in each.warnings):
            self.warn(warning)
        return SyncResult(**counts, **outcome.counts, problems=seen[FINDINGS].problems)

    def can_refresh(self) -> bool:
        return is_own_index(self.db) and inputs.load(self.db)[CHUNKS].whole

    def refresh(self, only: Collection[str] | None, outcome: Outcome | None = None) -> None:
        """If the index is ours, bring these files and folders up to date; all for None."""
        outcome = outcome or Outcome()
        self._refresh(only, outcome)
        self._bind_waiting(outcome)

    def refresh_marked(self) -> None:
        """Refresh if any file that has or had a read or a finding changed. Then look at all
        files, since the code may have moved to one."""
        if self.can_refresh():
            from auwai.indexer.survey import survey

            marked = self.db.column(
                """SELECT partition FROM totals WHERE read_chunks AND partition NOT LIKE '%/'
                   UNION SELECT path FROM findings WHERE path <> ''
                   UNION SELECT path FROM anchors WHERE chunk IS NULL AND '' <> path"""
            )
            if survey(self.db, self.repo, marked, trust=True):
                self.refresh(None)

    def _refresh(self, only: Collection[str] | None, outcome: Outcome) -> None:
        if not self.can_refresh():
            return
        from auwai.indexer.survey import survey

        if only is None and not self._is_current():
            self._index(None, outcome)
        elif jobs := survey(self.db, self.repo, only, trust=True):
            # Asked for by name, a file that is ignored now would look unchanged, and stay.
            names = [job.name for job in jobs if job.name]
            self._index(names if len(names) == len(jobs) < 50 else only, outcome)

    def _is_current(self) -> bool:
        """False after a crash between the two files, or a change of settings or release."""
        from auwai.indexer.pipeline import settings

        return bool(self.db.meta("own_settings") == settings(self.repo))

    def index(self, *, everything: bool, force: bool, progress: Progress | None) -> SyncResult:
        outcome = Outcome()
        self._index(
            None, outcome, explicit=True, everything=everything, force=force, progress=progress
        )
        self._bind_waiting(outcome)
        return self.result(outcome)

    def _index(
        self,
        only: Collection[str] | None,
        outcome: Outcome,
        *,
        explicit: bool = False,
        everything: bool = False,
        force: bool = False,
        progress: Progress | None = None,
    ) -> None:
        from auwai.indexer import pipeline, publish

        db, repo = self.db, self.repo
        # The lock is held throughout, so that two refreshes cannot publish out of order.
        with self.writing() as journal:
            # With no index yet, findings wait for ours. Otherwise its read counts come first.
            if repo.file(CHUNKS).exists() or not explicit:
                run(journal, repo, Options(), outcome)
            seen = inputs.load(db)[CHUNKS]
            usable = self.can_refresh() and repo.file(CHUNKS).exists()
            if not usable and not explicit:
                return
            if not usable and not force and seen.size and repo.file(CHUNKS).exists():
                raise InputError(
                    f"{CHUNKS} was written or edited by something else; "
                    "`auwai index --force` replaces it"
                )
            trust = usable and not everything and self._is_current()
            done = pipeline.index(
                db, repo, only, trust=trust, processes=self._processes, progress=progress
            )
            if done.published or explicit:
                run(journal, repo, Options(explicit=explicit, allow_empty=True), outcome)
            pipeline.note_stamps(db, done)
            outcome.counts["parsed_files"] += len(done.parsed)
            # Only the sync knows which reads followed their code to a new id.
            if self.can_refresh() and publish.states(db, done.parsed) != done.states:
                publish.restate(db, repo, done.parsed)
                run(journal, repo, Options(), outcome)
        if outcome.refusal:
            raise InputError(outcome.refusal)
