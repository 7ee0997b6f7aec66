"""Which files are in the count, and why the others are not."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from auwai.formats.files import HOLES
from auwai.ledger.db.database import Database, among, under
from auwai.repo import SCOPES


@dataclass(frozen=True, slots=True)
class File:
    path: str
    scope: str | None
    counted: bool
    reason: str | None  # why it is not counted
    hole: bool = False  # source that would count if it could be read; it keeps 100% out of reach


def files(db: Database, path: str, scopes: Collection[str]) -> Iterator[File]:
    left_out = {file.path: file for file in uncounted(db, path, scopes)}
    place, bounds = under("path", path)
    query = f"""SELECT path, coalesce(scope, (SELECT min(scope) FROM totals WHERE partition = path))
                FROM files WHERE {place} ORDER BY path"""
    for name, scope in db.rows(query, *bounds):
        yield left_out.get(name) or File(name, scope, True, None)


def uncounted(db: Database, path: str, scopes: Collection[str]) -> list[File]:
    place, bounds = under("path", path)
    other_scopes = among(scope for scope in SCOPES if scope not in scopes)
    query = f"""SELECT path, scope FROM (
                    SELECT partition AS path, scope FROM totals WHERE partition NOT LIKE '%/'
                    UNION ALL SELECT path, scope FROM files WHERE skip_reason IS NULL
                              AND NOT EXISTS (SELECT 1 FROM totals WHERE partition = path))
                WHERE {place} AND scope IN (SELECT value FROM json_each(?))"""
    rows = db.rows(query, *bounds, other_scopes)
    found = {name: File(name, scope, False, f"scope {scope}") for name, scope in rows}
    found |= {file.path: file for file in skipped(db, path, scopes)}
    return [found[name] for name in sorted(found)]


def skipped(db: Database, path: str, scopes: Collection[str]) -> list[File]:
    """The files that have no chunks for a reason."""
    place, bounds = under("path", path)
    query = f"""SELECT path, scope, skip_reason FROM files INDEXED BY files_skipped
                WHERE {place} AND skip_reason IS NOT NULL ORDER BY path"""
    return [
        File(name, scope, False, reason, reason in HOLES and (scope or "source") in scopes)
        for name, scope, reason in db.rows(query, *bounds)
    ]
