"""Asking about calls: bringing the ledger up to date for it, and finding what a target names."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from auwai import freshness
from auwai.calls import words
from auwai.calls.definitions import Definition
from auwai.calls.graph import Graph
from auwai.errors import InputError
from auwai.freshness import Extent
from auwai.ledger.index.producer import is_own_index, producer_of
from auwai.ledger.index.queries import Chunk
from auwai.workspace import Workspace

Answer = TypeVar("Answer")

UNKNOWN = "calls_unknown"  # the code of a refusal
# Up to here a look at every file is quick. Beyond, only those that an answer rests on get one.
_FEW_FILES = 10_000


def ask(work: Workspace, paths: Collection[str], question: Callable[[Graph], Answer]) -> Answer:
    """`paths` are those that the question names."""
    is_large = work.db.row("SELECT 1 FROM files LIMIT 1 OFFSET ?", _FEW_FILES)
    freshness.ensure(work, paths if is_large else Extent.EVERYTHING)
    if producer_of(work.db) and not is_own_index(work.db):
        raise InputError(
            "calls are not known, as the index is another producer's; `auwai index --force` "
            "replaces it",
            UNKNOWN,
        )
    for _ in range(3):
        words.catch_up(work)
        with work.db.snapshot():
            answer = question(graph := Graph(work))
        if not (is_large and freshness.ensure(work, graph.code.consulted)):
            break
    return answer


def definitions(graph: Graph, chunks: Iterable[Chunk]) -> list[Definition]:
    """Those that the chunks belong to, in the languages whose calls are known."""
    code, chunks = graph.code, list(chunks)
    known = [chunk for chunk in chunks if code.language(chunk.path)]
    if chunks and not known:
        what = f"{chunks[0].language} files" if chunks[0].language else "files of this kind"
        raise InputError(f"calls are not known for {what}, such as {chunks[0].path}", UNKNOWN)
    return list(dict.fromkeys(code.outline(each.path).at(each.start_line) for each in known))
