"""Looking reviews up for the judge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import orjson

from auwai.ledger.db.database import Database, among
from auwai.ledger.judge.readers import Reader
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import ReviewEntry, Version


class Review(NamedTuple):
    entry: ReviewEntry
    reader: Reader
    event: str
    time: str
    step: str  # names it in an undo


class Moves(NamedTuple):
    """Where else the code of a change was when it was reviewed."""

    renamed: Mapping[str, str] = {}  # by the base, from one path to another; that needs no review
    left: Mapping[Version, Sequence[str]] = {}  # the files that each new text may have come from


def starting_in(db: Database, path: str, renamed: Mapping[str, str] = {}) -> list[Review]:
    """The steps from this file that are not undone, the latest first, under today's names."""

    def moved(text: Version) -> Version:
        return text._replace(path=renamed[text.path]) if text.path in renamed else text

    found = []
    for written, author, session, agent, *rest in db.rows(
        """SELECT entry, author, session, agent, event, time, step FROM reviews
           WHERE old_path IN (SELECT value FROM json_each(?)) AND NOT undone
           ORDER BY time DESC, key DESC""",
        among([path, *(old for old, new in renamed.items() if new == path)]),
    ):
        entry = codec.decode(ReviewEntry, orjson.loads(written))
        entry = entry._replace(old=moved(entry.old), new=moved(entry.new))
        found.append(Review(entry, Reader(author, session, agent), *rest))
    return found
