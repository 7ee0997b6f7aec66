"""Stale findings and changed code: listing them, their diffs, and moving a finding on."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import orjson

from auwai import freshness
from auwai.errors import TargetError
from auwai.findings import placing, recording
from auwai.findings.filters import Filter
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import among, under
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import finding_queries, findings
from auwai.ledger.marks.finding_places import Part
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.marks.findings import line_in
from auwai.lineage import diffs, old_text
from auwai.lineage.diffs import Text
from auwai.lineage.since_marked import Lineage
from auwai.viewing import shown, targets
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Diff:
    finding: str | None
    chunk_id: str | None  # the code as it is; None if nothing took its place
    path: str
    symbol: str
    old_hash: str | None
    new_hash: str | None
    diff: str  # unified; empty if the code is as it was
    layout: bool = False  # a formatter could have made it


def listed(
    work: Workspace,
    path: str | None,
    *,
    stale: bool,
    closed: bool,
    ids: Collection[str] | None = None,
    wanted: Filter | None = None,
) -> list[Finding]:
    """Findings, the stale ones with their successors; with `ids`, only those."""
    if ids is None:
        within = targets.place(work, path)
        first, bounds = under("file", within)
        other, more = under("coalesce(c.path, a.path)", within)
        place = f"""({first} OR id IN (
            SELECT p.finding FROM finding_places p JOIN anchors a ON a.key = p.anchor
            LEFT JOIN chunks c ON c.key = a.chunk WHERE {other}))"""
        bounds += more
    else:
        place, bounds = "id IN (SELECT value FROM json_each(?))", (among(ids),)
    condition = f"{place} AND ({queries.STANDING} OR ?) AND (stale OR {queries.REGRESSED} OR NOT ?)"
    found = finding_queries.findings(work.db, condition, *bounds, closed, stale)
    return with_successors(work, wanted.apply(work, found) if wanted else found)


def with_successors(work: Workspace, found: list[Finding]) -> list[Finding]:
    lineage = Lineage(work)

    def pointed(finding: Finding) -> Finding:
        parts = findings.parts(work.db, finding.id) if finding.stale and not finding.unit else []
        chunk = next((lineage.successor(part) for part in parts if part.stale), None)
        return replace(finding, successor=chunk.id) if chunk else finding

    return list(map(pointed, found))


def tell_of_withdrawals(work: Workspace) -> None:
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
        with work.if_convenient(), db.writing():
            db.set_meta(withdrawals_told=last)


def _unified(old_path: str, new_path: str | None, body: str) -> str:
    new_name = f"b/{new_path}" if new_path else "/dev/null"
    return body and f"--- a/{old_path}\n+++ {new_name}\n{body}"


def fresh(work: Workspace, id: str) -> Finding:
    freshness.ensure(work)
    freshness.ensure(work, recording.paths_of(work.db, recording.find(work.db, id)))
    return recording.find(work.db, id)


def diff(work: Workspace, name: str) -> list[Diff]:
    db = work.db
    freshness.ensure(work, targets.paths(work, [name]))
    if not db.row("SELECT 1 FROM findings WHERE id = ?", name):
        try:
            chunks = targets.select(work, name).chunks
        except TargetError:
            if not db.row("SELECT 1 FROM findings WHERE substr(id, 1, length(?1)) = ?1", name):
                if removed := _diff_removed(work, name):
                    return removed
                raise
        else:
            return _with_layout(work, _diff_chunks(work, chunks)) + _diff_removed(work, name)
    return _with_layout(work, _diff_finding(work, fresh(work, name)))


def _with_layout(work: Workspace, found: list[Diff]) -> list[Diff]:
    from auwai.subject.tree import reformatted

    layouts = {
        (each.old.version.hash, each.new.chunks[0].id)
        for path in {each.path for each in found if each.diff and each.chunk_id}
        for each in reformatted.in_file(work, path)
    }
    return [replace(each, layout=(each.old_hash, each.chunk_id) in layouts) for each in found]


def _diff_removed(work: Workspace, name: str) -> list[Diff]:
    """Nothing records where a chunk stood, so its lines count from 1."""
    from auwai.subject.tree import removals

    return [
        Diff(None, None, path, symbol, hash, None, _unified(path, None, body))
        for path, (_, symbol, hash), text in removals.named(work, name)
        for body in [diffs.unified(Text.at(1, text), Text(), symbol)]
    ]


def _diff_chunks(work: Workspace, chunks: list[Chunk]) -> list[Diff]:
    lineage, found = Lineage(work), []
    changed = [chunk for chunk in chunks if chunk.changed]
    for chunk in changed:
        text = lineage.sources.text(chunk)
        if text is None or not (before := lineage.predecessor(chunk, text)):
            problem = (
                f"{chunk.path}:{chunk.start_line} changed, but its old or new text is not at hand"
            )
            if len(changed) == 1:
                raise TargetError(f"{problem}; read it whole")
            work.warn(problem)
            continue
        work.warn_unless_utf8(chunk.path, before.text, text)
        body = diffs.unified(
            Text.at(chunk.start_line, before.text), Text.at(chunk.start_line, text)
        )
        unified = _unified(chunk.path, chunk.path, body)
        found.append(
            Diff(None, chunk.id, chunk.path, chunk.symbol, before.hash, chunk.hash, unified)
        )
    ids = {each.chunk_id for each in found}
    shown.remember(work, shown.whole([chunk for chunk in changed if chunk.id in ids]))
    return found


def _diff_finding(work: Workspace, finding: Finding) -> list[Diff]:
    """One for each of its parts that changed."""
    parts = findings.parts(work.db, finding.id)
    if changed := [part for part in parts if part.stale and not finding.unit]:
        return [_diff_part(work, finding.id, part) for part in changed]
    chunk_id, path, symbol, hash = finding.chunk_id, finding.path, finding.symbol, parts[0].hash
    return [Diff(finding.id, chunk_id, path or "", symbol or "", hash, hash, "")]


def _diff_part(work: Workspace, id: str, part: Part) -> Diff:
    path, lineage = part.path or "", Lineage(work)
    old = old_text.find(work, part.hash)
    if old is None:
        raise TargetError(
            f"this ledger never had the code that {id} was recorded on, nor does git's "
            f"recent history; try `git log -p {path}`"
        )
    work.warn_unless_utf8(path, old)
    before = Text.at(max((part.line or 1) - (part.offset or 0), 1), old)
    chunk = lineage.successor(part)
    if chunk is None:
        unified = _unified(path, None, diffs.unified(before, Text()))
        return Diff(id, None, path, part.symbol or "", part.hash, None, unified)
    text = lineage.sources.text(chunk)
    if text is None:
        raise TargetError(f"the source of {chunk.path} is not at hand, or differs from the index")
    work.warn_unless_utf8(chunk.path, text)
    unified = _unified(path, chunk.path, diffs.unified(before, Text.at(chunk.start_line, text)))
    shown.remember(work, shown.whole([chunk]))
    return Diff(id, chunk.id, chunk.path, chunk.symbol, part.hash, chunk.hash, unified)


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
            return finding
        replaced = 1 + len(placing.first_range(line)) if target else 0
        new = {
            n: _followed(work, part, _required_successor(work, finding.id, n, part))
            for n, part in enumerate(parts)
            if part.stale and n >= replaced
        }
        changes = placing.moved(line, new)
        if target:
            first = placing.of_target(work, target)
            if not targets.select(work, target).line:
                first = [_followed(work, parts[0], targets.one_chunk(work, target)[0])]
            changes = placing.fields([*first, *changes.get("also", [])[replaced - 1 :]])
        return recording.revise(work, journal, finding.id, changes)


def _required_successor(work: Workspace, id: str, position: int, part: Part) -> Chunk:
    if found := Lineage(work).successor(part):
        shown.warn_if_unseen(work, found)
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


def _followed(work: Workspace, part: Part, chunk: Chunk) -> Line:
    """The place that its lines have in `chunk`."""
    length = None if part.end_line is None else part.end_line - (part.line or 0)
    if part.offset is None:
        first = line_in(chunk.start_line, chunk.end_line, part.line) - chunk.start_line
    else:
        first = part.offset
    last = first + (length or 0)
    old, new = old_text.find(work, part.hash), work.sources().text(chunk)
    if part.offset is not None and old is not None and new is not None:
        comparison = diffs.Comparison(old.split(b"\n"), new.split(b"\n"))
        first, last = comparison.follow(first), comparison.follow(last)
    end = None if length is None else chunk.start_line + last
    return placing.in_chunk(work.db, chunk, chunk.start_line + first, end)
