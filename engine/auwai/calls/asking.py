"""Asking about calls: bringing the ledger up to date for it, and finding what a target names."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from auwai import freshness
from auwai.calls import words
from auwai.calls.definitions import Definition
from auwai.calls.graph import Graph
from auwai.calls.languages import LANGUAGES
from auwai.errors import InputError, TargetError
from auwai.freshness import Extent
from auwai.freshness.run import Source
from auwai.ledger.index.producer import is_own_index, producer_of
from auwai.ledger.index.queries import Chunk
from auwai.viewing import targets
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.ledger.journal import Journal

Answer = TypeVar("Answer")

UNKNOWN = "calls_unknown"  # the code of a refusal
_FEW_FILES = 10_000  # up to here, a look at every file is quick enough to hold the lock for


def ask(
    work: Workspace,
    paths: Collection[str],
    question: Callable[[Graph], Answer],
    *,
    quickly: bool = False,
) -> Answer:
    """It looks at every file first, since any may have gained a call. `quickly`, it looks only at
    these `paths`, and at those that the answer rests on."""
    return _answer(work, paths, question, partial(freshness.ensure, work), quickly)


def paths_of(work: Workspace, names: Sequence[str]) -> set[str]:
    """The files that these targets rely on. For a bare name, not every file that might gain it."""
    with suppress(TargetError):
        return {chunk.path for name in names for chunk in targets.select(work, name).chunks}
    return targets.paths(work, names)


def ask_while_writing(
    work: Workspace, journal: "Journal", question: Callable[[Graph], Answer]
) -> Answer:
    is_large = bool(work.db.row("SELECT 1 FROM files LIMIT 1 OFFSET ?", _FEW_FILES))
    return _answer(work, (), question, partial(freshness.take_source, work, journal), is_large)


def _answer(
    work: Workspace,
    paths: Collection[str],
    question: Callable[[Graph], Answer],
    refresh: Callable[[Source], object],
    quickly: bool,
) -> Answer:
    refresh(paths if quickly else Extent.EVERYTHING)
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
        if not (quickly and refresh(graph.code.consulted)):
            break
    return answer


def is_known(chunk: Chunk) -> bool:
    return chunk.language in LANGUAGES


def definitions(graph: Graph, chunks: Iterable[Chunk]) -> list[Definition]:
    """Those that the chunks belong to, in the languages whose calls are known."""
    code, chunks = graph.code, list(chunks)
    known = [chunk for chunk in chunks if is_known(chunk)]
    if chunks and not known:
        what = f"{chunks[0].language} files" if chunks[0].language else "files of this kind"
        raise InputError(f"calls are not known for {what}, such as {chunks[0].path}", UNKNOWN)
    return list(dict.fromkeys(code.outline(each.path).at(each.start_line) for each in known))
