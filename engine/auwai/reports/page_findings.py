"""The findings of the HTML page, with their code."""

from dataclasses import replace
from typing import Any

from auwai.findings.detail import Code, code_of
from auwai.formats import severities
from auwai.ledger.index import queries
from auwai.ledger.marks.finding_queries import Finding
from auwai.reports import page_room
from auwai.reports.page_room import Room
from auwai.workspace import Workspace


def is_standing(finding: Finding) -> bool:
    return finding.status == "open" or finding.regressed


def rows(work: Workspace, found: list[Finding], room: Room) -> list[dict[str, Any]]:
    """The gravest first."""
    ordered = sorted(found, key=lambda finding: severities.rank(finding.severity))
    first = sorted(ordered, key=lambda finding: not is_standing(finding))
    sources = work.sources()
    code = {
        finding.id: [_fitted(each, room) for each in code_of(work, sources, finding)]
        for finding in first[: page_room.MAX_FINDINGS_WITH_CODE]
    }
    successors = {
        chunk.id: {"path": chunk.path, "line": chunk.start_line, "end_line": chunk.end_line}
        for chunk in queries.chunks_by_id(work.db, {f.successor for f in found if f.successor})
    }
    return [
        {
            "finding": finding,
            "standing": is_standing(finding),
            "severity_key": severities.key(finding.severity),
            "grave": severities.rank(finding.severity) <= severities.rank("major"),
            "now": successors.get(finding.successor or ""),
            "code": code.get(finding.id),
        }
        for finding in ordered
    ]


def _fitted(code: Code, room: Room) -> dict[str, Any]:
    omitted = "missing" if code.text is None else room.take(code.text)
    return {"excerpt": replace(code, text=None) if omitted else code, "omitted": omitted}
