"""A finding's places after the first, and the rest of a range that runs on into other chunks."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

from auwai.formats.fields import MAX_COUNT
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database
from auwai.ledger.log.event_types import Anchor
from auwai.ledger.marks import anchors


class Part(NamedTuple):
    """The lines of a finding in one chunk: as they are now, or if it is stale as they were."""

    chunk_id: str | None
    path: str | None
    symbol: str | None
    line: int | None
    end_line: int | None
    stale: bool
    continues: bool = False  # the range of the part before it
    hash: str | None = None  # of the code that it was made on
    offset: int | None = None

    def as_location(self) -> tuple[object, ...]:
        """The fields of a `Location`."""
        return self.chunk_id, self.path, self.symbol, self.line, self.end_line, self.stale


class Site(TypedDict, total=False):
    """Where a finding is, as its line in `findings.jsonl` says: an anchor's fields, and lines."""

    chunk_id: str
    hash: str | None
    path: str
    symbol: str
    unique: bool
    twins: int
    after: str
    line: int | None
    offset: int
    end_line: int
    continues: bool
    unit: str


def site_of(anchor: Anchor, start_line: int, line: int) -> Site:
    """A line of a chunk."""
    site = Site(chunk_id=anchor.id, hash=anchor.hash, path=anchor.path, symbol=anchor.symbol)
    site |= {"unique": anchor.unique, "line": line, "offset": line - start_line}
    return site | {"twins": anchor.twins, "after": anchor.after} if anchor.twins else site


def anchor_of(place: Mapping[str, Any]) -> Anchor:
    fields = (place["chunk_id"], place["hash"], place.get("path", ""), place.get("symbol", ""))
    # These two names were once free for other programs' fields.
    match place:
        case {"twins": int(twins), "after": str(after)} if 0 < twins < MAX_COUNT:
            return Anchor(*fields, place.get("unique") is True, twins, after)
    return Anchor(*fields, place.get("unique") is True)


def length_of(place: Mapping[str, Any]) -> int | None:
    """How many lines follow its first; None if it is no range."""
    match place:
        case {"line": int(line), "end_line": int(end)} if 0 <= line <= end <= MAX_COUNT:
            return end - line
    return None


def others(line: Line) -> list[Site]:
    """Those that have our shape: `also` may be another program's field."""
    return list(filter(_is_place, line["also"])) if isinstance(line.get("also"), list) else []


def _is_place(place: Any) -> bool:
    match place:
        case {
            "chunk_id": str(),
            "hash": str(),
            "path": str(),
            "line": int(line),
            "offset": int(at),
        }:
            texts = (place[key] for key in ("chunk_id", "hash", "path"))
            in_range = 0 <= min(line, at) <= max(line, at) <= MAX_COUNT
            return in_range and all(texts) and isinstance(place.get("symbol", ""), str)
    return False


def store(db: Database, id: str, line: Line, dirty: set[str]) -> None:
    db.execute("DELETE FROM finding_places WHERE finding = ?", (id,))
    for position, place in enumerate(others(line), 1):
        anchor = anchors.intern(db, anchor_of(place), dirty)
        lines = place["line"], place["offset"], length_of(place)
        db.execute(
            "INSERT INTO finding_places VALUES (?, ?, ?, ?, ?, ?, ?)",
            (id, position, anchor, *lines, place.get("continues") is True),
        )


def end_of(line: int | None, length: int | None, chunk_end: int | None) -> int | None:
    if line is None or length is None:
        return None
    return line + length if chunk_end is None else min(line + length, chunk_end)


def parts(db: Database, id: str) -> Iterator[Part]:
    for line, offset, length, continues, hash, start, end, chunk_id, path, symbol in db.rows(
        """SELECT p.line, p.offset, p.length, p.continues, a.hash, c.start_line, c.end_line,
                  coalesce(c.id, a.id), coalesce(c.path, a.path), coalesce(c.symbol, a.symbol)
           FROM finding_places p JOIN anchors a ON a.key = p.anchor
                                 LEFT JOIN chunks c ON c.key = a.chunk AND NOT a.in_doubt
           WHERE p.finding = ? ORDER BY p.position""",
        id,
    ):
        line = line if start is None else min(start + offset, end)
        lines = line, end_of(line, length, end)
        yield Part(
            chunk_id, path, symbol or None, *lines, start is None, bool(continues), hash, offset
        )


def joined(all_parts: list[Part]) -> list[Part]:
    """One for each place. The parts of a range are one for as long as they stand in order."""
    found: list[Part] = []
    for part in all_parts:
        last = found[-1] if found and part.continues else None
        if last and last.path == part.path and (last.line or 0) <= (part.line or 0):
            end = max(last.end_line or 0, part.end_line or part.line or 0)
            found[-1] = last._replace(end_line=end, stale=last.stale or part.stale)
        else:
            found.append(part)
    return found
