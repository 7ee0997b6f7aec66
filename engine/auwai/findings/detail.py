"""One finding in full: its code and its history."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from auwai.findings import triage
from auwai.formats import finding_lines, revisions
from auwai.formats.fields import time_order
from auwai.formats.finding_lines import Line
from auwai.formats.source import as_text
from auwai.ledger.db.database import as_json
from auwai.ledger.index import queries
from auwai.ledger.index.sources import Sources
from auwai.ledger.log import event_types as types
from auwai.ledger.log import events
from auwai.ledger.marks import findings
from auwai.ledger.marks.finding_places import Part
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import old_text
from auwai.workspace import Workspace

_AROUND = 3  # lines
_NEW = {"status": "open", "gone": None}


@dataclass(frozen=True)
class Code:
    """The lines that a finding is about, with a few around them; of a definition, all."""

    path: str
    first_line: int
    text: str | None  # None if it is not at hand
    line: int  # from here
    end_line: int  # to here, they are the finding's
    current: bool  # False: as they were when it was recorded


@dataclass(frozen=True)
class Happening:
    time: str
    author: str | None
    what: str


@dataclass(frozen=True)
class Detail:
    finding: Finding
    code: list[Code]
    history: list[Happening]


class _Revision(NamedTuple):
    line: Line
    time: str  # when it came


def show(work: Workspace, id: str) -> Detail:
    finding = triage.fresh(work, id)
    with work.db.snapshot():
        (finding,) = triage.with_successors(work, [finding])
        return Detail(finding, code_of(work, work.sources(), finding), _history(work, finding.id))


def code_of(work: Workspace, sources: Sources, finding: Finding) -> list[Code]:
    """One for each place; for a range that has changed, one for each of its chunks."""
    parts = [] if finding.unit == "file" else findings.parts(work.db, finding.id)
    found: list[Code] = []
    for part in (each for each in parts if each.path and each.line):
        code = _code(work, sources, part)
        if part.continues and found and (whole := _joined(sources, found[-1], code)):
            found[-1] = whole
        else:
            found.append(code)
    return found


def _code(work: Workspace, sources: Sources, part: Part) -> Code:
    path, line = part.path or "", part.line or 1
    chunks = [] if part.stale else queries.chunks_by_id(work.db, [part.chunk_id or ""])
    if chunks:
        start, text = chunks[0].start_line, sources.text(chunks[0])
    else:
        start, text = max(line - (part.offset or 0), 1), old_text.find(work, part.hash)
    last = part.end_line or line
    if text is None:
        return Code(path, line, None, line, last, bool(chunks))
    work.warn_unless_utf8(path, text)
    first = max(line - _AROUND, start)
    is_definition = part.symbol and line == start and not part.end_line
    lines = text.split(b"\n")[first - start : None if is_definition else last + _AROUND - start + 1]
    return Code(path, first, as_text(b"\n".join(lines)), line, last, bool(chunks))


def _joined(sources: Sources, above: Code, below: Code) -> Code | None:
    """None unless only blank lines stand between them now."""
    if not (above.text and below.text and above.current and below.current):
        return None
    end = above.first_line + above.text.count("\n")
    if above.path != below.path or end >= below.first_line:
        return None
    if any(sources.line(above.path, number).strip() for number in range(end + 1, below.first_line)):
        return None
    text = above.text + "\n" * (below.first_line - end) + below.text
    return replace(above, text=text, end_line=below.end_line)


def _history(work: Workspace, id: str) -> list[Happening]:
    about = events.rows(work.db, "kind = 'finding' AND instr(data, ?)", as_json(id))
    found: list[Happening] = []
    seen: list[_Revision] = []
    for event in sorted(map(events.from_row, about), key=lambda event: event.time):
        type = types.type_of(event)
        match type and type.decode(event):
            case types.FindingLine(line) if line["id"] == id:
                seen.append(_Revision(line, event.time))
            case types.Move(its_id, _, path, number) if its_id == id:
                what = {"stale": "its code changed", "revived": "its code came back"}
                said = what.get(event.action, f"its code moved to {path}:{number}")
                found.append(Happening(event.time, None, said))
            case types.FindingId(its_id) if its_id == id and type is types.WITHDRAWN:
                found.append(Happening(event.time, event.author, "withdrawn"))
    # Revisions that came together through git are one event. Only the file has who made each.
    filed = [_Revision(line, line.get("time") or seen[0].time) for line in _filed(work, id)]
    return sorted([*_revisions(seen + filed), *found], key=lambda each: time_order(each.time))


def _filed(work: Workspace, id: str) -> Iterator[Line]:
    with suppress(FileNotFoundError), work.repo.file(finding_lines.NAME).open("rb") as file:
        for raw in (each for each in file if id.encode() in each):
            with suppress(ValueError):
                line = finding_lines.parse_line(work.repo.root, raw)
                if line["id"] == id:
                    yield line


def _revisions(seen: list[_Revision]) -> Iterator[Happening]:
    known: Line = {}
    for line, arrived in sorted(seen, key=lambda each: time_order(each.line.get("time", ""))):
        if not known:
            author = line.get("author") if isinstance(line.get("author"), str) else None
            time = revisions.created(line) or arrived
            yield Happening(time, author or line.get("session"), "recorded")
        later = revisions.merged([known, line]) if known else line
        # A line that was edited by hand keeps its time.
        is_dated = line.get("time") and line["time"] != known.get("time")
        changes = defaultdict(list)
        for field in revisions.changed_fields(known or line | _NEW, later):
            time = revisions.set_at(later, field) if is_dated else arrived
            changes[time, revisions.set_by(later, field)].append(field)
        for (time, editor), fields in changes.items():
            yield from (Happening(time, editor, what) for what in _told(fields, known, later))
        known = later


def _told(fields: list[str], before: Line, line: Line) -> Iterator[str]:
    if "status" in fields:
        yield "reopened" if line["status"] == "open" else line["status"]
    was = before.get("severity")
    names = {"also": "place", "severity": f"severity (was {was})" if was else "severity"}
    if edited := dict.fromkeys(names.get(each, each) for each in fields if each != "status"):
        yield f"edited: {', '.join(edited)}"
