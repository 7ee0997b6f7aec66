"""Noticing saved files, new commits and other people's marks, while a page or an editor is open."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from auwai.errors import AuwaiError
from auwai.repo import repo_at
from auwai.watch import tree
from auwai.watch.hints import Batch, Hints

_PAUSE = 0.3  # seconds between looks at the ledger and the logs
_GIT_PAUSE = 1.5
_SWEEP_FACTOR = 20  # without notifications, the pause is so many times as long as a sweep

CatchUp = Callable[[set[str] | None, bool], None]  # the saved files, and whether to ask git


class Follower(threading.Thread):
    def __init__(self, root: Path, catch_up: CatchUp, is_wanted: Callable[[], bool]) -> None:
        super().__init__(daemon=True)
        self._root, self._catch_up, self._is_wanted = root, catch_up, is_wanted
        self._hints = Hints(root, repo_at(root).folder)
        self._ended = threading.Event()
        self._git_at = self._sweep_at = 0.0

    def end(self) -> None:
        self._ended.set()

    def run(self) -> None:
        batch = Batch(everything=True)
        while not self._ended.is_set():
            if not self._is_wanted():
                self._ended.wait(_PAUSE / 3)
                continue
            try:
                self._take(batch)
                batch = self._hints.take(_PAUSE)
            except (
                AuwaiError,
                OSError,
                RuntimeError,
            ):  # the front end says what; the last is an end
                batch = Batch(everything=True)
                self._ended.wait(_GIT_PAUSE)
        self._hints.close()

    def _take(self, batch: Batch) -> None:
        started, saved = time.monotonic(), batch.sources
        is_replanned = batch.everything or batch.folders or ".gitignore" in "".join(saved)
        if is_replanned:
            self._listen()
        swept: list[str] | None = []
        if is_replanned or (not self._hints.is_listening() and started >= self._sweep_at):
            swept = tree.changed_files(repo_at(self._root))
            self._sweep_at = started + 1 + _SWEEP_FACTOR * (time.monotonic() - started)
        if ask_git := started >= self._git_at:
            self._git_at = started + _GIT_PAUSE
        self._catch_up(None if swept is None else saved.union(swept), ask_git)

    def _listen(self) -> None:
        try:
            self._hints.listen(tree.plan(repo_at(self._root)))
        except OSError:  # the system has no watches left
            self._hints.close()
