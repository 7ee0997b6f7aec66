"""The watcher: wait for a hint or a poll, catch up, and say what is new."""

import math
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from auwai.errors import AuwaiError, NewerLedgerError
from auwai.formats import disk
from auwai.formats.fields import now
from auwai.git import dotfiles
from auwai.ledger.db import database
from auwai.ledger.index import inputs
from auwai.repo import FOLDER, Repo, repo_at
from auwai.sharing import folder
from auwai.store import Ledger, SyncResult
from auwai.watch import presence, tree
from auwai.watch.hints import CONFIG, LONGEST_SETTLE, Batch, Hints

NOTIFICATIONS, POLLING = "notifications", "polling"
_POLL_SECONDS = {NOTIFICATIONS: 1.0, POLLING: 0.2}
# Sweeps of the source tree are this many seconds apart, and this many times their own length.
_SWEEP_GAP = {NOTIFICATIONS: (30.0, 500), POLLING: (0.5, 20)}
_LONGEST_RETRY = 30.0
_EXPORT_SECONDS = 1.0  # of quiet, before our own chunks.jsonl is written again
_BEAT_SECONDS = 3.0
_DELETION_SECONDS = 0.3

Stamps = dict[Path, str | None]  # None: too fresh to trust


@dataclass(frozen=True)
class Settings:
    poll: bool = False
    no_refresh: bool = False
    session: str | None = None
    turn: int | str | None = None


@dataclass(frozen=True)
class Reporter:
    """Where the watcher's news goes."""

    ready: Callable[[presence.State], None]
    synced: Callable[[SyncResult], str]  # returns a text that it printed, unique to this sync
    note: Callable[[str], object]
    warning: Callable[[str], object]


class Detached(AuwaiError):
    """What the watcher was started on is no longer there."""


class _Stop(KeyboardInterrupt):
    """A signal asked the watcher to end. It unwinds, and so rolls back, whatever is under way."""


def watch(root: Path, settings: Settings, reporter: Reporter) -> None:
    """Watch until a signal ends it. Call it from the main thread."""
    repo = repo_at(root)
    dotfiles.prepare(repo)
    with suppress(_Stop), _stopped_by_signals(), presence.hold_lock(root) as lock:
        _Watcher(repo, lock, settings, reporter).run()


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    def stop(number: int, frame: object) -> None:
        raise _Stop

    numbers = [signal.SIGINT, signal.SIGTERM]
    if os.name == "posix" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, AuwaiError) else repr(error)


class _Watcher:
    def __init__(
        self, repo: Repo, lock: presence.HeldLock, settings: Settings, reporter: Reporter
    ) -> None:
        self.repo, self.lock, self.settings, self.reporter = repo, lock, settings, reporter
        self.database = repo.database
        self.hints = Hints(repo.root, lock.path.parent)
        self.mode = POLLING if settings.poll else NOTIFICATIONS
        self.tree: tree.Tree | None = None  # None while the source is not followed
        self.state = presence.State(os.getpid(), "starting", started=now())
        self.published: presence.State | None = None
        self.stamps: Stamps = {}
        self.said: set[str] = set()  # warnings that are not repeated while they stand
        self.standing: set[str] = set()  # those of them that the present attempt has confirmed
        self.printed: deque[str] = deque(maxlen=3)
        self.failures = 0
        self.retry_at = self.sweep_at = self.beat_at = 0.0
        self.export_at = math.inf

    def run(self) -> None:
        try:
            self.lock.publish(self.state)
            # A ledger that cannot be opened at all is the caller's to hear of, not the log's.
            with self._open() as ledger:
                self.state = replace(self.state, follows_source=self._follows(ledger))
            self.stamps = self._look()
            self._attempt(Batch(everything=True))
            self.sweep_at = time.monotonic() + _SWEEP_GAP[self.mode][0]
            self._beat()
            self._update(phase="watching")
            self.reporter.ready(self.state)
            while True:
                self._turn()
        except BrokenPipeError:
            raise
        except Exception as error:
            self._update(last_error=describe(error))
            raise
        finally:
            self._update(phase="stopped")
            self.hints.close()

    def _turn(self) -> None:
        batch = self.hints.take(_POLL_SECONDS[self.mode])
        before, stamps = self.stamps, self._look()
        if any(disk.MISSING == stamps[path] != before.get(path) for path in stamps):
            wait_out_deletion(self.lock.path.parent)
            stamps = self._look()
        elif stamps != before and not batch.inputs:
            self._wait_until_quiet(self.repo.folder / inputs.NAMES[0])
            stamps = self._look()
        self._require_attached(stamps)
        self._beat()
        self.stamps = stamps
        config, ledger = self.repo.folder / CONFIG, self.database
        moment = time.monotonic()
        changed = {path for path in stamps if stamps[path] != before.get(path)}
        notifications_stopped = (
            self.mode == NOTIFICATIONS and not self.failures and not self.hints.is_listening()
        )
        batch.sources = set(self._without_echoes(batch.sources))
        batch.everything |= bool(
            self.failures
            or notifications_stopped
            or config in changed
            or disk.MISSING in (before.get(ledger), stamps[ledger])
            or any(path.rpartition("/")[2] == ".gitignore" for path in batch.sources)
        )
        if self.failures and moment < self.retry_at:
            # A failed pass may itself touch the ledger, which must not cut the pause short.
            is_due = batch.inputs or bool(changed - {ledger})
        else:
            is_hinted = batch.inputs or batch.everything or bool(batch.sources)
            is_stale = stamps != before or None in stamps.values()
            is_due = is_hinted or is_stale or moment >= self.export_at
        if is_due:
            self._attempt(batch)
        if self.tree and not self.failures and moment >= self.sweep_at:
            self._attempt(None)

    def _look(self) -> Stamps:
        names = (*inputs.NAMES, CONFIG)
        stamps: Stamps = {}
        for path in (*(self.repo.folder / name for name in names), self.database):
            try:
                stamps[path] = disk.trusted_stamp(os.stat(path))
            except OSError:
                stamps[path] = disk.MISSING
        if place := folder.locate(self.repo):
            stamps[place.path] = " ".join(disk.stamp(log.path) for log in place.logs())
        return stamps

    def _wait_until_quiet(self, path: Path) -> None:
        deadline = time.monotonic() + LONGEST_SETTLE
        while time.monotonic() < deadline:
            stamp = disk.stamp(path)
            if stamp == disk.MISSING or inputs.holds_still(path, stamp):
                return

    def _require_attached(self, stamps: Stamps) -> None:
        if not self.lock.holds():
            wait_out_deletion(self.lock.path.parent)
            gone = f"{FOLDER}/{presence.LOCK}" if self.repo.folder.is_dir() else f"{FOLDER}/"
        elif stamps.get(self.database) == disk.MISSING and not self.database.parent.is_dir():
            gone = f"the ledger's folder, {self.database.parent},"
        else:
            return
        raise Detached(
            f"{gone} was deleted, moved or replaced; start the watcher again if you need it"
        )

    def _beat(self) -> None:
        if time.monotonic() >= self.beat_at:
            self.beat_at = time.monotonic() + _BEAT_SECONDS
            self.lock.beat()

    def _without_echoes(self, paths: Collection[str]) -> list[str]:
        return [path for path in paths if not tree.echoes(self.repo.root / path, self.printed)]

    def _attempt(self, batch: Batch | None) -> None:
        """Catch up with `batch`; for None, sweep. A failure is reported once, and tried again."""
        self.standing = set()
        try:
            error = self._sweep() if batch is None else self._pass(batch)
        except (NewerLedgerError, Detached, BrokenPipeError):
            raise
        except (AuwaiError, OSError) as failure:
            self._require_attached(self._look())
            error = describe(failure)
            self.standing |= self.said
            self._warn(f"{error} (the watcher keeps trying)")
            self.retry_at = time.monotonic() + min(2.0 ** min(self.failures, 9), _LONGEST_RETRY)
            self.failures += 1
        else:
            self.failures = 0
        if self.state.last_error and not error:
            self.reporter.note("Recovered: the ledger is up to date again.")
        self.said = self.standing
        self._update(last_error=error)

    def _sweep(self) -> str | None:
        """Look for changed source that no hint told of."""
        changed = self._survey()
        if changed == []:
            self.standing |= self.said
            return self.state.last_error
        last_sync = self.state.last_sync
        error = self._catch_up(changed)
        if self.mode == NOTIFICATIONS and self.state.last_sync != last_sync:
            # Notifications missed this. Perhaps the system ran out of watches on the way.
            self._listen(Batch(everything=True))
            return self._catch_up(self._survey())
        return error

    def _survey(self) -> list[str] | None:
        started = time.monotonic()
        changed = tree.changed_files(self.repo)
        least, factor = _SWEEP_GAP[self.mode]
        self.sweep_at = time.monotonic() + max(least, factor * (time.monotonic() - started))
        return changed and self._without_echoes(changed)

    def _pass(self, batch: Batch) -> str | None:
        if batch.everything:
            self.repo = repo_at(self.repo.root)
        everything = batch.everything
        if everything or batch.folders:
            everything |= self._listen(batch)
        followed = self.state.follows_source
        error = self._catch_up((None if everything else batch.sources) if followed else ())
        if self.state.follows_source != followed:
            return self._pass(Batch(everything=True))
        return error

    def _listen(self, batch: Batch) -> bool:
        """Fit the watches to the tree. True if there was a moment without any."""
        old, new = self.tree, tree.plan(self.repo) if self.state.follows_source else None
        self.tree = new
        if self.mode == POLLING:
            return False
        # A watch stays with its folder, so a new one of the same name would go unheard.
        replaced = new and any(folder in batch.folders for folder, _ in new.watches)
        if old and new and old.watches == new.watches and not (replaced or batch.everything):
            self.hints.tree = new
            return False
        try:
            self.hints.listen(new)
        except OSError as error:
            self.hints.close()
            self._require_attached(self._look())
            self.mode, self.sweep_at = POLLING, 0.0
            self.reporter.warning(f"no notifications ({error.strerror or error}); polling instead")
        return True

    def _catch_up(self, sources: Collection[str] | None) -> str | None:
        """One connection a pass, so that no file that was replaced, and no WAL, stays pinned."""
        with self._open() as ledger:
            self.database = self.repo.database
            settled = sources is not None and not sources and time.monotonic() >= self.export_at
            result = ledger.catch_up(sources, export=settled)
            problems = ledger.problems()
            follows, last_sync = self._follows(ledger), _last_sync(self.database)
        if follows and (result or last_sync != self.state.last_sync or sources is None):
            self.export_at = time.monotonic() + _EXPORT_SECONDS
        elif settled:
            self.export_at = math.inf
        self.state = replace(self.state, follows_source=follows, last_sync=last_sync)
        if result:
            self.printed.append(self.reporter.synced(result))
        more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
        return problems[0] + more if problems else None

    def _warn(self, message: str) -> None:
        """At once, since the pass may be about to wait for a long time."""
        self.standing.add(message)
        if message not in self.said:
            self.said.add(message)
            self.reporter.warning(message)

    def _open(self) -> Ledger:
        # Without its folder, the root would give way to a repository around it.
        self._require_attached({})
        session, turn = self.settings.session, self.settings.turn
        return Ledger(self.repo.root, session=session, turn=turn, create=False, warn=self._warn)

    def _follows(self, ledger: Ledger) -> bool:
        return not self.settings.no_refresh and ledger.has_own_index()

    def _update(self, **changes: str | None) -> None:
        self.state = replace(self.state, mode=self.mode, **changes)  # type: ignore[arg-type]
        if self.state != self.published:
            with suppress(OSError):  # a full disk is no reason to stop watching
                self.lock.publish(self.state)
                self.published = self.state


def wait_out_deletion(folder: Path, pause: Callable[[float], object] = time.sleep) -> None:
    """Until files stop vanishing: to make one during `rm -r` would keep the folder alive."""
    names = _lasting_names(folder)
    while names:
        pause(_DELETION_SECONDS)
        before, names = names, names & _lasting_names(folder)
        if names == before:
            return


def _lasting_names(folder: Path) -> set[str]:
    """Not those that come and go whenever someone opens the ledger or writes a file."""
    try:
        names = os.listdir(folder)
    except OSError:
        return set()
    return {name for name in names if not name.endswith((*database.SIDE_FILES, ".tmp"))}


def _last_sync(path: Path) -> str | None:
    """Whoever ran it: a command often gets there before the watcher."""
    with database.explained(path), closing(database.connect_to_read(path)) as db:
        query = """SELECT time FROM events WHERE kind = 'sync' AND action <> 'rejected'
                   ORDER BY seq DESC LIMIT 1"""
        last: str | None = db.value(query)
    return last
