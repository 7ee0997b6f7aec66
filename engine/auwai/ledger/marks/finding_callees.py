"""Whether the functions that a finding's code calls are still as the finding knew them."""

from typing import NamedTuple

from auwai.formats import callees
from auwai.formats.callees import Callee
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database

# For `findings f`, and JSON paths: those whose callees an edit to these files may bear on.
TOUCHED = """f.id IN (SELECT finding FROM finding_callees
                      WHERE path IN (SELECT value FROM json_each(?))
                      UNION SELECT finding FROM finding_callees WHERE file IS NOT path)"""


class Whereabouts(NamedTuple):
    file: str | None  # None if it is gone, or has both moved and changed
    hashes: tuple[str, ...]


class State(NamedTuple):
    affected: bool = False  # one of them has changed
    undone: bool = False  # one is again as it was before the fix


def store(db: Database, id: str, called: Line, fixed: Line) -> None:
    db.execute("DELETE FROM finding_callees WHERE finding = ?", (id,))
    rows = [(each, False) for each in callees.read(called, callees.CALLED)]
    rows += ((each, True) for each in callees.read(fixed, callees.FIXED_IN))
    for position, (each, is_fixed) in enumerate(rows):
        values = id, position, each.path, each.symbol, " ".join(each.hashes), is_fixed
        db.execute("INSERT INTO finding_callees VALUES (?, ?, ?, ?, ?, ?, NULL)", values)


def hashes_of(db: Database, path: str, symbol: str) -> tuple[str, ...]:
    query = "SELECT hash FROM chunks WHERE path = ? AND symbol = ? ORDER BY start_line"
    return tuple(filter(None, db.column(query, path, symbol)))


def whereabouts(db: Database, callee: Callee) -> Whereabouts:
    """A copy in another file stands for it only once it has left its own."""
    if hashes := hashes_of(db, callee.path, callee.symbol):
        return Whereabouts(callee.path, hashes)
    query = "SELECT min(path) FROM chunks WHERE hash = ? AND +symbol = ?"
    file = db.value(query, callee.hashes[0], callee.symbol)
    return Whereabouts(file, hashes_of(db, file, callee.symbol) if file else ())


def locate(db: Database, id: str) -> State:
    affected = undone = False
    query = """SELECT position, path, symbol, hashes, is_fixed, file FROM finding_callees
               WHERE finding = ?"""
    for position, path, symbol, hashes, is_fixed, file in db.rows(query, id):
        callee = Callee(path, symbol, tuple(hashes.split()))
        now = whereabouts(db, callee)
        undone |= is_fixed and now.hashes == callee.hashes
        affected |= not is_fixed and now.hashes != callee.hashes
        if now.file != file:
            update = "UPDATE finding_callees SET file = ? WHERE (finding, position) = (?, ?)"
            db.execute(update, (now.file, id, position))
    return State(bool(affected), bool(undone))
