"""Choosing events: by kind, from a point on, or those that tell one target's story."""

from collections.abc import Iterator
from dataclasses import dataclass

from auwai.errors import InputError, TargetError
from auwai.findings import recording
from auwai.ledger.db.database import Database, among
from auwai.ledger.log import events
from auwai.ledger.log.events import Data, Event
from auwai.viewing import targets
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Subject:
    chunk_ids: frozenset[str] = frozenset()
    finding_ids: frozenset[str] = frozenset()


def subject(work: Workspace, target: str) -> Subject:
    """A finding; or chunks, with their earlier versions and their findings."""
    db = work.db
    if db.row("SELECT 1 FROM findings WHERE id = ?", target):
        return Subject(finding_ids=frozenset([target]))
    try:
        ids = [chunk.id for chunk in targets.select(work, target).chunks]
    except TargetError as error:
        ids = db.column("SELECT id FROM anchors WHERE id = ?1 OR path = ?1", target)
        if not ids:
            try:
                return Subject(finding_ids=frozenset([recording.find(db, target).id]))
            except TargetError:
                raise error from None
    related = db.rows(
        """WITH named AS (SELECT value AS id FROM json_each(?))
           SELECT key, id FROM anchors WHERE id IN named
           UNION SELECT a.key, a.id FROM chunks c JOIN anchors a ON a.chunk = c.key
                 WHERE c.id IN named
           UNION SELECT a.key, a.id FROM chunks c JOIN anchors a USING (path, symbol)
                 WHERE c.id IN named AND a.chunk IS NULL""",
        among(ids),
    )
    found = db.column(
        "SELECT id FROM findings WHERE anchor IN (SELECT value FROM json_each(?))",
        among(key for key, _ in related),
    )
    return Subject(frozenset([*ids, *(id for _, id in related)]), frozenset(found))


def check_kind(kind: str | None) -> None:
    if kind is not None and kind not in events.KINDS:
        raise InputError(f"the kind must be one of {', '.join(events.KINDS)}")


def chosen(db: Database, kind: str | None, since: int, about: Subject | None) -> Iterator[Event]:
    condition = "seq > ?1 AND (?2 IS NULL OR kind = ?2)" + (" AND kind <> 'sync'" if about else "")
    for event in map(events.from_row, events.rows(db, condition, min(since, 2**62), kind)):
        if about is None or _concerns(event.kind, event.data, about):
            yield event


def _concerns(kind: str, data: Data, about: Subject) -> bool:
    if kind == "finding":
        return data.get("finding", data).get("id") in about.finding_ids
    return any(item["id"] in about.chunk_ids for item in data.get("chunks", ()))
