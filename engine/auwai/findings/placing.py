"""The fields of a line of `findings.jsonl` that say where the finding is."""

from collections.abc import Mapping, Sequence

from auwai.errors import InputError
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import anchors, finding_places
from auwai.ledger.marks.finding_places import Site, site_of
from auwai.viewing import shown, targets
from auwai.workspace import Workspace

MAX_PARTS = 1000


def in_chunk(db: Database, chunk: Chunk, line: int, end_line: int | None = None) -> Site:
    line = min(max(line, chunk.start_line), chunk.end_line)
    site = site_of(anchors.of_chunk(db, chunk), chunk.start_line, line)
    if end_line is not None:
        site["end_line"] = max(min(end_line, chunk.end_line), line)
    return site


def in_chunks(
    db: Database, chunks: Sequence[Chunk], line: int, end_line: int | None = None
) -> Site:
    """In the first of them that reaches the line."""
    chunk = next((each for each in chunks if line <= each.end_line), chunks[-1])
    return in_chunk(db, chunk, line, end_line)


def of_target(work: Workspace, target: str) -> list[Site]:
    """One part; for a range, one for each chunk that it reaches into."""
    chunk, line = targets.one_chunk(work, target)
    selection = targets.select(work, target)
    last = selection.span[1] if selection.span else None
    below = [c for c in selection.chunks if last is not None and c.start_line > chunk.end_line]
    if len(below) >= MAX_PARTS:
        raise InputError(f"{target} spans over {MAX_PARTS:,} chunks; name a shorter range")
    for each in (chunk, *below):
        shown.warn_if_unseen(work, each)
    rest = [in_chunk(work.db, each, each.start_line, last) | {"continues": True} for each in below]
    return [in_chunk(work.db, chunk, line, last), *rest]


def fields(parts: Sequence[Site]) -> Line:
    """The first place is spelt as it always was, and the others go in `also`."""
    if len(parts) > MAX_PARTS:
        raise InputError(f"a finding has at most {MAX_PARTS:,} places")
    return {**parts[0], "also": list(parts[1:]) or None}


def first_range(line: Line) -> list[Site]:
    """The parts of `also` that only go on with the first place."""
    others = finding_places.others(line)
    return others[: next((n for n, each in enumerate(others) if not each.get("continues")), None)]


def moved(line: Line, new: Mapping[int, Site]) -> Line:
    """The changes that put these parts, by position, in new places."""
    others = [
        old if n not in new else new[n] | {"continues": True} if old.get("continues") else new[n]
        for n, old in enumerate(finding_places.others(line), 1)
    ]
    return dict(new.get(0, {})) | ({"also": others} if others else {})
