"""The fields of a line of `findings.jsonl` that say where the finding is."""

import os
import re
from collections.abc import Mapping, Sequence

from auwai.errors import InputError, TargetError
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import Database
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import anchors, finding_places, findings
from auwai.viewing import shown, targets
from auwai.workspace import Workspace

MAX_PARTS = 1000
_UNIT_ID = "u[0-9a-f]{3,15}"


def in_chunk(db: Database, chunk: Chunk, line: int, end_line: int | None = None) -> Line:
    line = min(max(line, chunk.start_line), chunk.end_line)
    place = findings.placed(anchors.of_chunk(db, chunk), chunk.start_line, line)
    return (
        place
        if end_line is None
        else place | {"end_line": max(min(end_line, chunk.end_line), line)}
    )


def of_target(work: Workspace, target: str) -> list[Line]:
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


def of_unit(work: Workspace, target: str, base: str | None) -> Line | None:
    """None unless the target is a unit's. Its id will do without its base, which is then the one
    last listed. Call it before taking the lock."""
    is_id = re.fullmatch(_UNIT_ID, target) and not os.path.lexists(work.base / target)
    if base is None and not is_id:
        return None
    from auwai.subject.change import current, found, seen

    if base is None and (base := seen.last_base(work)) is None:
        raise TargetError(f"{target} looks like a unit's id; name its change with --base")
    return found.place_on(work, current.load(work, base), target)


def fields(parts: Sequence[Line]) -> Line:
    """The first place is spelt as it always was, and the others go in `also`."""
    if len(parts) > MAX_PARTS:
        raise InputError(f"a finding has at most {MAX_PARTS:,} places")
    return parts[0] | {"also": list(parts[1:]) or None}


def first_range(line: Line) -> list[Line]:
    """The parts of `also` that only go on with the first place."""
    others = finding_places.others(line)
    return others[: next((n for n, each in enumerate(others) if not each.get("continues")), None)]


def moved(line: Line, new: Mapping[int, Line]) -> Line:
    """The changes that put these parts, by position, in new places."""
    others = [
        new[n] | {key: old[key] for key in ("continues",) if key in old} if n in new else old
        for n, old in enumerate(finding_places.others(line), 1)
    ]
    return dict(new.get(0, {})) | ({"also": others} if others else {})
