"""Noting, in a finding's line, the functions that its code calls."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from auwai import freshness
from auwai.errors import GitError
from auwai.formats import callees
from auwai.formats.callees import Callee
from auwai.formats.finding_lines import Line
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.journal import Journal
from auwai.ledger.marks import finding_callees, finding_places, findings, texts
from auwai.workspace import Workspace


def called(work: Workspace, journal: Journal, line: Line) -> Line:
    """The change that notes them as they are now, for the places in this line."""
    ids = [str(place.get("chunk_id")) for place in (line, *finding_places.others(line))]
    return {callees.CALLED: callees.written(_called_by(work, journal, ids))}


def carried_on(work: Workspace, journal: Journal, line: Line) -> Line:
    """As `called`, for new places. It confirms no change to a function that was noted before."""
    known = {each[:2]: each for each in callees.read(line, callees.CALLED)}
    now = callees.read(called(work, journal, line), callees.CALLED)
    return {callees.CALLED: callees.written(known.get(each[:2], each) for each in now)}


def fixed_in(work: Workspace, journal: Journal, line: Line) -> Line:
    """The change that notes which of them a fix has changed."""
    before = list(callees.read(line, callees.CALLED)) or _as_committed(work, journal, line)
    freshness.take_source(work, journal, {each.path for each in before})
    now = {each: finding_callees.whereabouts(work.db, each).hashes for each in before}
    changed = [each._replace(became=now[each]) for each in before if now[each] != each.hashes]
    _keep_texts(work, changed)
    return {callees.FIXED_IN: callees.written(changed)}


def _as_committed(work: Workspace, journal: Journal, line: Line) -> list[Callee]:
    """For a line that noted none, as an earlier release's: git has what they were."""
    from auwai.git import commits
    from auwai.indexer import past

    ids = [part.chunk_id or "" for part in findings.parts(work.db, line["id"]) if not part.stale]
    with suppress(GitError):
        if commit := commits.by_hash(work.repo.root, str(line.get("commit"))):
            then = (
                each._replace(hashes=past.hashes_at(work.cache, work.repo, commit.id, *each[:2]))
                for each in _called_by(work, journal, ids)
            )
            return [each for each in then if each.hashes]
    return []


def _called_by(work: Workspace, journal: Journal, ids: Sequence[str]) -> list[Callee]:
    if not is_own_index(work.db):
        return []
    from auwai.calls import asking
    from auwai.calls.definitions import FUNCTIONS, Definition
    from auwai.calls.graph import Graph

    def question(graph: Graph) -> set[Definition]:
        own = {chunk: graph.code.outline(chunk.path).at(chunk.start_line) for chunk in chunks}
        return {
            edge.callee
            for chunk, caller in own.items()
            for edge in graph.callees(caller, possible=False)
            if chunk.start_line <= edge.site.line <= chunk.end_line
            and edge.callee.kind in FUNCTIONS
        }.difference(own.values())

    chunks = [chunk for chunk in queries.chunks_by_id(work.db, ids) if asking.is_known(chunk)]
    if not chunks:
        return []
    found = [
        Callee(each.path, each.symbol, finding_callees.hashes_of(work.db, each.path, each.symbol))
        for each in sorted(asking.ask_while_writing(work, journal, question))[: callees.MOST]
    ]
    _keep_texts(work, found)
    return found


def chunks_now(work: Workspace, callee: Callee) -> list[Chunk]:
    file = finding_callees.whereabouts(work.db, callee).file
    return list(queries.chunks(work.db, "c.path = ? AND c.symbol = ?", file, callee.symbol))


def _keep_texts(work: Workspace, found: Iterable[Callee]) -> None:
    """For `diff`."""
    sources = work.sources()
    for chunk in (chunk for each in found for chunk in chunks_now(work, each)):
        if (text := sources.text(chunk)) is not None:
            texts.keep_text(work.db, chunk.hash, text)
