"""SIGKILL at random moments. `scripts/kill_test.py` runs this at length."""

import os
import random
import signal
import subprocess
import time
import traceback
from collections import Counter
from functools import partial

from tests.crash.scenes import SCENES

_SIZE = 4


def _run(scene, kill_after):
    """Whether it was killed, and whether it had acknowledged.

    This process has done the imports and holds no connection, so a fork is safe and cheap.
    """
    ours, theirs = os.pipe()
    if not (pid := os.fork()):
        _operate(scene, theirs)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as pipe:
        pipe.read(1)
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0, pipe.read() == b"acknowledged"


def _operate(scene, pipe):
    try:
        _pass_to_git(pipe)
        os.write(pipe, b".")
        with scene.project.ledger() as ledger:
            scene.operate(ledger)
            os.write(pipe, b"acknowledged")
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _pass_to_git(pipe):
    """A git outlives the kill. While it holds the pipe open, the check waits."""
    subprocess.Popen = partial(subprocess.Popen, pass_fds=[pipe])


def kill_repeatedly(folder, operation, kills, seed):
    """Count the kills that left the ledger as before, and as after."""
    rng = random.Random(seed)
    scene = SCENES[operation](folder, rng, _SIZE)
    scene.saved.restore()
    started = time.monotonic()
    assert _run(scene, None) == (False, True)
    seconds = time.monotonic() - started
    outcomes = Counter()
    while outcomes.total() < kills:
        scene.saved.restore()
        killed, acknowledged = _run(scene, rng.uniform(0, seconds))
        # Keep the kills spread over the whole run as the machine's load changes.
        seconds *= 1.02 if killed else 0.8
        if killed:
            outcomes["after" if scene.check(acknowledged) else "before"] += 1
    return outcomes
