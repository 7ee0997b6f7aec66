"""The findings of the page, with their places and their code. `page/finding.js` reads this."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from auwai.findings import triage
from auwai.findings.detail import Code, code_of
from auwai.findings.filters import Filter
from auwai.formats import severities
from auwai.ledger.index.sources import Sources
from auwai.ledger.marks import finding_places, findings
from auwai.ledger.marks.finding_places import Part
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage.differences import Difference
from auwai.lineage.since_marked import Lineage
from auwai.reports import numbering, page_room
from auwai.reports.page_room import Room
from auwai.subject.base import EVERYWHERE, Subject
from auwai.subject.change.subject import Change
from auwai.workspace import Workspace


def is_standing(finding: Finding) -> bool:
    return finding.status == "open" or finding.regressed


def of_subject(subject: Subject) -> list[dict[str, Any]]:
    found = subject.findings(EVERYWHERE, Filter(all=True))
    on = subject.findings_by_unit(closed=True) if isinstance(subject, Change) else {}
    return rows(subject.work, found, {f.id: unit for unit, some in on.items() for f in some})


def rows(
    work: Workspace, found: Sequence[Finding], units: Mapping[str, Difference]
) -> list[dict[str, Any]]:
    """The gravest first."""
    lineage, numbers = Lineage(work), numbering.kept(work.db) if found else {}
    return [
        {
            "finding": finding,
            "number": finding.id in numbers and str(numbers[finding.id]),
            "standing": is_standing(finding),
            "severity_key": severities.key(finding.severity),
            "gravity": severities.gravity(finding.severity),
            "now": _present_places(lineage, finding),
            "on": (unit := units.get(finding.id)) and {"path": unit.path, "unit": unit.id},
        }
        for finding in sorted(found, key=lambda finding: severities.rank(finding.severity))
    ]


def _present_places(lineage: Lineage, finding: Finding) -> list[dict[str, Any] | None]:
    """For each of its locations, where that code is now; None if it is gone."""
    if finding.unit or not any(each.stale for each in finding.locations):
        return [None if finding.unit else _place([each]) for each in finding.locations]
    parts = findings.parts(lineage.work.db, finding.id)
    places: list[list[Part]] = []
    for position, part in enumerate(parts):
        if len(finding_places.joined(parts[: position + 1])) > len(places):
            places.append([])
        if not part.stale:
            places[-1].append(part)
        elif chunk := lineage.successor_of(part):
            site = triage.followed(lineage, part, chunk)
            lines = {"line": site["line"], "end_line": site.get("end_line")}
            places[-1].append(part._replace(path=chunk.path, **lines))  # type: ignore[arg-type]
    return list(map(_place, places))


def _place(parts: Sequence[Any]) -> dict[str, Any] | None:
    if not parts or not parts[0].path:
        return None
    here = [each for each in parts if each.path == parts[0].path]
    last = max(each.end_line or each.line or 0 for each in here)
    return {"path": parts[0].path, "line": parts[0].line, "end_line": last}


def with_code(work: Workspace, listed: list[dict[str, Any]], room: Room) -> None:
    """As many as there is room for, the open ones first."""
    sources, first = work.sources(), sorted(listed, key=lambda row: not row["standing"])
    for row in first[: page_room.MAX_FINDINGS_WITH_CODE]:
        row["code"] = code(work, sources, row["finding"], room)


def code(work: Workspace, sources: Sources, finding: Finding, room: Room) -> list[dict[str, Any]]:
    def fitted(each: Code) -> dict[str, Any]:
        omitted = "missing" if each.text is None else room.take(each.text)
        lines = None if omitted else room.lines(each.path, each.text or "")
        return {"excerpt": replace(each, text=None), "lines": lines, "omitted": omitted}

    return list(map(fitted, code_of(work, sources, finding)))
