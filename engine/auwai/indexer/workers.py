"""Scanning many files, on every core."""

from collections.abc import Iterator
from functools import partial

from auwai.errors import InputError
from auwai.indexer.scan import Scanned, Task, most_bytes, scan
from auwai.processes import cores, mapped
from auwai.repo import Repo

_BATCH_BYTES = 256 * 1024
# Starting a worker costs about as much as parsing this.
_BYTES_PER_WORKER = 1024 * 1024


def scan_all(repo: Repo, tasks: list[Task], *, processes: bool) -> Iterator[Scanned]:
    """In the order of `tasks`, with only a few batches in memory."""
    batches: list[list[Task]] = [[]]
    total = filled = 0
    for task in tasks:
        if filled >= _BATCH_BYTES:
            batches.append([])
            filled = 0
        batches[-1].append(task)
        job = task.job
        weight = job.size + 500 if job.size <= most_bytes(job.path, repo.config) else 0
        filled, total = filled + weight, total + weight
    workers = min(cores(), len(batches), 32, total // _BYTES_PER_WORKER)
    if not processes or workers <= 1:
        yield from (scan(repo, task) for task in tasks)
        return
    from concurrent.futures import BrokenExecutor

    done = 0
    try:
        with mapped(partial(_scan_batch, repo), batches, workers) as results:
            for scanned in results:
                yield from scanned
                done += 1
    except BrokenExecutor:
        raise InputError(
            f"a parser died at {batches[done][0].job.path} or a file soon after it; if that "
            "happens again, name the file in [index] exclude"
        ) from None


def _scan_batch(repo: Repo, tasks: list[Task]) -> list[Scanned]:
    return [scan(repo, task) for task in tasks]
