"""Reviews: applying their events."""

import orjson

from auwai.formats.source import digest
from auwai.ledger.db.database import Database, as_json
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import Reads, ReviewEntry, Reviews, ReviewUndos
from auwai.ledger.log.events import Event
from auwai.ledger.marks import reads


def step_id(entry: ReviewEntry) -> str:
    return digest(orjson.dumps([*entry.old, *entry.new, entry.twin]))


def apply_review(db: Database, event: Event, body: Reviews, dirty: set[str]) -> None:
    who = (event.identity, event.time, event.author, event.session, event.agent, event.commit)
    change, beside, since = body.occasion
    occasion = change or event.identity, " ".join(beside), " ".join(since)
    db.executemany(
        """INSERT INTO reviews (event, time, author, session, agent, git_commit, via, step,
                                old_path, path, symbol, hash, entry, change, beside, since, undone)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                   EXISTS (SELECT 1 FROM review_undos WHERE step = ?8 AND event = ?1))""",
        (
            (
                *(*who, body.via, step_id(entry), entry.old.path),
                *(entry.new if entry.new.hash else entry.old),
                *(as_json(codec.encode(entry)), *occasion),
            )
            for entry in body.units
        ),
    )
    reads.apply_read(db, event, Reads(body.chunks), dirty)


def apply_undo(db: Database, event: Event, body: ReviewUndos, dirty: set[str]) -> None:
    db.executemany(
        """UPDATE reviews SET undone = 1 WHERE step = ? AND event = ?;
           INSERT OR IGNORE INTO review_undos VALUES (?, ?)""",
        [(each.step, each.event) * 2 for each in body.units],
    )
