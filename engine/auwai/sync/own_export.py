"""Recognising a `chunks.jsonl` that we wrote, however cut, damaged or old it is.

Our ids follow from the rest of the line, so the lines speak for themselves.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from auwai.formats.chunks import BadIndex, Columns, Marks, Parser, Row, own_id
from auwai.ledger import index_update
from auwai.ledger.db.database import Database
from auwai.ledger.index.delta import Delta, Step
from auwai.ledger.journal import Journal
from auwai.sync import blocks, imported_marks

_MOST_TWINS_MISSING = 200


class Examined(NamedTuple):
    has_ours: bool
    has_others: bool
    damage: list[str]  # what is wrong with the first bad line, if there is one


def examine(db: Database, root: Path, path: Path) -> Examined:
    """Stops at the first chunk that is not ours. Notes the marks for `imported_marks.take`."""
    imported_marks.prepare(db)
    has_ours, positions = False, _Positions()
    damage: list[str] = []
    for chunks, marks in _sound_lines(root, path, damage):
        if not all(map(positions.fit, chunks.rows())):
            return Examined(has_ours, True, damage)
        has_ours = has_ours or bool(chunks.ids)
        imported_marks.note(db, marks)
    return Examined(has_ours, False, damage)


def load(journal: Journal, root: Path, path: Path) -> None:
    """Give a new ledger the chunks that the marks were made on. The indexer replaces them."""
    ids: set[str] = set()

    def steps() -> Iterator[Step]:
        for chunks, _ in _sound_lines(root, path, []):
            new = {row.id: row for row in chunks.rows() if row.id not in ids}
            ids.update(new)
            yield Step(Columns.of(new.values()))

    index_update.apply(journal, Delta(steps(), replaces_all=True))


def _sound_lines(
    root: Path, path: Path, damage: list[str]
) -> Iterator[tuple[Columns, list[Marks]]]:
    parser = Parser(root)
    with suppress(FileNotFoundError), path.open("rb") as file:
        for number, _, content in blocks.split(file, 0):
            try:
                yield parser.parse(content, number)
            except BadIndex as error:
                damage[:] = damage or [str(error)]
                for line in content.split(b"\n"):
                    with suppress(BadIndex):
                        yield parser.parse(line, number)


class _Positions:
    """Where among its twins each row of a file stands, going by its id."""

    def __init__(self) -> None:
        self._path = ""
        self._next: dict[tuple[str, str | None], int] = {}

    def fit(self, row: Row) -> bool:
        """Whether any position gives this row's id."""
        if row.path != self._path:
            self._path, self._next = row.path, {}
        expected = self._next.get((row.symbol, row.hash), 0)
        for position in chain([expected], range(expected + _MOST_TWINS_MISSING)):
            if own_id(row.path, row.symbol, row.hash, position) == row.id:
                self._next[row.symbol, row.hash] = position + 1
                return True
        return False
