"""Looking reviews up for the judge."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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
    commit: str | None  # the one that was checked out
    via: str | None
    change: str  # these three as in `Occasion`, with spaces between
    beside: str
    since: str

    def companions(self) -> set[str]:
        """The `change` of the reviews that it was made with."""
        return {self.change, *self.beside.split()}


class Past(NamedTuple):
    """What became of the code of a change since it was reviewed."""

    renamed: Mapping[str, str] = {}  # by the base, from one path to another; that needs no review
    left: Mapping[Version, Sequence[str]] = {}  # the files that each new text may have come from
    is_spent: Callable[[Review], bool] = lambda review: False  # the base has taken its step


def starting_in(db: Database, path: str, renamed: Mapping[str, str] = {}) -> list[Review]:
    """The steps from this file."""
    paths = [path, *(old for old, new in renamed.items() if new == path)]
    return _reviews(db, "old_path", paths, renamed)


def made_in(db: Database, changes: Iterable[str], renamed: Mapping[str, str]) -> list[Review]:
    return _reviews(db, "change", changes, renamed)


def _reviews(
    db: Database, column: str, values: Iterable[str], renamed: Mapping[str, str]
) -> list[Review]:
    """Those that are not undone, the latest first, under today's names."""

    def moved(text: Version) -> Version:
        return text._replace(path=renamed[text.path]) if text.path in renamed else text

    found = []
    for written, author, session, agent, *rest in db.rows(
        f"""SELECT entry, author, session, agent, event, time, step, git_commit, via,
                   change, beside, since
            FROM reviews WHERE {column} IN (SELECT value FROM json_each(?)) AND NOT undone
            ORDER BY time DESC, key DESC""",
        among(values),
    ):
        entry = codec.decode(ReviewEntry, orjson.loads(written))
        entry = entry._replace(old=moved(entry.old), new=moved(entry.new))
        found.append(Review(entry, Reader(author, session, agent), *rest))
    return found
