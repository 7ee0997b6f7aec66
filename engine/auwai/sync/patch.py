"""Applying the blocks of `chunks.jsonl` that changed."""

from collections import Counter

import apsw

from auwai.formats.chunks import COLUMNS, Parser, Row
from auwai.ledger import anchors, findings, fulltext
from auwai.ledger.database import Database, among
from auwai.ledger.journal import Journal
from auwai.sync import blocks, imported_marks
from auwai.sync.change import Change, RepeatedId

_NAMES = ", ".join(COLUMNS)
_INSERT = f"INSERT INTO chunks ({_NAMES}, key, words) VALUES ({', '.join('?' * 12)})"


def patch(journal: Journal, parser: Parser, difference: blocks.Difference) -> Change:
    db = journal.db
    old: dict[str, tuple[int, Row]] = {
        row[1]: (row[0], row[1:])
        for row in db.rows(
            f"SELECT key, {_NAMES} FROM chunks WHERE key IN (SELECT value FROM json_each(?))",
            among(blocks.forget(db, difference.lost)),
        )
    }
    next_key = (db.value("SELECT max(key) FROM chunks") or 0) + 1
    counts: Counter[str] = Counter()
    inserted: dict[int, Row] = {}
    updated: dict[int, Row] = {}
    deleted: dict[int, Row] = {}
    touched: list[Row] = []
    for number, content in difference.new:
        rows, claimed = parser.parse(content, number)
        imported_marks.note(db, claimed)
        keys = []
        for row in rows:
            key, before = old.pop(row[0], (0, None))
            if before is None:
                counts["added"] += 1
            elif before != row:
                counts["changed"] += before[9] != row[9]
                touched.append(before)
                if (before[1], before[4]) == (row[1], row[4]):
                    updated[key] = row
                else:  # its searchable text changed
                    deleted[key], key = before, 0
            if not key:
                key, next_key = next_key, next_key + 1
                inserted[key] = row
            keys.append(key)
        blocks.remember(db, content, keys)
    counts["removed"] = len(old)
    deleted.update(old.values())
    _write(db, deleted, updated, inserted)

    touched += (*deleted.values(), *updated.values(), *inserted.values())
    paths = {row[1] for row in touched}
    ids, hashes = {row[0] for row in touched}, {row[9] for row in touched if row[9]}
    dirty = set(paths)
    moved = anchors.resolve_touched(db, ids, hashes, dirty)
    journal.dirty.update(dirty)
    return Change(counts, paths, findings.locate_touched(db, moved, paths), difference.digest)


def _write(
    db: Database, deleted: dict[int, Row], updated: dict[int, Row], inserted: dict[int, Row]
) -> None:
    fulltext.forget(db, deleted)
    db.executemany(
        "DELETE FROM chunks WHERE key = ?; DELETE FROM coverage WHERE chunk = ?",
        ((key, key) for key in deleted),
    )
    db.executemany(
        """UPDATE chunks SET (start_line, end_line, kind, language, tokens, scope, hash)
               = (?, ?, ?, ?, ?, ?, ?) WHERE key = ?""",
        ((*row[2:4], *row[5:], key) for key, row in updated.items()),
    )
    for key, row in inserted.items():
        try:
            db.execute(_INSERT, (*row, key, fulltext.words(row[1], row[4])))
        except apsw.ConstraintError:
            raise RepeatedId(row[0]) from None
        db.execute("INSERT INTO coverage (chunk, chunk_id) VALUES (?, ?)", (key, row[0]))
    fulltext.learn(db, inserted)
