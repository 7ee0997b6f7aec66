"""Starting, finding and stopping a repository's watcher from another process."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from auwai.errors import AuwaiError
from auwai.ledger.db import lock_holders
from auwai.ledger.db.database import QUIET_SECONDS
from auwai.repo import repo_at
from auwai.watch import presence

_LONGEST_SILENCE = 15.0
_STOP_SECONDS = 10.0
_HANDOVER_SECONDS = 5.0


@dataclass(frozen=True)
class Health:
    running: bool
    watching: bool  # running, caught up at its start, and its loop still turns
    state: str  # watching, starting, unresponsive, stopped or died
    pid: int | None
    mode: str | None
    follows_source: bool
    started: str | None
    last_sync: str | None
    last_error: str | None
    log: str


def status(root: Path) -> Health:
    """Never opens the ledger, and makes no file."""
    stored = presence.read_state(root)
    process = _holder(root, stored.pid)
    if process is None:
        stored = presence.read_state(root)  # it may have just said why it ended
        state = "died" if stored.phase in ("starting", "watching") else "stopped"
    elif stored.phase == "starting":
        state = "starting"
    elif _is_suspended(process) or presence.silence(root) > _LONGEST_SILENCE:
        state = "unresponsive"
    else:
        state = "watching"
    return Health(
        running=process is not None,
        watching=state == "watching",
        state=state,
        pid=process.pid if process else None,
        mode=stored.mode if process else None,
        follows_source=bool(process and stored.follows_source),
        started=stored.started,
        last_sync=stored.last_sync,
        last_error=stored.last_error,
        log=os.fsencode(presence.own_file(root, presence.LOG)).decode(errors="replace"),
    )


def start(root: Path, arguments: Sequence[str], warn: Callable[[str], None]) -> tuple[Health, bool]:
    """Run `auwai ARGUMENTS` detached, unless a watcher runs. Also says whether this call did.

    The child closes its output once it watches. What it prints before is why it cannot.
    """
    child, complaint = None, ""
    if not status(root).running:
        child = detach(root, "auwai", *arguments, output=subprocess.PIPE)
        with _naming_the_writer(root, child.pid, warn), child.stdout as printed:  # type: ignore[union-attr]
            complaint = printed.read().decode(errors="replace").strip()
    # If another start won the lock, its watcher may not have published its pid yet.
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while (health := status(root)).state == "starting" or (
        not health.running and presence.is_locked(root) and time.monotonic() < deadline
    ):
        time.sleep(0.02)
    if not health.running:
        cause = complaint.rpartition("\n")[2].removeprefix("error: ") or health.last_error
        raise AuwaiError(cause or f"the daemon ended at once; see {health.log}")
    return health, child is not None and not complaint


@contextmanager
def _naming_the_writer(root: Path, watcher: int, warn: Callable[[str], None]) -> Iterator[None]:
    """The watcher tells only its log whom it waits for."""

    def look() -> None:
        with suppress(AuwaiError, OSError):
            path = repo_at(root).database
            if lock_holders.writers(path) - {watcher}:
                warn(f"waiting for {lock_holders.writer(path)}, which is writing {path}")

    timer = threading.Timer(QUIET_SECONDS, look)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def stop(root: Path) -> int | None:
    """End the watcher, and return its pid; None if there was none."""
    process = _holder(root, presence.read_state(root).pid)
    if process is None:
        if not _within(
            _HANDOVER_SECONDS, lambda: status(root).running or not presence.is_locked(root)
        ):
            raise AuwaiError(
                "the watcher belongs to another user, container or machine; stop it from there"
            )
        return stop(root) if status(root).running else None
    # psutil checks before each signal that the pid has not gone to another process.
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()
        if not _within(_STOP_SECONDS, lambda: _has_ended(process)):
            process.kill()  # as safe for the ledger as any other crash
            if not _within(_STOP_SECONDS, lambda: _has_ended(process)):
                raise AuwaiError(f"the watcher (pid {process.pid}) does not end; check the disk")
    return process.pid


def detach(root: Path, module: str, *arguments: str, output: int) -> subprocess.Popen[bytes]:
    """Run one of our modules in a process that outlives this one."""
    flags = 0
    if sys.platform == "win32":
        # Not DETACHED_PROCESS: every git that it runs would open a console window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # -P and the working folder: nothing is imported from the repository, nor is it kept busy.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        cwd=root.anchor,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # Windows ignores it
        creationflags=flags,
    )


def _holder(root: Path, pid: int | None) -> psutil.Process | None:
    """The process with this pid, if the lock is held and that process has its file open."""
    if not pid or not 0 < pid < 2**31 or not presence.is_locked(root):
        return None
    lock = presence.own_file(root, presence.LOCK)
    # The watcher opens and closes other files meanwhile, which can fail one listing.
    for _ in range(5):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            has_it_open = any(Path(file.path) == lock for file in process.open_files())
            return process if has_it_open else None
    return None


def _is_suspended(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() == psutil.STATUS_STOPPED
    return False


def _has_ended(process: psutil.Process) -> bool:
    if not process.is_running():
        return True
    # The main thread can be a zombie while the others, and so the lock, are still there.
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1


def _within(seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
