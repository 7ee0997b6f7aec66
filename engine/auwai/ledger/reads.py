"""Reads and labels: applying their events."""

from collections.abc import Iterable

from auwai.ledger import anchors
from auwai.ledger.database import Database
from auwai.ledger.event_types import Labels, Reads, Undos
from auwai.ledger.events import Event


def apply_read(db: Database, event: Event, body: Reads, dirty: set[str]) -> None:
    shared = (event.identity, event.session, event.data.get("turn"), event.time)
    keys = anchors.intern_all(db, [entry.at for entry in body.chunks], dirty)
    rows = [
        (
            *shared,
            *(key, entry.at.id, entry.times, entry.claimed),
            *(entry.part or (None, None, None)),
            *(entry.via or body.via, event.author, event.agent, entry.base),
        )
        for key, entry in zip(keys, body.chunks, strict=True)
    ]
    db.executemany(
        """INSERT INTO reads (event, session, turn, time, anchor, chunk_id, count, claimed,
                              first, last, lines, via, author, agent, base, undone)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                   EXISTS (SELECT 1 FROM undos WHERE anchor = ?5 AND event = ?1))""",
        rows,
    )
    if body.call:
        db.execute("INSERT OR IGNORE INTO calls VALUES (?)", (body.call,))


def apply_undo(db: Database, event: Event, body: Undos, dirty: set[str]) -> None:
    for entry in body.chunks:
        anchor = anchors.intern(db, entry.at, dirty)
        db.executemany(
            """UPDATE reads SET undone = 1 WHERE anchor = ? AND event = ?;
               INSERT OR IGNORE INTO undos VALUES (?, ?)""",
            [(anchor, cancelled) * 2 for cancelled in entry.events],
        )


def apply_label(db: Database, event: Event, body: Labels, dirty: set[str]) -> None:
    imported = event.action == "imported"
    for entry in body.chunks:
        db.execute(
            "INSERT INTO labels (anchor, event, time, text, imported) VALUES (?, ?, ?, ?, ?)",
            (anchors.intern(db, entry.at, dirty), event.identity, event.time, entry.text, imported),
        )


def current_label(labels: Iterable[tuple[str, str, str, bool]]) -> str | None:
    """The latest of (time, event, text, imported). Importing an old text does not revive it."""
    seen: set[str] = set()
    current = None
    for _, _, text, imported in sorted(labels):
        if not (imported and text in seen):
            current = text
        seen.add(text)
    return current or None
