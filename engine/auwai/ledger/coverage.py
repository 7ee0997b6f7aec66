"""The `coverage` table, which is the judge's cache for anyone; and chunks' labels and purposes."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import orjson

from auwai.formats.fields import time_order
from auwai.ledger.db.database import Database, among, pages
from auwai.ledger.index import fulltext
from auwai.ledger.index.queries import UNIT
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge, ReadBy
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.marks import reads

_FILES_AT_ONCE = 500
_CHUNKS = "json_each(?) p CROSS JOIN chunks c ON c.path = p.value"
_ANCHORED = f"{_CHUNKS} JOIN anchors a ON a.chunk = c.key"


class _Tally(NamedTuple):
    times: int
    imported: int  # of those
    turn: Any  # the last
    by: ReadBy


class _State(NamedTuple):
    """Columns of `coverage`."""

    read: bool
    read_count: int
    imported: int
    last_turn: Any
    read_by: ReadBy
    mapped: bool = False
    finding: bool = False
    stale: bool = False


_UNREAD = _Tally(0, 0, None, None)
_STATE = f"({', '.join(_State._fields)})"


def later_paths(db: Database, paths: Collection[str]) -> list[str]:
    """Where these files were renamed to. What was read in them bears on coverage there."""
    query = """WITH RECURSIVE later (path) AS (
                   SELECT new FROM renames WHERE old IN (SELECT value FROM json_each(?))
                   UNION SELECT new FROM renames JOIN later ON old = path)
               SELECT path FROM later"""
    return db.column(query, among(paths))


def update(db: Database, paths: Collection[str]) -> None:
    for files in pages(sorted(paths), _FILES_AT_ONCE):
        _update(db, files)


def _update(db: Database, files: list[str]) -> None:
    judge, paths, labels = Judge(db), among(files), defaultdict(list)
    query = f"""SELECT c.key, l.time, l.event, l.text, l.imported
                FROM {_ANCHORED} JOIN labels l ON l.anchor = a.key"""
    for key, time, event, text, imported in db.rows(query, paths):
        labels[key].append((time_order(time), event, text, imported))
    purposes, with_finding = defaultdict(set), set()
    query = f"""SELECT c.key, f.status, f.purpose
                FROM {_ANCHORED} JOIN findings f ON f.anchor = a.key
                WHERE f.status <> 'withdrawn' AND NOT a.in_doubt AND {UNIT} IS NULL"""
    for key, status, purpose in db.rows(query, paths):
        if purpose:
            purposes[key].add(purpose)
        if status == "open":
            with_finding.add(key)
    earlier = read_queries.gone_from(db, files)
    gone = {(each.path, each.version.symbol) for each in earlier if judge.is_read(each.reads)}

    # Few chunks have more to them than their reads. The others are dealt with in groups.
    special = db.rows(
        """SELECT c.key, c.path, c.symbol, c.label, c.purpose
           FROM json_each(?) p CROSS JOIN chunks c ON c.path = p.value
           WHERE c.label IS NOT NULL OR c.purpose IS NOT NULL
              OR +c.key IN (SELECT value FROM json_each(?))
              OR p.value IN (SELECT value FROM json_each(?))""",
        *(paths, among({*labels, *purposes, *with_finding}), among({path for path, _ in gone})),
    )
    tallies = dict.fromkeys((key for key, *_ in special), _UNREAD)
    states, described = defaultdict[_State, list[int]](list), []
    for group in read_queries.in_groups(db, _CHUNKS, "json_group_array(c.key)", paths):
        counts = judge.count(group.reads, group.lines)
        by = judge.read_by(group.reads, group.lines)
        sums = _Tally(*counts, _last_turn(judge.weighed(group.reads)), by)
        keys = orjson.loads(group.sums[0])
        tallies.update(dict.fromkeys(tallies.keys() & keys, sums))
        states[_State(sums.times > 0, *sums)] += [key for key in keys if key not in tallies]
    for key, path, symbol, old_label, old_purpose in special:
        label = reads.current_label(labels[key]) if key in labels else None
        purpose = "; ".join(sorted(purposes[key])) if key in purposes else None
        read, mapped = tallies[key].times > 0, bool(label or purpose)
        changed = not read and (path, symbol) in gone
        states[_State(read, *tallies[key], mapped, key in with_finding, changed)].append(key)
        if label != old_label or purpose != old_purpose:
            described.append((label, purpose, fulltext.words(path, symbol, label, purpose), key))
    db.executemany(
        f"""UPDATE coverage SET {_STATE} = (?, ?, ?, ?, ?, ?, ?, ?)
            WHERE chunk IN (SELECT value FROM json_each(?))
              AND {_STATE} IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)""",
        [(*state, among(keys)) for state, keys in states.items()],
    )
    if described:
        keys = [key for *_, key in described]
        fulltext.forget(db, keys)
        db.executemany(
            "UPDATE chunks SET (label, purpose, words) = (?, ?, ?) WHERE key = ?", described
        )
        fulltext.learn(db, keys)


def _last_turn(chunk_reads: list[Read]) -> Any:
    turns = [read for read in chunk_reads if read.turn is not None and not read.undone]
    return max(reversed(turns), key=lambda read: read.time).turn if turns else None
