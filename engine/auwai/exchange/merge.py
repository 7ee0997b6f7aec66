"""Taking in the reads, labels and findings of another ledger, as if from its log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import apsw

from auwai import freshness
from auwai.errors import InputError
from auwai.exchange import logs
from auwai.findings import recording
from auwai.formats.source import digest
from auwai.ledger.db.database import Database, explained
from auwai.ledger.journal import Journal
from auwai.ledger.log import event_types as types
from auwai.ledger.log import events
from auwai.ledger.log.event_types import FindingIds, FindingLine, MergeCounts
from auwai.ledger.marks import findings, texts
from auwai.sharing import intake, lines
from auwai.sharing.lines import Entry
from auwai.workspace import Workspace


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
    with logs.opened(source, work.repo.database) as (log, their_db):
        with explained((their_db and their_db.path) or source):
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
