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
    return called_by_each(work, journal, [line])[0]


def called_by_each(work: Workspace, journal: Journal, lines: Sequence[Line]) -> list[Line]:
    ids = [[str(p.get("chunk_id")) for p in (n, *finding_places.others(n))] for n in lines]
    return [{callees.CALLED: callees.written(each)} for each in _called_by(work, journal, ids)]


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
                for each in _called_by(work, journal, [ids])[0]
            )
            return [each for each in then if each.hashes]
    return []


def _called_by(
    work: Workspace, journal: Journal, ids: Sequence[Sequence[str]]
) -> list[list[Callee]]:
    """For each list of chunks."""
    if not is_own_index(work.db):
        return [[] for _ in ids]
    from auwai.calls import asking
    from auwai.calls.definitions import FUNCTIONS, Definition
    from auwai.calls.graph import Graph

    def question(graph: Graph) -> list[list[Definition]]:
        own = {id: graph.code.outline(c.path).at(c.start_line) for id, c in chunks.items()}
        made = {
            id: {
                edge.callee
                for edge in graph.callees(own[id], possible=False)
                if chunk.start_line <= edge.site.line <= chunk.end_line
                and edge.callee.kind in FUNCTIONS
            }
            for id, chunk in chunks.items()
        }
        return [
            sorted({d for id in some for d in made.get(id, ())} - set(map(own.get, some)))[
                : callees.MOST
            ]
            for some in ids
        ]

    every = {id for some in ids for id in some}
    chunks = {c.id: c for c in queries.chunks_by_id(work.db, every) if asking.is_known(c)}
    if not chunks:
        return [[] for _ in ids]
    found = asking.ask_while_writing(work, journal, question)
    noted = {
        each: Callee(
            each.path, each.symbol, finding_callees.hashes_of(work.db, each.path, each.symbol)
        )
        for each in sorted(set().union(*found))
    }
    _keep_texts(work, noted.values())
    return [[noted[each] for each in some] for some in found]


def chunks_now(work: Workspace, callee: Callee) -> list[Chunk]:
    file = finding_callees.whereabouts(work.db, callee).file
    return list(queries.chunks(work.db, "c.path = ? AND c.symbol = ?", file, callee.symbol))


def _keep_texts(work: Workspace, found: Iterable[Callee]) -> None:
    """For `diff`."""
    sources = work.sources()
    for chunk in (chunk for each in found for chunk in chunks_now(work, each)):
        if (text := sources.text(chunk)) is not None:
            texts.keep_text(work.db, chunk.hash, text)
