"""The findings that are about a change, and the place of a new one on a unit."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import orjson

from auwai.errors import TargetError
from auwai.findings import placing
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.log.event_types import Anchor
from auwai.ledger.marks import finding_queries
from auwai.ledger.marks.finding_places import Site, site_of
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import diffs
from auwai.lineage.differences import Difference
from auwai.subject.change import attaching, division
from auwai.subject.change.division import Division
from auwai.viewing import targets
from auwai.workspace import Workspace

_UNDONE = """SELECT id, c.file, c.symbol, c.hashes FROM finding_callees c
             JOIN findings ON id = finding WHERE is_fixed AND undone AND status = 'fixed' """


def _has(unit: Difference, path: str, symbol: str, hashes: str) -> bool:
    """Whether it brings back a text of a callee that a fix had replaced."""
    texts = (row.hash or "?" for row in unit.new.chunks if (row.path, row.symbol) == (path, symbol))
    return unit.kind != "moved" and any(hash in hashes for hash in texts)


def by_difference(
    work: Workspace, change: Division, *, closed: bool = False
) -> defaultdict[Difference, list[Finding]]:
    """Each finding of the ledger goes to one unit at most."""
    db, result = work.db, defaultdict(list)
    condition = f"{queries.STANDING} OR status = 'elsewhere' OR ?"
    units = attaching.units_of(work, change, recorded_lines(db, condition, closed))
    for id, *callee in db.rows(_UNDONE):
        units.update(
            (id, unit) for unit in change.differences if id not in units and _has(unit, *callee)
        )
    for finding in finding_queries.findings(
        db, "id IN (SELECT value FROM json_each(?))", among(units)
    ):
        if finding.status == "elsewhere":  # as far as the tree can tell
            finding = replace(finding, status="open", stale=not finding.unit)
        result[units[finding.id]].append(finding)
    return result


def recorded_lines(db: Database, condition: str = "1", *values: object) -> Iterator[Line]:
    """Each with the code that the ledger has tied it to, if its line names none."""
    for record, chunk_id, hash, path, symbol in db.rows(
        f"""SELECT coalesce(filed, record), a.id, a.hash, a.path, a.symbol
            FROM findings LEFT JOIN anchors a ON a.key = anchor WHERE {condition}""",
        *values,
    ):
        bound = {"chunk_id": chunk_id, "hash": hash, "path": path, "symbol": symbol}
        yield orjson.loads(record) | (bound if hash else {})


def site(work: Workspace, change: Division, target: str, offset: int | None) -> Site | None:
    """On the unit that `target` names: at its first edited line, unless an `offset` is given. None
    if it names code that is there now, which needs no unit. A file stands for its first unit: its
    first chunk may be no part of the change."""
    named = targets.parse(work, target)
    is_changed_file = not (named.symbol or named.line) and any(
        named.path in each.paths for each in change.differences
    )
    if not is_changed_file and work.db.row(
        "SELECT 1 FROM chunks WHERE path = ? LIMIT 1", named.path
    ):
        with suppress(TargetError):
            targets.select(work, target)
            return None
    difference = division.select(work, change, [target])[0]
    old, new = difference.old, difference.new
    with work.db.snapshot():
        if chunks := queries.chunks_by_id(work.db, [row.id for row in new.chunks]):
            edits = diffs.Comparison(old.text.lines, new.text.lines).changes()
            edited = new.text.number_near(edits[0][1].start if edits else 0)
            line = edited if offset is None else new.start_line + offset
            return placing.in_chunks(work.db, chunks, line)
    if difference.kind == "removed" and old.file:
        row = old.chunks[0]
        twins = old.file.copies[row.symbol, row.hash]
        anchor = Anchor(row.id, row.hash, row.path, row.symbol, False, twins)
        return site_of(anchor, row.start_line, row.start_line) | {"unit": "removed"}
    return Site(chunk_id=difference.id, hash=difference.id, path=difference.path, unit="file")
