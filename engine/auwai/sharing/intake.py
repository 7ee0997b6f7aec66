"""Taking in other ledgers' events: from their logs, and for `merge` from anywhere."""

import os
from collections import Counter
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import apsw

from auwai.formats import disk
from auwai.ledger.journal import Journal
from auwai.ledger.log import event_types as types
from auwai.ledger.log import events
from auwai.ledger.log.event_types import FindingId, FindingIds
from auwai.ledger.log.events import Event, Row
from auwai.repo import Repo
from auwai.sharing import folder, lines, parts
from auwai.sharing.folder import HISTORY, Log, Position
from auwai.sharing.lines import Entry
from auwai.trace import trace

# What applying an event that is not as it should be can raise.
MALFORMED = (ValueError, LookupError, TypeError, OverflowError, apsw.ConstraintError)


def adopt(
    journal: Journal, entries: Iterable[Entry], log: str | None = None, private: Set[str] = set()
) -> Counter[str]:
    """Apply what is new here. Counts the events, and the chunks of each action."""
    counts: Counter[str] = Counter()
    for row, event in entries:
        known = events.copies(journal.db, event.identity)
        if known:
            if not (rest := _rest_of(row, event, known, private)):
                continue
            row, event = rest, events.from_row(rest)
        journal.adopt(row if log else events.as_secondhand(row, event.data), event, log)
        counts["events"] += 1
        if types.type_of(event) and event.kind in ("read", "review", "label"):
            what = "undo" if event.action == "undone" else event.kind
            counts[f"{what}s"] += len(event.data["units" if event.kind == "review" else "chunks"])
    return counts


def _rest_of(
    row: Row, event: Event, known: list[tuple[Event, str | None]], private: Set[str]
) -> Row | None:
    """Anyone can publish under any identity, so having one must not keep the real event out."""
    if not types.type_of(event):
        return None
    if event.kind == "finding":
        is_ours = any(log is None or log in private for _, log in known)
        is_here = is_ours or parts.heading(event) in (parts.heading(each) for each, _ in known)
        return None if is_here else row
    rest = parts.lacking(event, (each for each, _ in known))
    is_enough = rest and (event.kind != "review" or rest[0][0] == "units")
    return parts.with_only(row, event.data, rest) if is_enough else None


def take_logs(journal: Journal, repo: Repo, logs: list[Log]) -> int:
    """Take in what was appended to each, or refuse all of that. Returns how many of the events
    are from a lost ledger of this checkout."""
    db, place, recovered = journal.db, folder.locate(repo), 0
    private = place.private() if place else set()
    for log in sorted(logs, key=lambda each: each.name not in private):  # they have the whole
        before, stamp = folder.position(db, log), disk.stamp(log.path)
        trace(f"reading the log {log.name} from event {before.seq + 1}")
        try:
            with journal.attempt():
                reached, count = _take_log(journal, repo, log, before, private)
        except (*MALFORMED, OSError) as error:
            folder.save_position(db, log, before._replace(stamp=stamp, problem=str(error)[:500]))
            continue
        folder.save_position(db, log, reached._replace(stamp=stamp, problem=None))
        journal.counts["received"] += count
        if place and os.path.isfile(place.log(HISTORY, log.id).path):
            recovered += count
    if place and recovered and any(log.stream == events.FINDINGS for log in logs):
        _recover_findings(journal, place)
    return recovered


def _take_log(
    journal: Journal, repo: Repo, log: Log, before: Position, private: Set[str]
) -> tuple[Position, int]:
    with open(log.path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > lines.MAX_LOG_BYTES:
            raise ValueError("it is over 256 MiB")
        if size < before.size:
            return before, 0  # cut short, which leaves a prefix of what we have
        if not lines.continues(file, before):
            raise ValueError(f"it was edited, or forks, at or before event {before.seq}")
        reader = lines.Reader(repo.root, file, before, log.stream)
        count = adopt(journal, reader, log.name, private)["events"]
        return reader.position, count


def _recover_findings(journal: Journal, place: folder.Folder) -> None:
    """Which findings were this checkout's, and which it had withdrawn, only its history says."""
    db, stands = journal.db, standing_in(place.path / HISTORY / place.checkout)
    visiting = db.column("SELECT id FROM findings WHERE NOT home ORDER BY id")
    if ours := [id for id in visiting if id in stands]:
        journal.append(types.TAKEN_HOME, FindingIds(ours))
    for id in ours:
        if not stands[id]:
            journal.append(types.WITHDRAWN, FindingId(id))


def standing_in(history: Path) -> dict[str, bool]:
    """The findings of a checkout; False for those that it has withdrawn."""
    said = []
    for path in history.glob("*.jsonl"):
        with suppress(OSError), disk.open_regular(path) as file:
            for line in file:
                with suppress(*MALFORMED):
                    if b'"kind":"finding"' in line:
                        # Every line of a log has an origin, but these are the ledger's own.
                        event = replace(lines.parse_line(line).event, origin=None)
                        said += [(event.time, event.seq, *each) for each in standing(event)]
    return {id: stands for _, _, id, stands in sorted(said)}


def standing(event: events.Event) -> list[tuple[str, bool]]:
    """The findings that the event brings into its checkout (True), or takes out."""
    type = types.type_of(event)
    match type and type.decode(event):
        case types.FindingLine(line, unfiled=False) if event.origin is None:
            return [(line["id"], True)]
        case FindingId(id):
            return [(id, type is types.FILED)]
        case FindingIds(ids) if type is types.TAKEN_HOME:
            return [(id, True) for id in ids]
    return []
