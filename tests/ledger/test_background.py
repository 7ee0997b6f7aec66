import sys
import threading
from functools import partial

import pytest

from auwai.ledger.index import background


def test_tasks_run_in_order_and_are_over_with_the_block():
    done, interval = [], sys.getswitchinterval()
    with background.queue(2) as later:
        for number in range(9):
            later(partial(done.append, number))
            assert len(done) >= number - 1
    assert (done, sys.getswitchinterval()) == (list(range(9)), pytest.approx(interval))


def test_nothing_runs_after_a_task_that_failed():
    done, all_queued = [], threading.Event()

    def fail():
        all_queued.wait()
        raise OSError("full")

    with pytest.raises(OSError, match="full"), background.queue(5) as later:
        later(fail)
        later(partial(done.append, "outside the transaction"))
        all_queued.set()
    assert done == []
