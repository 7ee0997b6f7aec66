"""File system notifications, filtered and gathered until the writing has settled."""

import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from auwai.ledger.index import inputs
from auwai.watch.tree import Tree

CONFIG = "config.toml"
LONGEST_SETTLE = 1.0  # so that continuous writing cannot put a sync off for ever

# How long a path must be left alone. A file that is still open may be half written, and one
# that has gone is often about to come back.
_FINISHED_INPUT, _FINISHED_SOURCE, _UNFINISHED = 0.003, 0.03, inputs.SETTLE_SECONDS
_MOST_PATHS = 1000  # beyond this, looking at the whole tree is cheaper

# Not opening and closing without a write: the watcher would wake itself by reading.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


@dataclass
class Batch:
    """What may have changed."""

    inputs: bool = False
    sources: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)  # the sources that were made, moved or deleted
    everything: bool = False


class Hints(events.FileSystemEventHandler):
    """Filled by watchdog's threads, and emptied by the watcher's."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._folder = os.path.join(root, ""), str(folder)
        self.tree: Tree | None = None  # says which changes of the source matter
        self._observer: BaseObserver | None = None
        self._arrived = threading.Condition()
        self._batch = Batch()
        self._due: dict[str, float] = {}

    def listen(self, tree: Tree | None) -> None:
        """Watch the inputs and `tree`. Raises OSError when the system has no watches left."""
        self.close()
        self.tree = tree
        self._observer = observer = Observer()
        observer.start()
        observer.schedule(self, self._folder, event_filter=_KINDS)
        for folder, recursive in sorted(tree.watches if tree else ()):
            path = os.path.normpath(self._root + folder)
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                observer.schedule(self, path, recursive=recursive, event_filter=_KINDS)

    def is_listening(self) -> bool:
        observer = self._observer
        threads = (observer, *observer.emitters) if observer else ()
        return bool(threads) and all(each.is_alive() for each in threads)

    def close(self) -> None:
        if observer := self._observer:
            self._observer = None
            observer.stop()

    def take(self, timeout: float) -> Batch:
        """Wait up to `timeout` for a hint, and then for quiet."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._due, timeout)
            latest = time.monotonic() + LONGEST_SETTLE
            while (
                self._due and (wait := min(max(self._due.values()), latest) - time.monotonic()) > 0
            ):
                # Looking again soon lets the closing of a file cut the wait short.
                self._arrived.wait(min(wait, _FINISHED_INPUT))
            batch, self._batch, self._due = self._batch, Batch(), {}
        return batch

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        finished = isinstance(event, events.FileClosedEvent | events.FileCreatedEvent)
        with self._arrived:
            if isinstance(event, events.EventsLostEvent):
                self._batch.everything = True
                self._expect("", _UNFINISHED)
                return
            self._note(os.fsdecode(event.src_path), event.is_directory, finished)
            if event.dest_path:
                self._note(os.fsdecode(event.dest_path), event.is_directory, True)

    def _note(self, path: str, is_folder: bool, finished: bool) -> None:
        batch = self._batch
        parent, name = os.path.split(path)
        if path == self._folder or (parent == self._folder and name in (*inputs.NAMES, CONFIG)):
            batch.inputs = True
            self._expect(path, _FINISHED_INPUT if finished else _UNFINISHED)
        elif self.tree and path.startswith(self._root):
            source = path.removeprefix(self._root).replace(os.sep, "/")
            if not self.tree.matters(source):
                return
            if len(batch.sources) >= _MOST_PATHS:
                batch.everything = True
                self._expect("", _UNFINISHED)
                return
            batch.sources.add(source)
            if is_folder:
                batch.folders.add(source)
            self._expect(path, _FINISHED_SOURCE if finished else _UNFINISHED)

    def _expect(self, path: str, quiet: float) -> None:
        if not self._due:
            self._arrived.notify()
        self._due[path] = time.monotonic() + quiet
