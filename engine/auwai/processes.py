"""Work that runs in other processes, which end with this one."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_AHEAD = 8  # batches for each worker; no more are in memory


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def mapped(
    function: Callable[[Batch], Result], batches: Iterable[Batch], workers: int
) -> Iterator[Iterator[Result]]:
    """The results, in order. Work starts at once. If a worker dies, they raise `BrokenExecutor`."""
    import multiprocessing
    from concurrent.futures import Future, ProcessPoolExecutor

    # Not fork: an open SQLite connection must not be carried into a child.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), start_worker)
    waiting = iter(batches)
    running: deque[Future[Result]] = deque()

    def submit(count: int) -> None:
        for batch in islice(waiting, count):
            with uninterrupted():
                running.append(pool.submit(function, batch))

    def results() -> Iterator[Result]:
        while running:
            submit(1)
            yield running.popleft().result()

    try:
        submit(_AHEAD * workers)
        yield results()
    finally:
        with uninterrupted():
            pool.shutdown(cancel_futures=True)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until the block ends. A worker that starts in it never hears one."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def start_worker() -> None:
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=end_with_parent, daemon=True).start()
