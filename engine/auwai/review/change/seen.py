"""Which steps of a change each session was shown: `shown.py`'s job, for units."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import apsw
import orjson

from auwai.git.snapshot import is_within
from auwai.ledger.database import Database, as_json
from auwai.ledger.event_types import Version
from auwai.review import shown
from auwai.review.change.current import Change
from auwai.review.change.differences import Difference
from auwai.review.change.steps import Step
from auwai.workspace import Workspace


@contextmanager
def _opened(work: Workspace) -> Iterator[Database]:
    with shown.opened(work) as db:
        # `name` is a unit's id, with the version that its step started from. Or it is a path that
        # was looked at, with NULL: units that come there afterwards are not taken on trust.
        db.execute(
            """CREATE TABLE IF NOT EXISTS units
                   (session, base, name, start, PRIMARY KEY (session, base, name));
               CREATE TABLE IF NOT EXISTS bases (session PRIMARY KEY, written)"""
        )
        yield db


class Seen:
    def __init__(self, work: Workspace, change: Change) -> None:
        self._work, self._change = work, change
        self._key = work.actor.session or "", change.commit
        rows = []
        with suppress(apsw.ReadOnlyError, apsw.CantOpenError), _opened(work) as db:
            rows = db.rows(
                "SELECT name, start FROM units WHERE (session, base) = (?, ?)", *self._key
            )
        self._places = {name for name, start in rows if start is None}
        self._starts = {name: start for name, start in rows if start is not None}

    def start(self, difference: Difference) -> Version | None:
        """Of the step that the session may mark; None if the unit came after it looked there."""
        if written := self._starts.get(difference.id):
            return Version(*orjson.loads(written))
        return None if is_within(difference.path, self._places) else difference.old.version

    def remember(self, steps: Sequence[Step] = (), folder: str | None = None) -> None:
        """These were shown, and perhaps with them all that there is in a `folder`."""
        for step in steps:
            texts = step.start_text.joined(), step.difference.new.text.joined()
            self._work.warn_unless_utf8(step.difference.path, *texts)
        places = {step.difference.path for step in steps}
        places.update(() if folder is None else [folder])
        on_trust = {
            each.id: each.old.version
            for each in self._change.differences
            if each.id not in self._starts
            and is_within(each.path, places)
            and not is_within(each.path, self._places)
        }
        starts = on_trust | {step.difference.id: step.start for step in steps}
        rows = [(name, as_json(list(start))) for name, start in starts.items()]
        with (
            suppress(apsw.ReadOnlyError, apsw.CantOpenError),
            _opened(self._work) as db,
            db.writing(),
        ):
            db.executemany(
                "REPLACE INTO units VALUES (?, ?, ?, ?)",
                ((*self._key, *row) for row in [*rows, *((place, None) for place in places)]),
            )
            db.execute("REPLACE INTO bases VALUES (?, ?)", (self._key[0], self._change.base))


def last_base(work: Workspace) -> str | None:
    """The one that the session, or else anyone, last listed units of."""
    with _opened(work) as db:
        query = "SELECT written FROM bases ORDER BY session = ? DESC, rowid DESC LIMIT 1"
        found: str | None = db.value(query, work.actor.session or "")
        return found
