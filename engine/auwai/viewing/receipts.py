"""Which texts an agent was handed. It can mark no others.

A person may have read the code anywhere, so `shown.py` only holds back what changed behind their
back. Like those views, receipts are no part of the record.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import apsw

from auwai.errors import InputError
from auwai.formats.source import digest
from auwai.ledger.db.database import Database, among
from auwai.viewing import shown
from auwai.viewing.handed import Handed
from auwai.workspace import Workspace

NOT_SHOWN = "not_shown"


class Receipt(NamedTuple):
    id: str  # of a chunk or a unit
    digest: str

    @staticmethod
    def of_text(id: str, text: str | None, chars_before: int = 0) -> "Receipt":
        return Receipt(id, digest(f"{chars_before} {text!a}".encode()))

    @staticmethod
    def of(piece: Handed) -> "Receipt":
        return Receipt.of_text(piece.id, piece.text, piece.chars_before)


class Received:
    """What has reached the agent so far, of these chunks or units."""

    def __init__(self, work: Workspace, ids: Collection[str]) -> None:
        self._script, self._receipts = work.recipient.script, set[Receipt]()
        if work.repo.file(shown.NAME).exists():
            query = "SELECT id, digest FROM receipts WHERE session = ?"
            with _opened(work) as db:
                rows = db.rows(query, work.actor.session or "")
            self._receipts = {Receipt(*row) for row in rows if row[0] in ids}
        self.ids = {each.id for each in self._receipts}  # with anything at all

    def __contains__(self, piece: Handed) -> bool:
        if piece.text is None or Receipt.of(piece) not in self._receipts:
            return False
        return not self._script or self._script.has_shown(piece.text)


def add(work: Workspace, receipts: Iterable[Receipt]) -> None:
    if not work.actor.agent:
        return
    insert = "INSERT OR IGNORE INTO receipts VALUES (?, ?, ?) RETURNING rowid"
    with suppress(apsw.ReadOnlyError, apsw.CantOpenError), _opened(work) as db, db.writing():
        for each in receipts:
            work.new_receipts += db.column(insert, work.actor.session or "", *each)


def take_back(work: Workspace) -> None:
    """All that this workspace has added."""
    if work.new_receipts:
        with _opened(work) as db, db.writing():
            query = "DELETE FROM receipts WHERE rowid IN (SELECT value FROM json_each(?))"
            db.execute(query, (among(work.new_receipts),))
        work.new_receipts.clear()


def require_shown(work: Workspace, texts: Iterable[str]) -> None:
    """For a script, which may not have passed on what it was handed."""
    if (script := work.recipient.script) and not all(map(script.has_shown, texts)):
        raise InputError(
            "that text has not reached you whole, by this session's transcript. Print one result "
            "of `next` and nothing more, end the script, read it, and call `done` in the next one",
            NOT_SHOWN,
        )


@contextmanager
def _opened(work: Workspace) -> Iterator[Database]:
    columns = "session, id, digest"
    with shown.opened(work) as db:
        db.execute(f"CREATE TABLE IF NOT EXISTS receipts ({columns}, UNIQUE ({columns}))")
        yield db
