"""The findings that are about a change, and the place of a new one on a unit."""

from collections import defaultdict
from collections.abc import Sequence

from auwai.errors import TargetError
from auwai.findings import placing
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.log.event_types import Anchor
from auwai.ledger.marks import finding_queries, findings
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import diffs
from auwai.lineage.differences import Difference
from auwai.subject.change import current
from auwai.subject.change.current import Change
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


def ids_in(work: Workspace, change: Change, path: str | None, *, closed: bool) -> set[str]:
    chosen = current.under(change, current.place(work, change, path))
    found = by_difference(work.db, chosen, closed=closed).values()
    return {finding.id for each in found for finding in each}


def place_on(work: Workspace, change: Change, target: str) -> Line | None:
    """The fields that put a finding on the unit that `target` names. None if it names code that is
    there now, which needs no unit."""
    named = targets.parse(work, target)
    if work.db.row("SELECT 1 FROM chunks WHERE path = ? LIMIT 1", named.path):
        try:
            targets.select(work, target)
        except TargetError:
            pass
        else:
            return None
    difference = current.select(work, change, [target])[0]
    old, new = difference.old, difference.new
    with work.db.snapshot():
        if chunks := queries.chunks_by_id(work.db, [row.id for row in new.chunks]):
            edits = diffs.Comparison(old.text.lines, new.text.lines).changes()
            line = new.text.number_near(edits[0][1].start if edits else 0)
            chunk = next((each for each in chunks if line <= each.end_line), chunks[-1])
            return placing.in_chunk(work.db, chunk, line)
    if difference.kind == "removed" and old.file:
        row = old.chunks[0]
        twins = sum((each.symbol, each.hash) == (row.symbol, row.hash) for each in old.file.chunks)
        anchor = Anchor(row.id, row.hash, row.path, row.symbol, False, twins)
        return findings.placed(anchor, row.start_line, row.start_line) | {"unit": "removed"}
    place = {"chunk_id": difference.id, "hash": difference.id, "path": difference.path}
    return place | {"unit": "file"}
