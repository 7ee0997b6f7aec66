"""What one push would send, and what waits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from auwai.ledger.db.database import Database, among
from auwai.ledger.log import events
from auwai.ledger.log.event_types import shared
from auwai.ledger.log.events import Event, Row
from auwai.sharing.folder import Folder

NOT_PUBLIC, OBJECTION, COMPANY = "not_pushed", "finding_kept", "reviewed_together"
REASONS = {
    NOT_PUBLIC: "for code that is not committed here, or pushed",
    OBJECTION: "for a finding that would block the change",
    COMPANY: "for code that was reviewed alongside (push it, or accept its drop)",
}


@dataclass(frozen=True)
class Item:
    """Some marks of one kind in one file, or one finding."""

    kind: str  # read, review, undo, label, rename, finding; or log, for one that is passed on
    path: str
    count: int
    finding: str | None = None  # its id; for a review that waits, that of the finding in its way
    waits: str | None = None  # why: a key of `REASONS`


class Plan:
    def __init__(self) -> None:
        self.rows: dict[str, list[Row]] = defaultdict(list)  # by stream
        self.waiting: dict[str, str] = {}  # why, by identity
        self.passing: dict[str, int] = {}  # other remotes' logs, and how many events each has
        self._counts: Counter[Item] = Counter()

    def note(
        self,
        event: Event,
        path: str,
        waits: str | None = None,
        finding: str | None = None,
        *,
        count: int = 1,
    ) -> None:
        kind = {"undone": "undo", "renamed": "rename"}.get(event.action, event.kind)
        self._counts[Item(kind, path, 0, finding, waits)] += count
        if waits:
            self.waiting.setdefault(event.identity, waits)

    def items(self) -> list[Item]:
        found = (Item(i.kind, i.path, n, i.finding, i.waits) for i, n in self._counts.items())
        logs = (Item("log", name, count) for name, count in self.passing.items())
        return sorted([*found, *logs], key=lambda each: (each.waits or "", each.path, each.kind))


def own_rows(db: Database, place: Folder, stream: str) -> Iterator[tuple[Row, str | None]]:
    """Those of this ledger, and of the others in its clone."""
    actions = among(" ".join(each) for each in shared(stream))
    query = f"""SELECT {events.COLUMNS}, log FROM events
                WHERE concat(kind, ' ', action) IN (SELECT value FROM json_each(?))
                  AND (log IS NULL OR log IN (SELECT value FROM json_each(?)))
                  AND seq NOT IN unapplied ORDER BY seq"""
    for *columns, log in db.execute(query, (actions, among(place.private()))):
        row = Row._make(columns)
        yield row._replace(origin=row.origin or row.hash), log
