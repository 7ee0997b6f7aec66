"""Taking in the reads, labels and findings of another ledger."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import apsw

from auwai import freshness
from auwai.errors import InputError
from auwai.exchange import logs
from auwai.formats import finding_lines
from auwai.formats.fields import take_time, time_order
from auwai.formats.finding_lines import Line
from auwai.formats.source import digest
from auwai.ledger import event_types as types
from auwai.ledger import events, findings, texts
from auwai.ledger.database import Database
from auwai.ledger.event_types import Binding, FindingId, FindingLine, MergeCounts
from auwai.ledger.events import Event
from auwai.ledger.journal import Journal
from auwai.review import recording
from auwai.workspace import Workspace

# The events that another ledger takes as they are, and what `Merged` counts them as.
_SHARED: dict[types.EventType[Any], str | None] = {
    types.READ: "reads",
    types.READ_IMPORTED: "reads",
    types.READ_UNDONE: "undos",
    types.LABEL_SET: "labels",
    types.LABEL_IMPORTED: "labels",
    types.RENAMED: None,
}


@dataclass(frozen=True)
class Merged:
    events: int  # read and label events that were new here
    reads: int = 0
    undos: int = 0
    labels: int = 0
    findings: int = 0  # new, or in a later revision


@dataclass
class _Theirs:
    """Their findings, folded from their log."""

    standing: dict[str, Line] = field(default_factory=dict)
    bindings: dict[str, tuple[tuple[object, ...], str, Binding]] = field(default_factory=dict)

    def follow(self, event: Event, body: object) -> None:
        match body:
            case FindingLine(line):
                self.standing[line["id"]] = line
            case FindingId(id):
                del self.standing[id]
            case Binding(id):
                self.bindings[id] = _place_and_text(self.standing[id]), event.time, body


def _place_and_text(line: Line) -> tuple[object, ...]:
    """A binding holds for the lines that agree in this."""
    return *finding_lines.place(line), line.get("hash")


def merge(work: Workspace, source: Path) -> Merged:
    db = work.db
    with logs.opened(source, work.repo.database) as (log, their_db):
        faults = list(events.broken_links(log()))
        if faults:
            raise InputError(f"{source}: {faults[0]}; nothing was merged. It needs the whole log")
        if not their_db and next(log(), None) is None:
            raise InputError(f"{source} is empty; expected the output of `auwai events --json`")
        with freshness.writing(work, freshness.Extent.EVERYTHING) as journal:
            known = set(db.column("SELECT coalesce(origin, hash) FROM events"))
            counts: Counter[str] = Counter(events=0)
            theirs = _Theirs()
            try:
                for event in map(events.from_row, log()):
                    type = types.type_of(event)
                    if type and event.kind == "finding":
                        theirs.follow(event, type.decode(event))
                    elif (type is None or type in _SHARED) and event.identity not in known:
                        known.add(event.identity)
                        _adopt(journal, event, counts)
                journal.settle()
            except (LookupError, TypeError, ValueError, apsw.ConstraintError) as error:
                raise InputError(
                    f"{source}: an event is malformed ({error}); nothing was merged"
                ) from None
            counts["findings"] = _take_findings(work, journal, theirs)
            if their_db:
                _take_texts(db, their_db)
            if counts.total():
                journal.append(types.MERGED, MergeCounts(**counts))
    return Merged(**counts)


def _adopt(journal: Journal, event: Event, counts: Counter[str]) -> None:
    if take_time({"time": event.time}) != event.time:
        raise ValueError(f"event {event.seq} has a bad time")
    journal.adopt(event)
    counts["events"] += 1
    if (type := types.type_of(event)) and (what := _SHARED[type]):
        counts[what] += len(event.data["chunks"])


def _take_findings(work: Workspace, journal: Journal, theirs: _Theirs) -> int:
    new = {}
    for line in (recording.checked(work, dict(line)) for line in theirs.standing.values()):
        ours, withdrawn = findings.recorded(work.db, line["id"]) or (None, False)
        if ours is None or withdrawn or finding_lines.rank(line) > finding_lines.rank(ours):
            new[line["id"]] = line
    if new:
        recording.append(work, journal, list(new.values()))
    for id, (place, time, binding) in theirs.bindings.items():
        ours, _ = findings.recorded(work.db, id) or ({}, False)
        if _place_and_text(ours) == place:
            _take_binding(journal, time, binding)
    return len(new)


def _take_binding(journal: Journal, time: str, binding: Binding) -> None:
    """A line without a hash means the code that was there when it was first seen, anywhere."""
    bound = journal.db.value("SELECT bound FROM findings WHERE id = ?", binding.id)
    if bound is None or time_order(time) < time_order(bound):
        journal.append(types.BOUND, binding, time=time)


def _take_texts(db: Database, theirs: Database) -> None:
    """Their copies of code that has changed since, so that it can be diffed here too."""
    for hash in db.column(
        """SELECT DISTINCT hash FROM anchors
           WHERE chunk IS NULL AND hash NOT IN (SELECT hash FROM texts)"""
    ):
        if (text := texts.kept(theirs, hash)) is not None and digest(text) == hash:
            texts.keep_text(db, hash, text)
