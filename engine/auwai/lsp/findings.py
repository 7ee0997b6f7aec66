"""Findings for an editor: where each stands now, and its words."""

from collections.abc import Iterator
from typing import NamedTuple

from auwai.findings import triage
from auwai.findings.filters import Filter
from auwai.formats.phrases import cut_short, place, spelt_out
from auwai.ledger.index import queries
from auwai.ledger.marks import findings
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage.since_marked import Lineage
from auwai.review.sitting import Sitting
from auwai.subject.base import EVERYWHERE
from auwai.workspace import Workspace

_LONGEST_HEADLINE = 120


class Spot(NamedTuple):
    path: str
    first: int
    last: int


class Placed(NamedTuple):
    finding: Finding
    spots: list[Spot]

    def headline(self) -> str:
        found = self.finding
        words = (found.title or found.text or found.purpose or "").strip().partition("\n")[0]
        return spelt_out(cut_short(words, _LONGEST_HEADLINE).strip())

    def labels(self) -> list[str]:
        found = self.finding
        states = "stale" * found.stale, "affected" * found.affected, "regressed" * found.regressed
        return [spelt_out(each) for each in (found.severity, *states) if each]

    def paragraphs(self, here: Spot) -> Iterator[str]:
        """All but its title."""
        found = self.finding
        yield found.text
        if found.recommendation:
            yield f"Recommendation: {found.recommendation}"
        if found.stale or found.affected:
            what = "Its code" if found.stale else "A function that it calls"
            yield f"{what} has changed since; `auwai diff {found.id}` shows how."
        if others := [place(*spot) for spot in self.spots if spot != here]:
            yield "Also at " + ", ".join(others)
        for each in found.comments:
            yield f"{each.author or each.session or 'Someone'}: {each.text}"


def placed(sitting: Sitting) -> list[Placed]:
    """The standing ones. Beside a change those outside it are shown too, as its files are."""
    with sitting.looking() as subject, subject.viewing(marks_only=True) as places:
        work = subject.work
        found = subject.findings(places, Filter())
        if sitting.base:
            ids = set(triage.ids_under(work.db, EVERYWHERE)) - {each.id for each in found}
            found += triage.with_successors(work, triage.by_id(work.db, ids, closed=False))
        lineage = Lineage(work)
        return [Placed(each, list(_spots(work, lineage, each))) for each in found]


def _spots(work: Workspace, lineage: Lineage, finding: Finding) -> Iterator[Spot]:
    """A stale place goes to the lines that re-anchoring would give it."""
    parts = findings.parts(work.db, finding.id) if finding.successor else []
    stale = {(part.path, part.line): part for part in parts if part.stale}
    for each in finding.locations:
        path, first, last = each.path, each.line, each.end_line
        part = stale.get((path, first)) if each.stale else None
        if part and (chunk := lineage.successor_of(part)):
            site = triage.followed(lineage, part, chunk)
            path, first, last = chunk.path, site.get("line"), site.get("end_line")
        elif not first and each.chunk_id:
            first = next((c.start_line for c in queries.chunks_by_id(work.db, [each.chunk_id])), 1)
        if path:
            yield Spot(path, first or 1, last or first or 1)
