"""Which source files may have changed since they were indexed, going by their stat."""

import os
import stat
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from auwai.formats import disk
from auwai.formats.files import UNREADABLE
from auwai.ledger.database import Database, among, under
from auwai.repo import Repo

if TYPE_CHECKING:
    from auwai.git.snapshot import Names

# Above this many folders, one listing of the whole tree is cheaper.
_MOST_FOLDERS = 200


class Job(NamedTuple):
    path: str  # as the index spells it
    name: str | None  # as the file system does; None if it is gone
    size: int = 0
    is_new: bool = False
    skip_reason: str | None = None  # if one is known without opening the file


def survey(
    db: Database, repo: Repo, only: Collection[str] | None, *, trust_stats: bool = True
) -> list[Job]:
    """Look at the whole tree, or `only` at these files and folders. Sorted by path."""
    stamps, names = _candidates(db, repo, only)
    root, jobs = os.path.join(repo.root, ""), []
    for name, skip_reason in names.items():
        path, size = spelling(name), 0
        stamp = skip_reason  # of a file that is not opened, `files.stat` holds the reason
        if skip_reason is None:
            try:
                status = os.lstat(root + name)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                stamp = skip_reason = UNREADABLE
            else:
                if stat.S_ISDIR(status.st_mode):
                    continue
                stamp, size = disk.stamp_of(status), status.st_size
        known = stamps.pop(path, "")
        if known != stamp or not trust_stats:
            jobs.append(Job(path, name, size, known == "", skip_reason))
    return sorted(jobs + [Job(path, None) for path in stamps], key=lambda job: job.path)


def _candidates(
    db: Database, repo: Repo, only: Collection[str] | None
) -> tuple[dict[str, str | None], "Names"]:
    """The stamps of the files that the index has there, and the files that are there now."""
    stamps: dict[str, str | None] = {}
    names: Names = {}
    others = [""]
    if only is not None and "" not in only:
        # A file that is indexed, and still there, needs no run of git.
        query = """SELECT path, stat FROM files WHERE path IN (SELECT value FROM json_each(?))
                   AND listed AND hash IS NOT NULL"""
        stamps, others = dict(db.rows(query, among(map(spelling, only)))), []
        for name in only:
            present = os.path.lexists(os.path.join(repo.root, name))
            if present and name in stamps and not os.path.isdir(os.path.join(repo.root, name)):
                names[name] = None
            elif present or db.row(*_listed_under(spelling(name), "LIMIT 1")):
                others.append(name)
    if others:
        from auwai.git.working_tree import WorkingTree
        from auwai.indexer.discovery import discover

        if "" in others or len(others) > _MOST_FOLDERS:
            others, names = [""], discover(repo, WorkingTree(repo.root))
        else:
            names |= discover(repo, WorkingTree(repo.root), others)
    for folder in others:
        stamps.update(db.rows(*_listed_under(spelling(folder))))
    return stamps, names


def _listed_under(path: str, limit: str = "") -> tuple[str, ...]:
    place, bounds = under("path", path)
    return f"SELECT path, stat FROM files WHERE listed AND {place} {limit}", *bounds


def spelling(name: str) -> str:
    """A file's name as JSON and SQLite can hold it. A backslash would be read as a slash."""
    if name.isascii() and "\\" not in name:
        return name
    return os.fsencode(name).decode(errors="backslashreplace").replace("\\", "%")
