"""Telling which files went, whole, to a new path."""

import os
from collections import defaultdict
from collections.abc import Collection

from auwai.formats.files import Entry
from auwai.indexer.survey import Job
from auwai.ledger.db.database import Database, among
from auwai.repo import Repo


def with_marks(db: Database, paths: Collection[str]) -> set[str]:
    query = """SELECT value FROM json_each(?) WHERE EXISTS (
                   SELECT 1 FROM chunks c JOIN anchors a ON a.chunk = c.key WHERE c.path = value)"""
    return set(db.column(query, among(paths)))


def may_be_half_seen(db: Database, repo: Repo, jobs: list[Job]) -> bool:
    """Whether a look at some files found what may be one end of a marked file's rename."""
    gone = [job.path for job in jobs if job.name is None]
    if sizes := [job.size for job in jobs if job.is_new and job.size]:
        alike = "SELECT path FROM files WHERE size IN (SELECT value FROM json_each(?))"
        gone += (p for p in db.column(alike, among(sizes)) if not os.path.lexists(repo.root / p))
    return bool(gone and with_marks(db, gone))


def pairs(gone: list[Entry], arrived: list[Entry]) -> list[tuple[str, str]]:
    """Old and new paths. Among identical files, those whose paths end most alike belong together;
    where that does not decide, none does."""
    ends: defaultdict[tuple[int, str, str], tuple[list[str], list[str]]]
    ends = defaultdict(lambda: ([], []))
    shared = {entry.hash for entry in gone} & {entry.hash for entry in arrived}
    for side, entries in enumerate((gone, arrived)):
        for entry in entries:
            parts = entry.path.split("/")
            for start in range(len(parts) + 1) if entry.hash and entry.hash in shared else ():
                end = (len(parts) - start, str(entry.hash), "/".join(parts[start:]))
                ends[end][side].append(entry.path)
    found: list[tuple[str, str]] = []
    paired: set[str] = set()
    for end in sorted(ends, reverse=True):
        old, new = ([path for path in side if path not in paired] for side in ends[end])
        if len(old) == len(new) == 1:
            found.append((old[0], new[0]))
            paired.update(old, new)
    return sorted(found)
