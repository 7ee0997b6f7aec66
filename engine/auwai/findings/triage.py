"""Listing findings, and moving a stale one on."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import orjson

from auwai import freshness
from auwai.errors import TargetError
from auwai.findings import neighbours, placing, recording
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database, among, under
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import finding_places, finding_queries, findings
from auwai.ledger.marks.finding_places import Part, Site
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.marks.findings import line_in
from auwai.lineage import diffs, old_text
from auwai.lineage.since_marked import Lineage
from auwai.viewing import shown, targets
from auwai.workspace import Workspace


def ids_under(db: Database, places: Sequence[str]) -> list[str]:
    """The findings that have any of their places in these files and folders."""
    found = []
    for place in places:
        first, bounds = under("file", place)
        other, more = under("coalesce(c.path, a.path)", place)
        found += db.column(
            f"""SELECT id FROM findings WHERE {first}
                UNION SELECT p.finding FROM finding_places p JOIN anchors a ON a.key = p.anchor
                LEFT JOIN chunks c ON c.key = a.chunk WHERE {other}""",
            *(*bounds, *more),
        )
    return found


def by_id(db: Database, ids: Collection[str], *, closed: bool) -> list[Finding]:
    condition = f"id IN (SELECT value FROM json_each(?)) AND ({queries.STANDING} OR ?)"
    return finding_queries.findings(db, condition, among(ids), closed)


def with_successors(work: Workspace, found: list[Finding]) -> list[Finding]:
    lineage = Lineage(work)

    def pointed(finding: Finding) -> Finding:
        parts = findings.parts(work.db, finding.id) if finding.stale and not finding.unit else []
        chunk = next((lineage.successor_of(part) for part in parts if part.stale), None)
        return replace(finding, successor=chunk.id) if chunk else finding

    return list(map(pointed, found))


def tell_of_withdrawals(work: Workspace, *, remember: bool) -> None:
    """A stash or a reset takes lines out of the file, and its user may not have noticed."""
    db = work.db
    if not queries.count_findings(db).withdrawn:
        return
    last, ids = db.row(
        """SELECT max(seq), json_group_array(DISTINCT id) FROM events
           JOIN findings ON id = data ->> 'id' AND status = 'withdrawn'
           WHERE seq > ? AND action = 'withdrawn'""",
        db.meta("withdrawals_told") or 0,
    )
    if last:
        first, *more = orjson.loads(ids)
        named = first + (f" and {len(more):,} more" if more else "")
        work.warn(
            f"withdrawn, because a stash, reset or edit took them out of findings.jsonl: {named}. "
            "`auwai findings --all` lists them; `auwai resolve ID --as open` brings one back"
        )
    if last and remember:
        with work.if_convenient(), db.writing():
            db.set_meta(withdrawals_told=last)


def fresh(work: Workspace, id: str) -> Finding:
    freshness.ensure(work)
    freshness.ensure(work, recording.paths_of(work.db, recording.find(work.db, id)))
    return recording.find(work.db, id)


def reanchor(work: Workspace, id: str, target: str | None) -> Finding:
    """A `target` takes the first place. Each other part that is stale goes to its successor."""
    db = work.db
    fresh(work, id)
    with freshness.writing(work, targets.paths(work, [target] if target else [])) as journal:
        finding = recording.find(db, id)
        line, parts = recording.line_of(db, finding.id), findings.parts(db, finding.id)
        if not target and (finding.unit or not any(part.stale for part in parts)):
            if finding.stale:
                raise TargetError(
                    f"the code whose removal {finding.id} is about is back; resolve it"
                )
            changes = {} if finding.unit else neighbours.called(work, journal, _as_now(line, parts))
            is_news = any(line.get(key) != value for key, value in changes.items())
            return recording.revise(work, journal, finding.id, changes) if is_news else finding
        replaced = 1 + len(placing.first_range(line)) if target else 0
        lineage = Lineage(work)
        new = {
            n: followed(lineage, part, _required_successor(lineage, finding.id, n, part))
            for n, part in enumerate(parts)
            if part.stale and n >= replaced
        }
        changes = placing.moved(line, new)
        if target:
            first = placing.of_target(work, target)
            if not targets.select(work, target).line:
                first = [followed(lineage, parts[0], targets.one_chunk(work, target)[0])]
            changes = placing.fields([*first, *changes.get("also", [])[replaced - 1 :]])
        changes |= neighbours.called(work, journal, _as_now(line, parts) | changes)
        return recording.revise(work, journal, finding.id, changes)


def _as_now(line: Line, parts: Sequence[Part]) -> Line:
    """A chunk has another id once it has moved."""
    others = zip(finding_places.others(line), parts[1:], strict=False)
    return {
        "chunk_id": parts[0].chunk_id,
        "also": [old | {"chunk_id": part.chunk_id} for old, part in others],
    }


def _required_successor(lineage: Lineage, id: str, position: int, part: Part) -> Chunk:
    if found := lineage.successor_of(part):
        shown.warn_if_unseen(lineage.work, found)
        return found
    if position and not part.continues:
        raise TargetError(
            f"nothing resembles the code of {id} at {part.path}:{part.line} any more; give its "
            f"other places again with `auwai edit {id} --also TARGET`, or resolve it"
        )
    raise TargetError(
        f"nothing resembles the code of {id} any more; name its new place with "
        f"`auwai reanchor {id} TARGET`, or resolve it"
    )


def followed(lineage: Lineage, part: Part, chunk: Chunk) -> Site:
    """The place that its lines have in `chunk`."""
    length = None if part.end_line is None else part.end_line - (part.line or 0)
    if part.offset is None:
        first = line_in(chunk.start_line, chunk.end_line, part.line) - chunk.start_line
    else:
        first = part.offset
    last = first + (length or 0)
    old, new = old_text.find(lineage.work, part.hash), lineage.sources.text(chunk)
    if part.offset is not None and old is not None and new is not None:
        comparison = diffs.Comparison(old.split(b"\n"), new.split(b"\n"))
        first, last = comparison.follow(first), comparison.follow(last)
    end = None if length is None else chunk.start_line + last
    return placing.in_chunk(lineage.work.db, chunk, chunk.start_line + first, end)
