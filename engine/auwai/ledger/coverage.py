"""Working out each chunk's coverage, label and purpose from what is anchored to it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import orjson

from auwai.formats.fields import time_order
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import fulltext
from auwai.ledger.index.queries import UNIT
from auwai.ledger.judge import read_counts
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.marks import reads

_FILES_AT_ONCE = 500
_ANCHORED = (
    "json_each(?) p CROSS JOIN chunks c ON c.path = p.value JOIN anchors a ON a.chunk = c.key"
)


class Gone(NamedTuple):
    """A chunk that was read whole, and is no longer in the index."""

    path: str
    symbol: str
    hash: str | None
    time: str  # of its last read


class _Tally(NamedTuple):
    times: int
    imported: int  # of those
    turn: Any  # the last


class _State(NamedTuple):
    """Columns of `coverage`."""

    read: bool
    read_count: int
    imported: int
    last_turn: Any
    mapped: bool = False
    finding: bool = False
    stale: bool = False


_UNREAD = _Tally(0, 0, None)
_STATE = f"({', '.join(_State._fields)})"


def later_paths(db: Database, paths: Collection[str]) -> list[str]:
    """Where these files were renamed to. What was read in them bears on coverage there."""
    query = """WITH RECURSIVE later (path) AS (
                   SELECT new FROM renames WHERE old IN (SELECT value FROM json_each(?))
                   UNION SELECT new FROM renames JOIN later ON old = path)
               SELECT path FROM later"""
    return db.column(query, among(paths))


def update(db: Database, paths: Collection[str]) -> None:
    ordered = sorted(paths)
    for start in range(0, len(ordered), _FILES_AT_ONCE):
        _update(db, among(ordered[start : start + _FILES_AT_ONCE]))


def _update(db: Database, paths: str) -> None:
    labels = defaultdict(list)
    for key, time, event, text, imported in db.rows(
        f"""SELECT c.key, l.time, l.event, l.text, l.imported
            FROM {_ANCHORED} JOIN labels l ON l.anchor = a.key""",
        paths,
    ):
        labels[key].append((time_order(time), event, text, imported))
    purposes, with_finding = defaultdict(set), set()
    for key, status, purpose in db.rows(
        f"""SELECT c.key, f.status, f.purpose FROM {_ANCHORED} JOIN findings f ON f.anchor = a.key
            WHERE f.status <> 'withdrawn' AND NOT a.in_doubt AND {UNIT} IS NULL""",
        paths,
    ):
        if purpose:
            purposes[key].add(purpose)
        if status == "open":
            with_finding.add(key)
    gone = {(each.path, each.symbol) for each in read_and_gone(db, paths)}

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
    for sums, keys in _tallies(db, paths):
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
        f"""UPDATE coverage SET {_STATE} = (?, ?, ?, ?, ?, ?, ?)
            WHERE chunk IN (SELECT value FROM json_each(?))
              AND {_STATE} IS NOT (?1, ?2, ?3, ?4, ?5, ?6, ?7)""",
        [(*state, among(keys)) for state, keys in states.items()],
    )
    if described:
        keys = [key for *_, key in described]
        fulltext.forget(db, keys)
        db.executemany(
            "UPDATE chunks SET (label, purpose, words) = (?, ?, ?) WHERE key = ?", described
        )
        fulltext.learn(db, keys)


def _tallies(db: Database, paths: str) -> Iterator[tuple[_Tally, list[int]]]:
    """For each set of chunks that have the same reads. Only a partial read needs their length."""
    for alike, keys in db.execute(
        f"""SELECT reads, json_group_array(key) FROM (
                SELECT c.key, (
                    SELECT json_group_array(json_array(
                        iif(r.first IS NULL, 0, c.end_line - c.start_line + 1),
                        {read_counts.COLUMNS}))
                    FROM anchors a CROSS JOIN reads r ON r.anchor = a.key WHERE a.chunk = c.key
                ) AS reads
                FROM json_each(?) p CROSS JOIN chunks c ON c.path = p.value)
            GROUP BY reads""",
        (paths,),
    ):
        rows = orjson.loads(alike)
        made, lines = (
            [Read._make(row[1:]) for row in rows],
            max((row[0] for row in rows), default=0),
        )
        yield _Tally(*read_counts.tally(made, lines), _last_turn(made)), orjson.loads(keys)


def _last_turn(chunk_reads: list[Read]) -> Any:
    turns = [read for read in chunk_reads if read.turn is not None and not read.undone]
    return max(reversed(turns), key=lambda read: read.time).turn if turns else None


def read_and_gone(db: Database, paths: str) -> list[Gone]:
    """Of these files, under their present names or earlier ones."""
    versions = defaultdict(list)
    for path, symbol, hash, id, *columns in db.rows(
        f"""WITH RECURSIVE named (now, ever) AS (
                SELECT value, value FROM json_each(?)
                UNION SELECT now, old FROM renames JOIN named ON new = ever)
            SELECT now, a.symbol, a.hash, a.id, {read_counts.COLUMNS}
            FROM named CROSS JOIN anchors a INDEXED BY anchors_path ON a.path = ever
                       JOIN reads r ON r.anchor = a.key
            WHERE a.chunk IS NULL""",
        paths,
    ):
        versions[path, symbol, hash, id].append(Read._make(columns))
    return [
        Gone(path, symbol, hash, max(read.time for read in found))
        for (path, symbol, hash, _), found in versions.items()
        if read_counts.was_read_whole(found)
    ]
