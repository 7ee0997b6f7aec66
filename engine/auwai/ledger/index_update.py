"""The one way into the index: applying a producer's delta."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from auwai.formats.fields import now
from auwai.ledger.db.database import Database, among, as_json
from auwai.ledger.index import partitions
from auwai.ledger.index.delta import Delta
from auwai.ledger.journal import Journal
from auwai.ledger.log.event_types import WENT_STALE
from auwai.ledger.marks import anchors, findings


def apply(journal: Journal, delta: Delta) -> Sequence[int]:
    """Change the index, and move every mark with it. Returns the keys of the rows, in order."""
    db = journal.db
    db.executemany("DELETE FROM files WHERE path = ?", zip(delta.removed_files))
    db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, NULL, 1, NULL)", delta.files)
    paths = {*delta.removed_files, *(entry.path for entry in delta.files)}
    keys: Sequence[int]
    if delta.replaces_all:
        from auwai.ledger.index.reload import reload

        keys = reload(db, delta.steps, journal.counts)
        anchors.resolve_all(db, journal.dirty)
        news = findings.locate(db)
    else:
        from auwai.ledger.index.patch import patch

        patched = patch(db, delta.steps, journal.counts)
        keys, paths = patched.keys, paths | patched.paths
        journal.dirty |= paths
        moved = anchors.resolve_touched(db, paths, patched.ids, patched.hashes, journal.dirty)
        news = findings.locate_touched(db, moved, paths)
    # After a replay, findings move only because a damaged index was mended.
    for type, move in [] if journal.has_replayed else news:
        journal.append(type, move)
        journal.counts["went_stale" if type is WENT_STALE else type.action] += 1
    journal.settle()
    _derive_files(db, None if delta.replaces_all else paths)
    if journal.root:
        _describe(db, journal.root, journal.commit)
    return keys


def _derive_files(db: Database, paths: Collection[str] | None) -> None:
    """Fill in, from the chunks, the files that are not listed; all of them for None."""
    chosen, values = "1", []
    if paths is not None:
        chosen, values = "{} IN (SELECT value FROM json_each(?))", [among(paths)]
    db.execute(f"DELETE FROM files WHERE NOT listed AND {chosen.format('path')}", values)
    insert = f"""INSERT OR IGNORE INTO files (path, scope, language, listed)
                 SELECT id, (SELECT min(scope) FROM totals WHERE partition = id), language, 0
                 FROM partitions WHERE kind = 'file' AND {chosen.format("id")}"""
    db.execute(insert, values)


def _describe(db: Database, root: Path, commit: str | None) -> None:
    """Fill in `meta`, for programs that query the ledger."""
    scopes = db.rows("SELECT scope, chunks FROM totals WHERE partition = ?", partitions.ROOT)
    written = os.fsencode(root).decode(errors="replace")
    db.set_meta(
        name=os.path.basename(written),
        root=written,
        git_head=commit,
        generated_at=now(),
        scope_counts=as_json(dict(scopes)),
    )
