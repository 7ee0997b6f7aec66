"""Which steps of a change each session was shown: `shown.py`'s job, for units."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import apsw
import orjson

from auwai.git.snapshot import is_within
from auwai.ledger.db.database import Database, as_json
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import ReviewEntry
from auwai.lineage import landmarks
from auwai.lineage.differences import Difference
from auwai.subject.change.current import Change
from auwai.subject.change.steps import Step
from auwai.viewing import shown
from auwai.workspace import Workspace


@contextmanager
def _opened(work: Workspace) -> Iterator[Database]:
    with shown.opened(work) as db:
        # `name` is a unit's id, with the step that was shown of it. Or it is a path that was
        # looked at, with NULL: units that come there afterwards are not taken on trust.
        db.execute(
            """CREATE TABLE IF NOT EXISTS steps
                   (session, base, name, step, PRIMARY KEY (session, base, name));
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
                "SELECT name, step FROM steps WHERE (session, base) = (?, ?)", *self._key
            )
        self._places = {name for name, step in rows if step is None}
        self._steps = {name: step for name, step in rows if step is not None}

    def step(self, difference: Difference, *, by_id: bool) -> ReviewEntry | None:
        """The one that the session may mark. None if the unit came, or moved, after the session
        looked there; but an id names two texts, so it needs no trust."""
        if written := self._steps.get(difference.id):
            entry = codec.decode(ReviewEntry, orjson.loads(written))
            is_in_place = landmarks.still_hold(entry, difference)
            return landmarks.placed(entry, difference) if is_in_place else None
        if is_within(difference.path, self._places) and not by_id:
            return None
        return Step.whole(difference).entry()

    def remember(self, steps: Sequence[Step] = (), folder: str | None = None) -> None:
        """These were shown, and perhaps with them all that there is in a `folder`."""
        for step in steps:
            texts = step.start_text.joined(), step.difference.new.text.joined()
            self._work.warn_unless_utf8(step.difference.path, *texts)
        places = {step.difference.path for step in steps}
        places.update(() if folder is None else [folder])
        on_trust = [
            Step.whole(each)
            for each in self._change.differences
            if each.id not in self._steps
            and is_within(each.path, places)
            and not is_within(each.path, self._places)
        ]
        by_id = {step.difference.id: step for step in (*on_trust, *steps)}
        rows = [(id, as_json(codec.encode(step.entry()))) for id, step in by_id.items()]
        with (
            suppress(apsw.ReadOnlyError, apsw.CantOpenError),
            _opened(self._work) as db,
            db.writing(),
        ):
            db.executemany(
                "REPLACE INTO steps VALUES (?, ?, ?, ?)",
                ((*self._key, *row) for row in [*rows, *((place, None) for place in places)]),
            )
            db.execute("REPLACE INTO bases VALUES (?, ?)", (self._key[0], self._change.base))


def last_base(work: Workspace) -> str | None:
    """The one that the session, or else anyone, last listed units of."""
    with _opened(work) as db:
        query = "SELECT written FROM bases ORDER BY session = ? DESC, rowid DESC LIMIT 1"
        found: str | None = db.value(query, work.actor.session or "")
        return found
