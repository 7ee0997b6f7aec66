"""From the source tree to a delta: parse without the write lock, then commit under it."""

import io
import marshal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple

from auwai.errors import InputError
from auwai.formats import disk
from auwai.formats.chunks import Columns
from auwai.formats.files import Entry
from auwai.indexer import recut, renames, settings
from auwai.indexer.scan import Scanned, Task, most_bytes, scan
from auwai.indexer.settings import Trust
from auwai.indexer.survey import Job
from auwai.ledger import index_update
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.index.delta import Delta, Step
from auwai.ledger.index.producer import Producer
from auwai.ledger.index.sources import Sources
from auwai.ledger.journal import Journal, batches
from auwai.ledger.log.event_types import RENAMED, Renames
from auwai.processes import cores, mapped
from auwai.repo import Repo
from auwai.trace import Progress

_MOST_SOURCE_IN_MEMORY = 64 * 1024 * 1024
_BATCH_BYTES = 256 * 1024
# Starting a worker costs about as much as parsing this.
_BYTES_PER_WORKER = 1024 * 1024


class _Staged(NamedTuple):
    task: Task
    scanned: Scanned  # its rows are in the stage,
    rows_at: int  # from this offset
    rows_length: int


class Update:
    """Scanned files that wait for the lock."""

    def __init__(self, repo: Repo, trust: Trust, stage: IO[bytes]) -> None:
        self._repo, self._trust, self._stage = repo, trust, stage
        self._files: dict[str, _Staged] = {}

    def add(self, task: Task, scanned: Scanned) -> None:
        offset = self._stage.seek(0, io.SEEK_END)
        length = self._stage.write(scanned.rows)
        self._files[task.job.path] = _Staged(task, scanned._replace(rows=b""), offset, length)

    def only_stamps(self) -> bool:
        """Whether the files were merely touched."""
        unchanged = (each.scanned.entry == each.task.known for each in self._files.values())
        return self._trust is Trust.SELECTION and all(unchanged)

    def commit(self, journal: Journal) -> bool:
        """Apply it, and say whether the index changed."""
        db, repo = journal.db, self._repo
        journal.set_producer(Producer.AUWAI)
        known = _entries(db, list(self._files))
        self._scan_again_what_changed(known)
        everything = self._trust is Trust.NOTHING
        changed = {
            path: each
            for path, each in self._files.items()
            if everything or each.scanned.entry != known.get(path)
        }
        if changed or everything:
            # If another release cut the chunks that are replaced here, carry their marks over.
            is_recut = settings.trust(db, repo.config) is Trust.NOTHING
            marked = recut.marked(db, Sources(db, repo.root)) if is_recut else []
            self._log_renames(journal, changed, known)
            index_update.apply(journal, self._delta(db, changed))
            recut.carry(journal, Sources(db, repo.root), marked)
            db.set_meta(chunks_digest=None)  # until the export is in step again
            journal.counts["parsed_files"] += sum(each.rows_length > 0 for each in changed.values())
        stamps = (
            (each.scanned.stamp if each.scanned.trusted else None, path)
            for path, each in self._files.items()
        )
        db.executemany("UPDATE files SET stat = ?1 WHERE path = ?2 AND stat IS NOT ?1", stamps)
        if self._trust is not Trust.SELECTION:
            db.set_meta(indexer_settings=settings.of(repo.config))
        return bool(changed or everything)

    def _scan_again_what_changed(self, known: dict[str, Entry]) -> None:
        """Another process may have committed a later text meanwhile, which ours must not undo."""
        for path, (task, scanned, *_) in list(self._files.items()):
            job = task.job
            overtaken = self._trust is not Trust.NOTHING and known.get(path) != task.known
            file = None if job.skip_reason else job.name
            edited = file and disk.stamp(self._repo.root / file) != scanned.stamp
            if overtaken or edited:
                again = Task(job._replace(name=job.name or path), None)
                self.add(again, scan(self._repo, again))

    def _log_renames(
        self, journal: Journal, changed: dict[str, _Staged], known: dict[str, Entry]
    ) -> None:
        now = {path: each.scanned.entry for path, each in changed.items()}
        gone = [known[path] for path, entry in now.items() if not entry and path in known]
        arrived = [entry for path, entry in now.items() if entry and entry != known.get(path)]
        pairs = renames.pairs(gone, arrived)
        marked = renames.with_marks(journal.db, [old for old, _ in pairs])
        logged = "SELECT 1 FROM renames WHERE old = ? AND new = ?"
        new = [pair for pair in pairs if pair[0] in marked and not journal.db.row(logged, *pair)]
        for batch in batches(new):
            journal.append(RENAMED, Renames(batch))

    def _delta(self, db: Database, changed: dict[str, _Staged]) -> Delta:
        everything = self._trust is Trust.NOTHING

        def steps() -> Iterator[Step]:
            for path, each in changed.items():
                self._stage.seek(each.rows_at)
                rows = marshal.loads(self._stage.read(each.rows_length)) if each.rows_length else []
                old = () if everything else db.column("SELECT key FROM chunks WHERE path = ?", path)
                yield Step(Columns.of(rows), old)

        entries = [each.scanned.entry for each in changed.values() if each.scanned.entry]
        removed = [path for path, each in changed.items() if not each.scanned.entry]
        if everything:
            removed += set(db.column("SELECT path FROM files")) - changed.keys()
            db.set_meta(export_digest=None)
        return Delta(steps(), everything, entries, removed)


@contextmanager
def scanned(
    db: Database,
    repo: Repo,
    jobs: list[Job],
    trust: Trust,
    *,
    processes: bool,
    progress: Progress | None,
) -> Iterator[Update]:
    known = {} if trust is Trust.NOTHING else _entries(db, [job.path for job in jobs])
    tasks = [Task(job, known.get(job.path)) for job in jobs]
    stage: IO[bytes] = io.BytesIO()
    if sum(job.size for job in jobs) > _MOST_SOURCE_IN_MEMORY:
        from tempfile import TemporaryFile

        stage = TemporaryFile(dir=repo.folder)  # noqa: SIM115
    with stage:
        update = Update(repo, trust, stage)
        for done, result in enumerate(_scan_all(repo, tasks, processes=processes)):
            update.add(tasks[done], result)
            if progress:
                progress(done + 1, len(tasks))
        yield update


def _entries(db: Database, paths: list[str]) -> dict[str, Entry]:
    query = f"{queries.ENTRIES} WHERE listed AND path IN (SELECT value FROM json_each(?))"
    return {entry.path: entry for entry in map(Entry._make, db.rows(query, among(paths)))}


def _scan_all(repo: Repo, tasks: list[Task], *, processes: bool) -> Iterator[Scanned]:
    """In the order of `tasks`, with only a few batches in memory."""
    batches: list[list[Task]] = [[]]
    total = filled = 0
    for task in tasks:
        if filled >= _BATCH_BYTES:
            batches.append([])
            filled = 0
        batches[-1].append(task)
        job = task.job
        weight = job.size + 500 if job.size <= most_bytes(job.path, repo.config) else 0
        filled, total = filled + weight, total + weight
    workers = min(cores(), len(batches), 32, total // _BYTES_PER_WORKER)
    if not processes or workers <= 1:
        yield from (scan(repo, task) for task in tasks)
        return
    from concurrent.futures import BrokenExecutor

    done = 0
    try:
        with mapped(partial(_scan_batch, repo), batches, workers) as results:
            for scanned in results:
                yield from scanned
                done += 1
    except BrokenExecutor:
        raise InputError(
            f"a parser died at {batches[done][0].job.path} or a file soon after it; if that "
            "happens again, name the file in [index] exclude"
        ) from None


def _scan_batch(repo: Repo, tasks: list[Task]) -> list[Scanned]:
    return [scan(repo, task) for task in tasks]
