"""Which source files may have changed since they were indexed, going by their stat."""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from auwai.formats import disk
from auwai.formats.files import UNREADABLE
from auwai.git.snapshot import Names
from auwai.ledger.db.database import Database, among, under
from auwai.repo import Repo

# Above this many folders, one listing of the whole tree is cheaper.
_MOST_FOLDERS = 200

Stamps = dict[str, str | None]  # by path; None if it was too fresh to trust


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
    indexed, others = _divided(db, repo, only)
    root = os.path.join(repo.root, "")
    with _listing(repo, others) as listing:
        # While git lists the files, look at those that are known.
        listed = (db.rows(*_listed_under(spelling(each))) for each in others)
        known = chain(indexed.items(), *listed)
        same, stamps = _compared(root, known) if trust_stats else (set(), dict(known))
        names = listing()
    names.update(dict.fromkeys(indexed.keys() - names.keys()))
    stamps.update(dict.fromkeys(same.difference(names)))
    jobs = []
    for name in [name for name, skip_reason in names.items() if skip_reason or name not in same]:
        if found := _look(root, name, names[name]):
            job, stamp = found
            before = stamps.pop(job.path, "")
            if before != stamp or not trust_stats:
                jobs.append(job._replace(is_new=before == "" and name not in same))
    return sorted(jobs + [Job(path, None) for path in stamps], key=lambda job: job.path)


def _divided(db: Database, repo: Repo, only: Collection[str] | None) -> tuple[Stamps, list[str]]:
    """The indexed files that are still there, which need no run of git; and the other places."""
    if only is None or "" in only:
        return {}, [""]
    query = """SELECT path, stat FROM files WHERE path IN (SELECT value FROM json_each(?))
               AND listed AND hash IS NOT NULL"""
    rows = db.rows(query, among(name for name in only if name == spelling(name)))
    root = os.path.join(repo.root, "")
    indexed = {path: stamp for path, stamp in rows if os.path.isfile(root + path)}
    others = [
        name
        for name in only
        if name not in indexed
        and (os.path.lexists(root + name) or db.row(*_listed_under(spelling(name), "LIMIT 1")))
    ]
    return (indexed, others) if len(others) <= _MOST_FOLDERS else ({}, [""])


@contextmanager
def _listing(repo: Repo, places: list[str]) -> Iterator[Callable[[], Names]]:
    """Start to discover the files there. Yields the function that waits for them."""
    if not places:
        yield dict
        return
    from concurrent.futures import ThreadPoolExecutor

    from auwai.git.working_tree import WorkingTree
    from auwai.indexer.discovery import discover

    with ThreadPoolExecutor(1) as beside:
        yield beside.submit(discover, repo, WorkingTree(repo.root), places).result


def _compared(root: str, known: Iterable[tuple[str, str | None]]) -> tuple[set[str], Stamps]:
    """The files that still have their stamp, and the rest."""
    same, rest = set(), {}
    for path, stamp in known:
        try:
            if disk.stamp_of(os.lstat(root + path)) == stamp:
                same.add(path)
                continue
        except OSError:
            pass
        rest[path] = stamp
    return same, rest


def _look(root: str, name: str, skip_reason: str | None) -> tuple[Job, str] | None:
    """A file's job and its stamp; None if it is not there. A reason stands in for the stamp."""
    if skip_reason is None:
        try:
            status = os.lstat(root + name)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            skip_reason = UNREADABLE
        else:
            if not stat.S_ISDIR(status.st_mode):
                return Job(spelling(name), name, status.st_size), disk.stamp_of(status)
            if not os.path.lexists(f"{root}{name}/.git"):
                return None  # git lists the files of a folder that took a file's place
            skip_reason = UNREADABLE  # but not those of a repository
    return Job(spelling(name), name, skip_reason=skip_reason), skip_reason


def _listed_under(path: str, limit: str = "") -> tuple[str, ...]:
    place, bounds = under("path", path)
    return f"SELECT path, stat FROM files WHERE listed AND {place} {limit}", *bounds


def spelling(name: str) -> str:
    """A file's name as JSON and SQLite can hold it. A backslash would be read as a slash."""
    if name.isascii() and "\\" not in name:
        return name
    return os.fsencode(name).decode(errors="backslashreplace").replace("\\", "%")
