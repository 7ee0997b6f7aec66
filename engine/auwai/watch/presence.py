"""How a watcher shows that it is there: an OS lock that it holds, and a state file."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from auwai.errors import BusyError, InputError
from auwai.repo import FOLDER, Config, Repo

LOCK, STATE, LOG = "daemon.lock", "daemon.json", "daemon.log"
_LOCK_WAIT = 1.0  # `is_locked` takes the lock for a moment


class AlreadyWatched(BusyError):
    """Another watcher has the repository."""


@dataclass(frozen=True)
class State:
    pid: int | None = None
    phase: str | None = None  # starting, watching or stopped
    mode: str | None = None  # notifications or polling
    follows_source: bool | None = None
    started: str | None = None
    last_sync: str | None = None
    last_error: str | None = None


@dataclass(frozen=True)
class HeldLock:
    """The lock, while this process holds it."""

    root: Path
    path: Path
    taken: os.stat_result

    def holds(self) -> bool:
        """False once the file was deleted or moved: then it keeps nobody else out."""
        try:
            return os.path.samestat(os.stat(self.root / FOLDER / LOCK), self.taken)
        except OSError:
            return False

    def beat(self) -> None:
        """Show that the loop still turns. This cannot make a file in a folder being deleted."""
        with suppress(OSError):
            os.utime(self.path)

    def publish(self, state: State) -> None:
        """No fsync: after a power cut there is no watcher to describe."""
        if self.holds():
            draft = self.path.with_name(f".{STATE}.tmp")
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                file.write(orjson.dumps(state, option=orjson.OPT_APPEND_NEWLINE))
            os.replace(draft, self.path.with_name(STATE))


def own_file(root: Path, name: str) -> Path:
    """One of the watcher's files. It needs no config.toml, which may be broken."""
    if os.path.islink(root / FOLDER / name):
        raise InputError(f"{FOLDER}/{name} is a symlink; remove it")
    return Repo(root, Config()).file(name)


@contextmanager
def hold_lock(root: Path) -> Iterator[HeldLock]:
    path = own_file(root, LOCK)
    try:
        held = FileLock(path).acquire(timeout=_LOCK_WAIT)
    except Timeout:
        pid = read_state(root).pid
        raise AlreadyWatched(
            f"{root} has a watcher already{f' (pid {pid})' if pid else ''}; "
            "`auwai daemon stop` ends it"
        ) from None
    with held:
        yield HeldLock(root, path, os.stat(path))


def is_locked(root: Path) -> bool:
    path = own_file(root, LOCK)
    if not path.exists():  # FileLock would make it, and its folder too
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def silence(root: Path) -> float:
    """Seconds since the watcher's last beat."""
    try:
        return time.time() - own_file(root, LOCK).stat().st_mtime
    except FileNotFoundError:
        return float("inf")


def read_state(root: Path) -> State:
    """The file may have come with the repository, so whatever is ill-formed counts as absent."""
    try:
        with own_file(root, STATE).open("rb") as file:
            stored = orjson.loads(file.read(1 << 20))
    except (FileNotFoundError, orjson.JSONDecodeError):
        return State()
    if not isinstance(stored, dict):
        return State()
    kinds: dict[str, Any] = {field.name: field.type for field in fields(State)}
    known = {name: value for name, value in stored.items() if name in kinds}
    return State(**{name: value for name, value in known.items() if isinstance(value, kinds[name])})
