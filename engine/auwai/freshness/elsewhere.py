"""Telling whether another checkout's finding is stale here, or about code that this branch never
had."""

from itertools import groupby
from typing import NamedTuple

from auwai.formats import disk
from auwai.git import checkout
from auwai.ledger.db.database import among
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.log.event_types import ELSEWHERE, WAS_HERE, FindingIds
from auwai.workspace import Workspace


class _Visitor(NamedTuple):
    id: str
    path: str
    hash: str
    commit: str
    was_here: bool


def sort_out(work: Workspace) -> None:
    """Search the history again only when something that the answer rests on has changed."""
    db = work.db
    query = """
        SELECT f.id, coalesce(f.path, ''), coalesce(a.hash, ''),
               concat(f.record ->> 'commit'), was_here
        FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
        WHERE f.id IN (SELECT value FROM json_each(?)) ORDER BY f.path, f.id"""
    visitors = list(map(_Visitor._make, db.rows(query, among(queries.visiting_unplaced(db)))))
    top = checkout.around(work.repo.root)
    depth = top and disk.stamp(checkout.common_folder(top) / "shallow")
    index = db.meta("indexer_settings" if is_own_index(db) else "generated_at")
    wanted = [(each.id, each.path, each.hash) for each in visitors]
    asked = [checkout.head(work.repo.root), depth, index, wanted]
    question = disk.digest_of(among(asked).encode())
    if db.meta("whereabouts") == question:
        return
    here: set[str] = set()
    for path, in_file in groupby(visitors, lambda each: each.path):
        here |= _ever_here(work, path, list(in_file))
    with work.writing() as journal:
        for type, was_here in ((WAS_HERE, True), (ELSEWHERE, False)):
            if ids := [v.id for v in visitors if (v.id in here) == was_here != v.was_here]:
                journal.append(type, FindingIds(ids))
        db.set_meta(whereabouts=question)


def _ever_here(work: Workspace, path: str, visitors: list[_Visitor]) -> set[str]:
    if not is_own_index(work.db):
        # We cannot make another producer's hashes, so the file has to stand for the code.
        known = work.db.row("SELECT 1 FROM files WHERE path = ?", path)
        return {each.id for each in visitors if known}
    from auwai.indexer import past

    found = path and past.search(work.cache, work.repo, path, {v.hash: v.commit for v in visitors})
    return {each.id for each in visitors if each.hash in (found or ())}
