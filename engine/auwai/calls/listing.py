"""Calls as callers see them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from auwai.calls import asking, words
from auwai.calls.definitions import Definition
from auwai.calls.graph import Edge, Graph
from auwai.calls.modules import shared_folders
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.viewing import targets
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Call:
    """One call, seen from one of its ends. The first three fields are of the other end."""

    path: str
    symbol: str  # "" for code outside any definition
    start_line: int
    call_path: str  # these four say where the call is written
    line: int
    column: int  # in characters, from 1
    name: str  # as it is written there
    certain: bool
    read: bool  # all of the other end
    target: str  # the symbol of the end that was asked about


@dataclass(frozen=True)
class Neighbours:
    """One call for each. There may be more."""

    callers: list[Call]
    callees: list[Call]


Unread = Callable[[Collection[Chunk]], set[str]]  # gives the ids of those that are not read
Listing = Callable[[Graph, Collection[Definition], Unread], list[Call]]

# Of other files that `nearest` may parse: a tenth of a second.
_NEAR_BYTES = 100_000
_MOST_NEAR = 5


def callers(
    graph: Graph, wanted: Collection[Definition], unread: Unread, most_bytes: int | None = None
) -> list[Call]:
    """Of several definitions, such as a class's, only the calls from outside them."""
    inside = set(wanted) if len(wanted) > 1 else set()
    edges = (e for e in graph.callers(wanted, most_bytes=most_bytes) if e.caller not in inside)
    return _rows(
        graph, [(edge, edge.caller, edge.callee) for edge in sorted(edges, key=_order)], unread
    )


def callees(graph: Graph, wanted: Collection[Definition], unread: Unread) -> list[Call]:
    edges = sorted((edge for each in wanted for edge in graph.callees(each)), key=_order)
    return _rows(graph, [(edge, edge.callee, edge.caller) for edge in edges], unread)


def nearest(work: Workspace, target: str) -> Neighbours:
    """It waits for nobody, and leaves a large job to `callers`."""

    def unread(chunks: Collection[Chunk]) -> set[str]:
        return {chunk.id for chunk in chunks if not chunk.read}

    def first_of(calls: Iterable[Call]) -> list[Call]:
        ends: dict[tuple[str, str], Call] = {}
        for call in sorted(calls, key=lambda call: -shared_folders(f"{home}/", f"{call.path}/")):
            ends.setdefault((call.path, call.symbol), call)
        return [call for call in ends.values() if call.certain][:_MOST_NEAR]

    def question(graph: Graph) -> Neighbours:
        wanted = [each for each in asking.definitions(graph, chunks) if each.symbol]
        found = callers(graph, wanted, unread, _NEAR_BYTES)
        made = (e for each in wanted for e in graph.callees(each, possible=False))
        outgoing = [(e, e.callee, e.caller) for e in made if e.callee not in wanted]
        return Neighbours(first_of(found), first_of(_rows(graph, outgoing, unread)))

    if is_own_index(work.db) and not targets.whole_files(work, target):
        chunks = [each for each in targets.select(work, target).chunks if asking.is_known(each)]
        if any(chunk.symbol for chunk in chunks) and not words.is_far_behind(work.db):
            home = chunks[0].path
            with work.if_convenient():
                return asking.ask(work, [home], question, quickly=True)
    return Neighbours([], [])


def _order(edge: Edge) -> tuple[object, ...]:
    return not edge.is_certain, edge.caller.path, edge.site.line, edge.site.column, edge.callee


def chunks_of(graph: Graph, definitions: Collection[Definition]) -> list[Chunk]:
    wanted = {(each.path, each.symbol) for each in definitions}
    inside = queries.chunks_in(graph.code.db, {path for path, _ in wanted})
    return [chunk for chunk in inside if (chunk.path, chunk.symbol) in wanted]


def _rows(
    graph: Graph, ends: Sequence[tuple[Edge, Definition, Definition]], unread: Unread
) -> list[Call]:
    chunks = chunks_of(graph, {other for _, other, _ in ends})
    ids = unread(chunks)
    left = {(chunk.path, chunk.symbol) for chunk in chunks if chunk.id in ids}
    return [
        Call(
            path=other.path,
            symbol=other.symbol,
            start_line=other.line,
            call_path=edge.caller.path,
            line=edge.site.line,
            column=edge.site.column,
            name=edge.site.name,
            certain=edge.is_certain,
            read=(other.path, other.symbol) not in left,
            target=asked.symbol,
        )
        for edge, other, asked in ends
    ]
