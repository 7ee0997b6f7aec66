"""Scanning many files, on every core."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from auwai.errors import InputError
from auwai.indexer.scan import Scanned, Task, most_bytes, scan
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
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(batches), 32, total // _BYTES_PER_WORKER)
    if processes and workers > 1:
        return _in_processes(repo, batches, workers)
    return (scan(repo, task) for task in tasks)


def _in_processes(repo: Repo, batches: list[list[Task]], workers: int) -> Iterator[Scanned]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    # Not fork: an open SQLite connection must not be carried into a child.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    running: deque[Future[list[Scanned]]] = deque()
    done = 0
    try:
        for submitted, batch in enumerate(batches, 1):
            with _uninterrupted():
                running.append(pool.submit(_scan_batch, repo, batch))
            while len(running) > (8 * workers if submitted < len(batches) else 0):
                yield from running.popleft().result()
                done += 1
    except BrokenExecutor:
        raise InputError(
            f"a parser died at {batches[done][0].job.path} or a file soon after it; if that "
            "happens again, name the file in [index] exclude"
        ) from None
    finally:
        with _uninterrupted():
            pool.shutdown(cancel_futures=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until the block ends. A worker that starts in it never hears one."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=end_with_parent, daemon=True).start()


def _scan_batch(repo: Repo, tasks: list[Task]) -> list[Scanned]:
    return [scan(repo, task) for task in tasks]
