"""The commands whose whole job is to bring the ledger up to date."""

from auwai.errors import InputError
from auwai.formats.chunks import NAME as CHUNKS
from auwai.formats.finding_lines import NAME as FINDINGS
from auwai.freshness import doubts, take_inputs
from auwai.freshness.run import LOGS, Extent, Run, SyncResult
from auwai.freshness.transaction import take_index
from auwai.indexer.settings import Trust
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs
from auwai.ledger.index.producer import Producer, is_own_index, producer_of
from auwai.ledger.log.event_types import SYNCED
from auwai.trace import Progress
from auwai.workspace import Workspace


def sync(work: Workspace, *, full: bool, allow_empty: bool) -> SyncResult:
    """As `ensure`, but a bad index raises before anything is applied, and a new producer is
    accepted."""
    work.require_writable()
    run, db = Run(work), work.db
    with work.writing() as journal:
        db.execute("UPDATE logs SET stamp = NULL WHERE problem IS NOT NULL")  # try them again
        if full:
            distrust_inputs(db)
        elif inputs.refusal(db):
            inputs.distrust(db, CHUNKS)
        take_index(work, journal, allow_empty=allow_empty)
        if not (refusal := inputs.refusal(db)):
            if producer_of(db) is Producer.UNCONFIRMED:
                journal.set_producer(Producer.OTHER)
                work.warn(
                    f"{CHUNKS} is another producer's from now on, so edits to the source count "
                    "only when it writes them down; `auwai index --force` goes back"
                )
            scans_next = is_own_index(db) and (full or run.trust() is not Trust.SELECTION)
            run.take(journal, log_as=None if scans_next else SYNCED)
    if refusal:
        raise InputError(refusal)
    run.catch_up((), Trust.NOTHING if full else Trust.SELECTION)
    return finish(run)


def reindex(work: Workspace, trust: Trust, *, force: bool, progress: Progress | None) -> SyncResult:
    """Make the index ours and current, and leave its export in step."""
    work.require_writable()
    run, db = Run(work, progress), work.db

    def require_ours() -> None:
        if not force and not exports_index(db) and inputs.load(db)[CHUNKS].size:
            raise InputError(
                f"{CHUNKS} was written or edited by something else; "
                "`auwai index --force` replaces it"
            )

    if run.look() - {FINDINGS, LOGS}:
        run.transaction()  # the marks in an index that is about to be replaced come first
    require_ours()
    with run.scanned(Extent.EVERYTHING, trust, take_over=True) as update, work.writing() as journal:
        take_index(work, journal)
        require_ours()
        journal.set_producer(Producer.AUWAI)
        inputs.save(db, CHUNKS, inputs.load(db)[CHUNKS]._replace(problems=[], whole=True))
        run.take(journal, update, log_as=SYNCED)
    run.catch_up(())
    update_export(work)
    return finish(run)


def update_export(work: Workspace, *, for_marks: bool = True) -> None:
    """Bring our own `chunks.jsonl` and `files.json` in step with the ledger. Without `for_marks`,
    new read counts and labels alone are not worth the writing."""
    from auwai.indexer import export

    def is_due() -> bool:
        behind = not export.is_in_step(work.db) if for_marks else export.lacks_changes(work.db)
        return behind and exports_index(work.db) and not work.db.copy_of

    if is_due():
        with work.writing() as journal:
            take_inputs(work, journal)
            if is_due():
                export.update(work.db, work.repo)


def exports_index(db: Database) -> bool:
    """Whether `chunks.jsonl` is ours to write."""
    return is_own_index(db) and not inputs.refusal(db)


def distrust_inputs(db: Database) -> None:
    for name in [FINDINGS] if is_own_index(db) else inputs.NAMES:
        inputs.distrust(db, name)
    db.execute("DELETE FROM blocks")  # so that all of chunks.jsonl is loaded again


def finish(run: Run) -> SyncResult:
    run.warn()
    run.work.accept_loss()
    for doubt in doubts(run.work):
        run.work.warn(doubt)
    return run.result()
