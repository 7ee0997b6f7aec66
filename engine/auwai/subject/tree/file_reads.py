"""Reading whole files. There may be a million chunks in them, so it goes in steps."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.index.partitions import Size
from auwai.ledger.journal import Journal
from auwai.ledger.marks import anchors, texts
from auwai.trace import Progress
from auwai.workspace import Workspace

_CHUNKS_IN_A_STEP = 20_000  # each step passes once through the index of hashes

Packed = Iterator[list[texts.Row]]  # for each step


def read(
    work: Workspace,
    journal: Journal,
    files: dict[str, Size],
    *,
    but: Collection[str],
    also: list[Evidence],
    progress: Progress | None,
) -> None:
    """Credit all their chunks `but` those with these ids, and `also` what was named otherwise."""
    db, steps = work.db, list(_steps(files))
    if len(steps) < 2:
        credit.credit(journal, also + credit.of_files(db, files, but))
        return
    credit.credit(journal, also)
    done, total = 0, sum(size.chunks for size in files.values())
    with (
        _packing(work, steps) as packed,
        anchors.taking_many(db, total),
        texts.storing(db) as store,
    ):
        for step in steps:
            credit.credit(journal, credit.of_files(db, step, but), settle=False)
            if (rows := next(packed, None)) is not None:
                store(rows)
            journal.settle(keep_texts=rows is None)
            if progress:
                progress(done := done + sum(files[path].chunks for path in step), total)


def _steps(files: dict[str, Size]) -> Iterator[list[str]]:
    step, chunks = [], 0
    for path, size in files.items():
        step.append(path)
        if (chunks := chunks + size.chunks) >= _CHUNKS_IN_A_STEP:
            yield step
            step, chunks = [], 0
    if step:
        yield step


@contextmanager
def _packing(work: Workspace, steps: list[list[str]]) -> Iterator[Packed]:
    """The texts, made ready on another core. They end early if the worker does."""
    if not work.processes:
        yield iter(())
        return
    from concurrent.futures import BrokenExecutor

    from auwai import processes

    def while_it_lives(results: Packed) -> Packed:
        with suppress(BrokenExecutor):
            yield from results

    wanted = (texts.lacking(work.db, step) for step in steps)
    with processes.mapped(partial(texts.pack, work.sources()), wanted, 1) as packed:
        yield while_it_lives(packed)
