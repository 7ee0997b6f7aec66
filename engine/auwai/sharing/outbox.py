"""Appending a ledger's own events to its log.

The `events` table is the outbox. The lines follow from it alone, so after a kill between the file
and the ledger's note of it, what the file already has is the start of what is to be written.
"""

import os
import re
from collections import defaultdict
from pathlib import Path

from auwai.formats import disk, finding_lines
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database, among, as_json
from auwai.ledger.log import events
from auwai.ledger.log.event_types import type_of
from auwai.ledger.log.events import STREAMS, Row
from auwai.sharing import folder, lines, old_texts
from auwai.sharing.folder import HISTORY, Folder, Log, Position
from auwai.trace import trace

_BYTES_AT_ONCE = 1024 * 1024
WORDS = ("text", "title", "recommendation")  # of a finding, that a scanner may have written


def save(db: Database, place: Folder) -> None:
    """Raises OSError where git's folder cannot be written."""
    # What this notes in the ledger can be worked out again, so it need not wait for the disk.
    db.pragma("synchronous", "normal")
    try:
        done = False
        while not done:
            with db.writing():
                done = folder.is_saved(db, place) or _save_some(db, place)
    finally:
        db.pragma("synchronous", "full")


def _start_again(db: Database, place: Folder, *, from_scratch: bool) -> None:
    """Leave the present log as it is, to be read like any other, and begin a new one."""
    trace("starting a new log")
    db.set_meta(log_id=os.urandom(8).hex(), log_writer=folder.writer_of(db))
    if from_scratch:
        # What came from the logs that have vanished is ours to keep now.
        sources = set(db.column("SELECT DISTINCT log FROM events WHERE log IS NOT NULL"))
        db.executemany("DELETE FROM logs WHERE name = ?", zip(folder.vanished(db, place)))
        gone = sources - {log.name for log in place.logs()}
        db.set_meta(log_seq=0, log_texts=0, log_vanished=among(gone))


def _save_some(db: Database, place: Folder) -> bool:
    """True if that was all. A new log's name is committed before any file has it."""
    id = db.meta("log_id")
    logs = {stream: place.log(stream, id) for stream in (*STREAMS, HISTORY)}
    positions = {stream: folder.position(db, log) for stream, log in logs.items()}
    intact = all(_is_intact(logs[stream], positions[stream]) for stream in logs)
    lost = not intact or bool(folder.vanished(db, place))
    full = any(each.size > lines.FULL_LOG_BYTES for each in positions.values())
    if lost or full or db.meta("log_writer") != folder.writer_of(db):
        _start_again(db, place, from_scratch=lost)
        return False
    if not positions[HISTORY].size:
        _append(logs[HISTORY], b"")  # it marks the log as this checkout's, so it comes first
    elif not os.access(logs[HISTORY].path, os.W_OK):
        raise PermissionError(f"{place.path} is read-only")
    last, drafts = _pending(db)
    additions = {stream: lines.chained(positions[stream], drafts[stream]) for stream in logs}
    written = {stream: _beyond(logs[stream], positions[stream]) for stream in logs}
    if not all(additions[stream][0].startswith(written[stream]) for stream in logs):
        _start_again(db, place, from_scratch=False)  # the ledger is an older copy than the log
        return False
    for stream, log in logs.items():
        content, reached = additions[stream]
        if content:
            _append(log, content[len(written[stream]) :])
        folder.save_position(db, log, reached._replace(stamp=disk.stamp(log.path)))
    old_texts.save(db, place)
    db.set_meta(log_seq=last)
    return last == events.head(db)[0]


def _is_intact(log: Log, reached: Position) -> bool:
    if not reached.size or disk.stamp(log.path) == reached.stamp:
        return True
    if not os.path.isfile(log.path):
        return False
    try:
        with open(log.path, "rb") as file:
            reader = lines.Reader(Path(), file, Position(), None)
            return any(entry.row.hash == reached.hash for entry in reader)
    except (FileNotFoundError, ValueError):
        return False


def _pending(db: Database) -> tuple[int, dict[str, list[Row]]]:
    """The next events to write, by stream, and the number of the last one looked at."""
    last, size = db.meta("log_seq") or 0, 0
    drafts = defaultdict(list)
    gone = db.meta("log_vanished") or "[]"
    theirs = "log IN (SELECT value FROM json_each(?))"
    taken_over = set(
        db.column(f"SELECT seq FROM events WHERE seq > ? AND {theirs}", last, gone)
        if gone != "[]"
        else ()
    )
    for row in events.rows(db, f"seq > ? AND (log IS NULL OR {theirs})", last, gone):
        if row.seq in taken_over:
            row = events.as_secondhand(row, events.from_row(row).data)
        event = events.from_row(row)
        type, row = type_of(event), row._replace(origin=event.identity)
        stream = type.stream if type else None
        if stream == events.FINDINGS and "finding" in event.data:
            line = fit_to_send(event.data["finding"])
            drafts[stream].append(row._replace(data=as_json(event.data | {"finding": line})))
            if event.origin is None:
                drafts[HISTORY].append(row)
        else:
            drafts[stream or HISTORY].append(row)
        if (size := size + len(row.data)) > _BYTES_AT_ONCE:
            return row.seq, drafts
    return events.head(db)[0], drafts


def fit_to_send(line: Line) -> Line:
    """Our own fields, without this machine's folders in what a scanner said."""
    sent = finding_lines.own_fields(line)
    if "imported" in line and "text" in line:
        sent["text"] = re.sub(r"\nAt (?:\w:)?[/\\].*[/\\](?=.*\Z)", "\nAt ", line["text"])
    home = os.path.join(os.path.expanduser("~"), "")
    for key in WORDS if "imported" in line and len(home) > 1 else ():
        if isinstance(sent.get(key), str):
            sent[key] = sent[key].replace(home, "~/")
    return sent


def _beyond(log: Log, reached: Position) -> bytes:
    """What the file holds that the ledger has no note of."""
    if disk.stamp(log.path) in (reached.stamp, disk.MISSING):
        return b""
    with disk.open_regular(log.path) as file:
        file.seek(reached.size)
        return file.read()


def _append(log: Log, content: bytes) -> None:
    path = Path(log.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    disk.append(path, content)
