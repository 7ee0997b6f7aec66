"""Which parts of the source tree to watch, and which changes in it matter."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from auwai.git.snapshot import way_to
from auwai.indexer.discovery import ignored_folders
from auwai.indexer.survey import survey
from auwai.ledger.db import database
from auwai.repo import FOLDER, Repo

_MOST_WATCHES = 200  # watchdog runs a thread for each
_TAIL_BYTES = 1 << 16


@dataclass(frozen=True)
class Tree:
    """Paths are relative to the root, with forward slashes."""

    ignored: frozenset[str]
    ledger: str | None
    watches: frozenset[tuple[str, bool]]  # a folder, and whether with all that is below it

    def matters(self, path: str) -> bool:
        if self.ledger and path.removeprefix(self.ledger) in ("", *database.SIDE_FILES):
            return False
        parts = path.split("/")
        return ".git" not in parts and FOLDER not in parts and self.ignored.isdisjoint(way_to(path))


def plan(repo: Repo) -> Tree:
    root, ignored = repo.root, ignored_folders(repo)
    real_folder = Path(os.path.realpath(repo.folder))
    if real_folder.is_relative_to(root):
        ignored.add(real_folder.relative_to(root).as_posix())
    inside = repo.database.is_relative_to(root)
    ledger = repo.database.relative_to(root).as_posix() if inside else None
    return Tree(frozenset(ignored), ledger, _watches(root, ignored))


def _watches(root: Path, ignored: Collection[str]) -> frozenset[tuple[str, bool]]:
    """inotify spends a watch on every folder, so go around the ignored ones that have depth."""
    if sys.platform != "linux":
        return frozenset({(".", True)})
    avoided = {PurePosixPath(path) for path in ignored if any(_subfolders(root / path))}
    while True:
        above = {parent for path in avoided for parent in path.parents}
        below = {parent / name for parent in above for name in _subfolders(root / parent)}
        watches = {(str(path), False) for path in above}
        watches |= {(str(path), True) for path in below - above if str(path) not in ignored}
        if len(watches) <= _MOST_WATCHES:
            return frozenset(watches or {(".", True)})
        deepest = max(len(path.parts) for path in avoided)
        avoided = {path for path in avoided if len(path.parts) < deepest}


def _subfolders(folder: Path) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))


def changed_files(repo: Repo) -> list[str] | None:
    """By their stat, against the index; None if only a full refresh will do. Takes no lock."""
    with database.explained(repo.database), closing(database.connect_to_read(repo.database)) as db:
        jobs = survey(db, repo, None)
    # A refresh by name would not notice that a file is ignored now.
    if any(
        job.skip_reason or (job.name is None and os.path.lexists(repo.root / job.path))
        for job in jobs
    ):
        return None
    return [job.name or job.path for job in jobs]


def echoes(file: Path, printed: Collection[str]) -> bool:
    """Whether the watcher's own output lands in this file, as with `auwai watch | tee log`.

    To index it would print a line, which would change it again.
    """
    if not printed or os.path.islink(file) or not os.path.isfile(file):
        return False
    try:
        with file.open("rb") as opened:
            opened.seek(max(opened.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = opened.read(_TAIL_BYTES)
    except OSError:
        return False
    return any(line.encode() in tail for line in printed)
