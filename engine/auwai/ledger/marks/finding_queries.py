"""Findings, as callers see them."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from auwai.formats import finding_numbers, revisions
from auwai.formats.blanked import Blanked
from auwai.ledger.db.database import Database, as_json
from auwai.ledger.index.queries import REGRESSED, STANDING, UNIT, Chunk


@dataclass(frozen=True, slots=True)
class Location:
    """One of a finding's places: as it is now, or if it is stale as it was."""

    chunk_id: str | None
    path: str | None
    symbol: str | None
    line: int | None
    end_line: int | None  # None unless it is a range
    stale: bool


@dataclass(frozen=True, slots=True)
class Comment:
    author: str | None
    time: str | None
    text: str
    session: str | None = None
    status: str | None = None  # if it is the reason for resolving the finding as this


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    chunk_id: str | None
    path: str | None
    symbol: str | None
    line: int | None
    text: str
    purpose: str | None
    time: str | None
    status: str  # open, fixed, dismissed, acknowledged, withdrawn or elsewhere
    severity: str | None
    session: str | None
    tags: list[str]
    stale: bool
    successor: str | None = None  # if stale, the id of the chunk that took its code's place
    author: str | None = None
    commit: str | None = None  # the one that was checked out
    unit: str | None = None  # "removed" or "file", if it is on such a unit of a change
    title: str | None = None
    recommendation: str | None = None
    end_line: int | None = None  # None unless it is on a range
    locations: list[Location] = field(default_factory=list)  # all of them, the first too
    comments: list[Comment] = field(default_factory=list)
    reason: str | None = None  # that was given for its status
    regressed: bool = False  # it was fixed, and its code is back
    created: str | None = None  # `time` is that of its last revision
    affected: bool = False  # a function that its code calls has changed
    number: str | None = None  # such as H-1, once a written report has given it one


def findings(db: Database, condition: str = "1", *values: Any) -> list[Finding]:
    query = f"""SELECT id, chunk_id, path, nullif(symbol, ''), line, text, purpose, time, status,
                       severity, session, stale, affected, {REGRESSED}, {UNIT}, places, record
                FROM findings WHERE {condition} ORDER BY path, line, id"""
    return list(map(_finding, db.rows(query, *values)))


def _finding(row: Any) -> Finding:
    *plain, stale, affected, regressed, unit, places, record = row
    line = orjson.loads(record)
    written = orjson.loads(places) if places else [[*plain[1:5], None, bool(stale)]]
    locations = [Location(*each) for each in written]
    comments = [
        Comment(
            _text(c, "author"), _text(c, "time"), c["text"], _text(c, "session"), _text(c, "status")
        )
        for c in revisions.comments(line)
    ]
    since = revisions.set_at(line, "status") if comments else ""
    reasons = [c.text for c in comments if c.status == line["status"] and (c.time or "") >= since]
    return Finding(  # type: ignore[misc]
        *plain,
        tags=line.get("tags", []),
        stale=bool(stale),
        author=_text(line, "author"),
        commit=_text(line, "commit"),
        unit=unit,
        title=_text(line, "title"),
        recommendation=_text(line, "recommendation"),
        end_line=locations[0].end_line,
        locations=locations,
        comments=comments,
        reason=reasons[-1] if reasons else None,
        affected=bool(affected),
        number=str(given.number) if (given := finding_numbers.in_finding(line)) else None,
        regressed=bool(regressed),
        created=revisions.created(line) or None,
    )


def _text(fields: dict[str, Any], name: str) -> str | None:
    """Another program may have used the name for a value of any type."""
    value = fields.get(name)
    return value or None if isinstance(value, str) else None if value is None else as_json(value)


def findings_that_may_say(db: Database, word: str) -> list[Finding]:
    """The standing ones, less most of those that lack `word`: lower-case ASCII letters or digits.
    Text beyond ASCII may fold to it, and so is kept."""
    has_it = "(instr(lower(record), ?) OR length(record) < octet_length(record))"
    return findings(db, f"{STANDING} AND {has_it}", word)


def with_number(db: Database, name: str) -> list[Finding]:
    """That of the written report, such as H-1."""
    condition = "record ->> '$.numbered.as' = ? AND status <> 'withdrawn'"
    return findings(db, condition, name.upper()) if name[1:2] == "-" else []


def blanked(db: Database) -> Blanked:
    """What no report may quote. Closing or withdrawing a finding does not make its secret none."""
    records = db.column("""SELECT record FROM findings WHERE instr(record, '"blanked"')""")
    return Blanked.of(map(orjson.loads, records))


def open_findings_on(db: Database, chunk: Chunk) -> list[Finding]:
    condition = f"""{STANDING} AND NOT stale AND id IN (
        SELECT f.id FROM chunks c JOIN anchors a ON a.chunk = c.key
                                  JOIN findings f ON f.anchor = a.key WHERE c.id = ?1
        UNION SELECT finding FROM chunks c JOIN anchors a ON a.chunk = c.key
                                  JOIN finding_places p ON p.anchor = a.key WHERE c.id = ?1)"""
    return findings(db, condition, chunk.id)
