"""What changed in code since it was read, or since a finding was recorded on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from auwai import freshness
from auwai.errors import TargetError
from auwai.findings import neighbours, recording, triage
from auwai.formats import callees
from auwai.formats.callees import Callee
from auwai.freshness import Extent
from auwai.indexer import past
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import findings
from auwai.ledger.marks.finding_places import Part
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import diffs, lost, old_text, reformatted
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
    callee: bool = False  # it is of a function that the finding's code calls


def of(work: Workspace, name: str) -> list[Diff]:
    """`name` is a finding's id, or a target."""
    db = work.db
    freshness.ensure(work, targets.paths(work, [name]))
    freshness.ensure(work, Extent.MARKED)  # the code may have come from any file, or gone to one
    if not db.row("SELECT 1 FROM findings WHERE id = ?", name):
        try:
            chunks = targets.select(work, name).chunks
        except TargetError:
            if not recording.named(db, name):
                if removed := _since_read(Lineage(work), name, []):
                    return removed
                raise
        else:
            return _since_read(Lineage(work), name, chunks)
    finding = triage.fresh(work, name)
    return _since_recorded(Lineage(work), finding)


def remember(work: Workspace, shown_diffs: Sequence[Diff]) -> None:
    ids = {each.chunk_id for each in shown_diffs if each.chunk_id and each.diff}
    shown.remember(work, shown.whole(queries.chunks_by_id(work.db, ids)))


def _unified(old_path: str, new_path: str | None, old: Text, new: Text, symbol: str = "") -> str:
    body, new_name = diffs.unified(old, new, symbol), f"b/{new_path}" if new_path else "/dev/null"
    return body and f"--- a/{old_path}\n+++ {new_name}\n{body}"


def _since_read(lineage: Lineage, name: str, chunks: list[Chunk]) -> list[Diff]:
    """Nothing records where a removed chunk stood, so its lines count from 1."""
    named = targets.parse(lineage.work, name)
    fates = lost.fates(lineage, sorted({named.path, *(chunk.path for chunk in chunks)}))
    changed = [chunk for chunk in chunks if chunk.changed or chunk in fates.renamed]
    found = _with_layout(lineage, list(_of_chunks(lineage, changed, fates)))
    for old in fates.removed:
        _, symbol, hash = old.version
        if named.holds(old.path, symbol):
            unified = _unified(old.path, None, old.text, Text(), symbol)
            found.append(Diff(None, None, old.path, symbol, hash, None, unified))
    return found


def _of_chunks(lineage: Lineage, changed: list[Chunk], fates: lost.Fates) -> Iterator[Diff]:
    work, sources = lineage.work, lineage.sources
    for chunk in changed:
        text = sources.text(chunk)
        earlier = lineage.predecessors(chunk, fates.renamed.get(chunk, ()))
        if text is None or not earlier:
            where = f"{chunk.path}:{chunk.start_line}"
            problem = f"{where} changed, but its old or new text is not at hand"
            if len(changed) == 1:
                raise TargetError(f"{problem}; read it whole")
            work.warn(problem)
            continue
        for old in earlier:
            before = lineage.text_of(old) or b""
            work.warn_unless_utf8(chunk.path, before, text)
            was, now = (Text.at(chunk.start_line, each) for each in (before, text))
            unified = _unified(old.path, chunk.path, was, now)
            hashes = old.version.hash, chunk.hash
            yield Diff(None, chunk.id, chunk.path, chunk.symbol, *hashes, unified)


def _since_recorded(lineage: Lineage, finding: Finding) -> list[Diff]:
    """One for each of its parts that changed, and for each function that they call."""
    parts = findings.parts(lineage.work.db, finding.id)
    changed = [_of_part(lineage, finding.id, p) for p in parts if p.stale and not finding.unit]
    if found := [*_with_layout(lineage, changed), *_of_callees(lineage.work, finding)]:
        return found
    chunk_id, path, symbol, hash = finding.chunk_id, finding.path, finding.symbol, parts[0].hash
    return [Diff(finding.id, chunk_id, path or "", symbol or "", hash, hash, "")]


def _of_callees(work: Workspace, finding: Finding) -> Iterator[Diff]:
    """Since the finding noted them; where a fix is undone, since that."""
    line = recording.line_of(work.db, finding.id)
    known = {each[:2]: each for each in callees.read(line, callees.CALLED)}
    fixed = list(callees.read(line, callees.FIXED_IN)) if finding.regressed else []
    for callee in (known | {each[:2]: each for each in fixed}).values():
        chunks = neighbours.chunks_now(work, callee)
        now = tuple(chunk.hash or "" for chunk in chunks)
        then = callee.became if callee in fixed and now == callee.hashes else callee.hashes
        if now != then:
            yield _of_callee(work, finding, callee._replace(hashes=then), chunks)


def _of_callee(work: Workspace, finding: Finding, was: Callee, now: Sequence[Chunk]) -> Diff:
    """If its old text is lost, all of the new one is shown."""
    if (old := _texts(work, was.path, was.hashes, finding.commit or "")) is None:
        work.warn(f"{was.symbol} in {was.path} changed, but its old text is not at hand")
    before = Text.at(now[0].start_line if now else 1, b"\n".join(old)) if old else Text()
    id, path, hash = (now[0].id, now[0].path, now[0].hash) if now else (None, None, None)
    unified = _unified(was.path, path, before, _joined(work, now), was.symbol)
    hashes = next(iter(was.hashes), None), hash
    return Diff(finding.id, id, path or was.path, was.symbol, *hashes, unified, callee=True)


def _texts(work: Workspace, path: str, hashes: Sequence[str], commit: str) -> list[bytes] | None:
    found = old_text.find_all(work, hashes)
    if lacking := {hash: commit for hash in hashes if hash not in found and "\0" not in path}:
        found |= past.search(work.cache, work.repo, path, lacking)
    return [found[hash] for hash in hashes] if found.keys() >= set(hashes) else None


def _joined(work: Workspace, chunks: Sequence[Chunk]) -> Text:
    sources = work.sources()
    parts = [Text.at(chunk.start_line, sources.text(chunk) or b"") for chunk in chunks]
    return Text([line for p in parts for line in p.lines], [n for p in parts for n in p.numbers])


def _of_part(lineage: Lineage, id: str, part: Part) -> Diff:
    work, path = lineage.work, part.path or ""
    if (old := old_text.find(work, part.hash)) is None:
        raise TargetError(
            f"this ledger never had the code that {id} was recorded on, nor does git's "
            f"recent history; try `git log -p {path}`"
        )
    work.warn_unless_utf8(path, old)
    before = Text.at(max((part.line or 1) - (part.offset or 0), 1), old)
    if (chunk := lineage.successor_of(part)) is None:
        unified = _unified(path, None, before, Text())
        return Diff(id, None, path, part.symbol or "", part.hash, None, unified)
    if (text := lineage.sources.text(chunk)) is None:
        raise TargetError(f"the source of {chunk.path} is not at hand, or differs from the index")
    work.warn_unless_utf8(chunk.path, text)
    unified = _unified(path, chunk.path, before, Text.at(chunk.start_line, text))
    return Diff(id, chunk.id, chunk.path, chunk.symbol, part.hash, chunk.hash, unified)


def _with_layout(lineage: Lineage, found: list[Diff]) -> list[Diff]:
    layouts = {
        (each.old.version.hash, each.new.chunks[0].id)
        for path in {each.path for each in found if each.diff and each.chunk_id}
        for each in reformatted.in_file(lineage, path)
    }
    return [replace(each, layout=(each.old_hash, each.chunk_id) in layouts) for each in found]
