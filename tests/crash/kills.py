"""SIGKILL at random moments. `scripts/kill_test.py` runs this at length."""

import multiprocessing
import random
import signal
import time
from collections import Counter
from importlib import import_module

from tests.crash import scenes
from tests.support import Project

_SIZE = 12
# Loaded before the clock starts, so that the kills land in the work and not in imports.
_MODULES = [
    "auwai.store",
    "auwai.indexer.chunker",
    "auwai.indexer.discovery",
    "auwai.indexer.pipeline",
    "auwai.reports.editor_pages",
    "auwai.review.recording",
]


def _operate(root, operation, text, pipe):
    for module in _MODULES:
        import_module(module)
    pipe.send("starting")
    with Project(root).ledger() as ledger:
        getattr(ledger, operation)(*scenes.arguments(operation, text))
        pipe.send("acknowledged")


def _run(project, operation, text, kill_after):
    """Whether it was killed, whether it had acknowledged, and how long it ran."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_MODULES)
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_operate, args=(project.root, operation, text, theirs))
    child.start()
    theirs.close()
    with ours:
        ours.recv()
        started = time.monotonic()
        if kill_after is not None:
            time.sleep(kill_after)
            child.kill()
        child.join()
        assert child.exitcode in (0, -signal.SIGKILL)
        try:
            acknowledged = ours.recv() == "acknowledged"
        except EOFError:
            acknowledged = False
    return child.exitcode != 0, acknowledged, time.monotonic() - started


def kill_repeatedly(folder, operation, kills, seed):
    """Count the kills that left the ledger as before, and as after. One ledger takes them all."""
    rng = random.Random(seed)
    project = scenes.set_up(folder / "killed", operation, rng, _SIZE)
    outcomes = Counter()
    while outcomes.total() < kills:
        scenes.give_work(project, operation, rng, _SIZE)
        text, before = f"recorded {rng.random()}", scenes.state(project)
        twin = scenes.copy_of(project, folder / "spared")
        _, _, seconds = _run(twin, operation, text, None)
        after = scenes.state(twin)
        assert after != before
        killed, acknowledged, _ = _run(project, operation, text, rng.uniform(0, seconds))
        committed = scenes.check(project, operation, text, before, after, acknowledged)
        if killed:
            outcomes["after" if committed else "before"] += 1
    project.assert_verified()
    return outcomes
