"""Running statements on a second thread, while Python prepares the next."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

Task = Callable[[], None]

# The thread needs Python's lock between statements, and at the default 5 ms it mostly waits.
_SWITCH_SECONDS = 0.0002


@contextmanager
def queue(most_waiting: int) -> Iterator[Callable[[Task], None]]:
    """Yields the function that adds a task. They run in order, and are over when the block ends.
    Until then the connection is theirs: apsw gives up on a busy one within a second."""
    waiting: deque[Future[None]] = deque()
    stopped = False

    def run(task: Task) -> None:
        nonlocal stopped
        try:
            if not stopped:
                task()
        except BaseException:
            stopped = True  # SQLite may have ended the transaction, and would commit the next
            raise

    def add(task: Task) -> None:
        waiting.append(thread.submit(run, task))
        if len(waiting) > most_waiting:
            waiting.popleft().result()

    before = sys.getswitchinterval()
    with ThreadPoolExecutor(1) as thread:
        try:
            sys.setswitchinterval(_SWITCH_SECONDS)
            yield add
            for each in waiting:
                each.result()
        finally:
            stopped = True
            sys.setswitchinterval(before)
