"""One finding in full: its code and its history."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from auwai.formats import revisions
from auwai.formats.finding_lines import Line
from auwai.formats.source import as_text
from auwai.ledger import event_types as types
from auwai.ledger import events, findings, queries
from auwai.ledger.database import Database, as_json
from auwai.ledger.places import Part
from auwai.ledger.queries import Finding
from auwai.review import old_text, triage
from auwai.workspace import Workspace

_AROUND = 3  # lines


@dataclass(frozen=True)
class Code:
    """The lines that a finding is about, with a few around them."""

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


def show(work: Workspace, id: str) -> Detail:
    finding = triage.fresh(work, id)
    with work.db.snapshot():
        (finding,) = triage.with_successors(work, [finding])
        return Detail(finding, code_of(work, finding), list(_history(work.db, finding.id)))


def code_of(work: Workspace, finding: Finding) -> list[Code]:
    parts = [] if finding.unit == "file" else findings.parts(work.db, finding.id)
    return [_code(work, part) for part in parts if part.path and part.line]


def _code(work: Workspace, part: Part) -> Code:
    path, line = part.path or "", part.line or 1
    chunks = [] if part.stale else queries.chunks_by_id(work.db, [part.chunk_id or ""])
    if chunks:
        start, text = chunks[0].start_line, work.tree().text(chunks[0])
    else:
        start, text = max(line - (part.offset or 0), 1), old_text.find(work, part.hash)
    last = part.end_line or line
    if text is None:
        return Code(path, line, None, line, last, bool(chunks))
    work.warn_unless_utf8(path, text)
    first = max(line - _AROUND, start)
    lines = text.split(b"\n")[first - start : last + _AROUND - start + 1]
    return Code(path, first, as_text(b"\n".join(lines)), line, last, bool(chunks))


def _history(db: Database, id: str) -> Iterator[Happening]:
    about = events.rows(db, "kind = 'finding' AND instr(data, ?)", as_json(id))
    found: list[Happening] = []
    known: Line = {}
    for event in sorted(map(events.from_row, about), key=lambda event: event.time):
        type = types.type_of(event)
        match type and type.decode(event):
            case types.FindingLine(line) if line["id"] == id:
                later = revisions.merged([known, line]) if known else line
                found += _revisions(known, later)
                known = later
            case types.Move(its_id, _, path, number) if its_id == id:
                what = {"stale": "its code changed", "revived": "its code came back"}
                said = what.get(event.action, f"its code moved to {path}:{number}")
                found.append(Happening(event.time, None, said))
            case types.FindingId(its_id) if its_id == id and type is types.WITHDRAWN:
                found.append(Happening(event.time, event.author, "withdrawn"))
    # A revision that came both through git and in a log is told once.
    return (each for each, _ in groupby(found))


def _revisions(before: Line, line: Line) -> Iterator[Happening]:
    author = line.get("author") if isinstance(line.get("author"), str) else None
    if not before:
        yield Happening(revisions.created(line), author, "recorded")
    changed = revisions.changed_fields(before or line | {"status": "open", "gone": None}, line)
    time, editor = line.get("time", ""), revisions.editor(line)
    if "status" in changed:
        changed.remove("status")
        yield Happening(time, editor, "reopened" if line["status"] == "open" else line["status"])
    if changed:
        names = dict.fromkeys("place" if name == "also" else name for name in changed)
        yield Happening(time, editor, f"edited: {', '.join(names)}")
