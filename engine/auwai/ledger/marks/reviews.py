"""Reviews: applying their events, and looking them up."""

from typing import NamedTuple

import orjson

from auwai.formats.source import digest
from auwai.ledger.db.database import Database, as_json
from auwai.ledger.judge.readers import Reader
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import ReviewEntry, Reviews, ReviewUndos
from auwai.ledger.log.events import Event


class Review(NamedTuple):
    entry: ReviewEntry
    reader: Reader
    event: str
    time: str
    commit: str | None


def step_id(entry: ReviewEntry) -> str:
    return digest(orjson.dumps([*entry.old, *entry.new, entry.twin]))


def apply_review(db: Database, event: Event, body: Reviews, dirty: set[str]) -> None:
    who = (event.identity, event.time, event.author, event.session, event.agent, event.commit)
    db.executemany(
        """INSERT INTO reviews (event, time, author, session, agent, git_commit, via, step,
                                old_path, entry, undone)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                   EXISTS (SELECT 1 FROM review_undos WHERE step = ?8 AND event = ?1))""",
        (
            (*who, body.via, step_id(entry), entry.old.path, as_json(codec.encode(entry)))
            for entry in body.units
        ),
    )


def apply_undo(db: Database, event: Event, body: ReviewUndos, dirty: set[str]) -> None:
    db.executemany(
        """UPDATE reviews SET undone = 1 WHERE step = ? AND event = ?;
           INSERT OR IGNORE INTO review_undos VALUES (?, ?)""",
        [(each.step, each.event) * 2 for each in body.units],
    )


def starting_in(db: Database, path: str) -> list[Review]:
    """The standing reviews of steps that start in this file, the latest first."""
    return [
        Review(
            codec.decode(ReviewEntry, orjson.loads(entry)), Reader(author, session, agent), *rest
        )
        for entry, author, session, agent, *rest in db.rows(
            """SELECT entry, author, session, agent, event, time, git_commit FROM reviews
               WHERE old_path = ? AND NOT undone ORDER BY time DESC, key DESC""",
            path,
        )
    ]
