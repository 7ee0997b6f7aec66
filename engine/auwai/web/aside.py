"""A process for long computations. In a thread they would slow every answer of the server."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.pool import Pool
from typing import Any, TypeVar

from auwai import processes

Result = TypeVar("Result")


class Aside:
    """It starts at its first use, and `close` ends it in the middle of any work."""

    def __init__(self) -> None:
        self._pool: Pool | None = None

    def run(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if not self._pool:
            with processes.uninterrupted():
                self._pool = multiprocessing.get_context("spawn").Pool(1, processes.start_worker)
        done: Future[Result] = Future()
        done.set_running_or_notify_cancel()
        self._pool.apply_async(function, arguments, {}, done.set_result, done.set_exception)
        return done

    def close(self) -> None:
        if self._pool:
            self._pool.terminate()
