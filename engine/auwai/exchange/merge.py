"""Taking in the reads, labels and findings of another ledger, as if from its log."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import apsw

from auwai import freshness
from auwai.errors import InputError
from auwai.findings import recording
from auwai.formats.fields import is_blank
from auwai.formats.source import digest
from auwai.ledger.db import database
from auwai.ledger.db.database import Database
from auwai.ledger.journal import Journal
from auwai.ledger.log import event_types as types
from auwai.ledger.log import events
from auwai.ledger.log.event_types import FindingIds, FindingLine, MergeCounts
from auwai.ledger.marks import findings, texts
from auwai.repo import FOLDER, repo_at
from auwai.sharing import intake, lines
from auwai.sharing.lines import Entry
from auwai.workspace import Workspace

Log = Callable[[], Iterator[events.Row]]  # can be read twice: to check, then to merge


@dataclass(frozen=True)
class Merged:
    events: int  # read, review and label events that were new here
    reads: int = 0
    undos: int = 0
    labels: int = 0
    findings: int = 0  # new, or in a later revision
    reviews: int = 0


def merge(work: Workspace, source: Path) -> Merged:
    """One transaction takes in all of it. Only then are its findings written to our file."""
    with _opened(source, work.repo.database) as (log, their_db):
        with database.explained((their_db and their_db.path) or source):
            faults = list(events.broken_links(log()))
        if faults:
            raise InputError(f"{source}: {faults[0]}; nothing was merged. It needs the whole log")
        if not their_db and next(log(), None) is None:
            raise InputError(f"{source} is empty; expected the output of `auwai events --json`")
        with freshness.writing(work, freshness.Extent.EVERYTHING) as journal:
            theirs: list[Entry] = []
            try:
                counts = intake.adopt(journal, _marks(work.repo.root, log(), theirs))
                # Findings that were never at home there only visit their checkout.
                stands = dict(each for _, event in theirs for each in intake.standing(event))
                counts["findings"] = _take_findings(journal, theirs, stands)
                journal.settle()
            except intake.MALFORMED as error:
                raise InputError(
                    f"{source}: an event is malformed ({error}); nothing was merged"
                ) from None
            if their_db:
                _take_texts(work.db, their_db)
            if counts.total():
                journal.append(types.MERGED, MergeCounts(**counts))
    recording.file_missing(work, [id for id in stands if stands[id]])
    work.accept_loss()
    return Merged(counts.pop("events", 0), **counts)


def _marks(root: Path, log: Iterable[events.Row], theirs: list[Entry]) -> Iterator[Entry]:
    """Their marks, and all that this release does not understand. Findings go to `theirs`."""
    for row in log:
        event = events.from_row(row)
        type = types.type_of(event)
        if type is None or type.stream or event.kind == "finding":
            lines.check(root, event)
            if type and event.kind == "finding":
                theirs.append(Entry(row, event))
            else:
                yield Entry(row, event)


def _take_findings(journal: Journal, theirs: list[Entry], stands: dict[str, bool]) -> int:
    """Returns how many are new here, or in a later revision."""
    db, standing = journal.db, []
    for entry in theirs:
        type = types.type_of(entry.event)
        match type and type.decode(entry.event):
            case FindingLine({"id": id}) | types.Binding(id) if stands.get(id, True):
                standing.append((id, entry))
    before = {id: findings.recorded(db, id) for id, _ in standing}
    intake.adopt(journal, (entry for _, entry in standing))
    now = {id: findings.recorded(db, id) for id in stands if stands[id]}
    if coming := [id for id, known in now.items() if known and (known.withdrawn or not known.home)]:
        journal.append(types.TAKEN_HOME, FindingIds(coming))
    return sum(findings.recorded(db, id) != known for id, known in before.items())


def _take_texts(db: Database, theirs: Database) -> None:
    """Their copies of code that has changed since, so that it can be diffed here too."""
    for hash in db.column(
        """SELECT DISTINCT hash FROM anchors
           WHERE chunk IS NULL AND hash NOT IN (SELECT hash FROM texts)"""
    ):
        try:
            text = texts.kept(theirs, hash)
        except apsw.CorruptError:
            continue  # it costs a diff, which is no reason to leave their reads behind
        if text is not None and digest(text) == hash:
            texts.keep_text(db, hash, text)


@contextmanager
def _opened(source: Path, ours: Path) -> Iterator[tuple[Log, Database | None]]:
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
