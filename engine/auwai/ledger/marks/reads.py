"""Reads and labels: applying their events."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from auwai.ledger.db.database import Database, among
from auwai.ledger.log.event_types import Labels, Reads, Start, Undos
from auwai.ledger.log.events import Event
from auwai.ledger.marks import anchors

_HOW = attrgetter("times", "claimed", "part", "via", "base", "starts")


def apply_read(db: Database, event: Event, body: Reads, dirty: set[str]) -> None:
    shared = (event.identity, event.session, event.data.get("turn"), event.time)
    keys = anchors.intern_all(db, {entry.at: entry.chunk_key for entry in body.chunks}, dirty)
    # In a large read, the entries differ only in their anchors.
    for (times, claimed, part, via, base, starts), alike in groupby(body.chunks, _HOW):
        entries = [(keys[entry.at], entry.tokens, entry.lines) for entry in alike]
        starts = starts or [Start(hash) for hash in (base or "").split()]
        db.execute(
            """INSERT INTO reads (event, session, turn, time, count, claimed, first, last, lines,
                                  via, author, agent, base, starts, tokens, anchor, chunk_id,
                                  undone)
               SELECT ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, value ->> 2), ?, ?, ?, ?, ?, value ->> 1,
                      a.key, a.id, EXISTS (SELECT 1 FROM undos WHERE anchor = a.key AND event = ?1)
               FROM jsonb_each(jsonb(?)) CROSS JOIN anchors a ON a.key = value ->> 0""",
            (
                *(*shared, times, claimed, *(part or (None, None, None))),
                *(via or body.via, event.author, event.agent, base),
                *(among(map(tuple, starts)) if starts else None, among(entries)),
            ),
        )
        built = [(start.hash, key) for start in starts for key, *_ in entries]
        db.executemany("INSERT OR IGNORE INTO bases VALUES (?, ?)", built)
    if body.call:
        db.execute("INSERT OR IGNORE INTO calls VALUES (?)", (body.call,))


def apply_undo(db: Database, event: Event, body: Undos, dirty: set[str]) -> None:
    for entry in body.chunks:
        anchor = anchors.intern(db, entry.at, dirty)
        update = """UPDATE reads SET undone = 1 WHERE anchor = ? AND event = ?;
                    INSERT OR IGNORE INTO undos VALUES (?, ?)"""
        db.executemany(update, [(anchor, cancelled) * 2 for cancelled in entry.events])


def apply_label(db: Database, event: Event, body: Labels, dirty: set[str]) -> None:
    insert = "INSERT INTO labels (anchor, event, time, text, imported) VALUES (?, ?, ?, ?, ?)"
    imported = event.action == "imported"
    for entry in body.chunks:
        row = anchors.intern(db, entry.at, dirty), event.identity, event.time, entry.text, imported
        db.execute(insert, row)


def current_label(labels: Iterable[tuple[str, str, str, bool]]) -> str | None:
    """The latest of (time, event, text, imported). Importing an old text does not revive it."""
    seen: set[str] = set()
    current = None
    for _, _, text, imported in sorted(labels):
        if not (imported and text in seen):
            current = text
        seen.add(text)
    return current or None
