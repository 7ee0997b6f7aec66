"""The findings that are about a change, and the place of a new one on a unit."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from auwai.errors import TargetError
from auwai.findings import placing
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.log.event_types import Anchor
from auwai.ledger.marks import finding_queries, findings
from auwai.ledger.marks.finding_places import Site, site_of
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import diffs
from auwai.lineage.differences import Difference
from auwai.subject.change import division
from auwai.subject.change.division import Division
from auwai.viewing import targets
from auwai.workspace import Workspace


def by_difference(
    db: Database, chosen: Sequence[Difference], *, closed: bool = False
) -> dict[Difference, list[Finding]]:
    """Those on each one's old or new text, or on a text that its definition had in between."""
    paths = {path for each in chosen for path in (each.path, each.old.version.path)}
    condition = f"""(file IN (SELECT value FROM json_each(?))
        OR id IN (SELECT finding FROM finding_places))
                    AND ({queries.STANDING} OR ?)"""
    by_place: dict[object, list[Finding]] = defaultdict(list)
    for finding in finding_queries.findings(db, condition, among(paths), closed):
        if finding.unit == "file":
            by_place[finding.path].append(finding)
            continue
        has_parts = finding.end_line is not None or len(finding.locations) > 1
        for part in findings.parts(db, finding.id) if has_parts else finding.locations:
            by_place[part.chunk_id].append(finding)
            if part.stale:
                by_place[part.path, part.symbol or ""].append(finding)
    result = {}
    for each in chosen:
        sides = each.old, each.new
        keys: list[object] = [row.id for side in sides for row in side.chunks]
        if each.kind == "file":
            keys += [each.path, *_indexed(db, each)]
        elif keys:
            keys += [side.version[:2] for side in sides if side.chunks]
        # Each goes to the first unit that can claim it.
        here = {finding.id: finding for key in keys for finding in by_place.pop(key, [])}
        result[each] = list(here.values())
    return result


def _indexed(db: Database, difference: Difference) -> list[str]:
    """The chunks that the index has of a file that the change leaves out of its count."""
    file = difference.new.file
    if file and file.reason:
        return db.column("SELECT id FROM chunks WHERE path = ?", file.path)
    return []


def site(work: Workspace, change: Division, target: str, offset: int | None) -> Site | None:
    """On the unit that `target` names: at its first edited line, unless an `offset` is given. None
    if it names code that is there now, which needs no unit."""
    if work.db.row("SELECT 1 FROM chunks WHERE path = ? LIMIT 1", targets.parse(work, target).path):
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
