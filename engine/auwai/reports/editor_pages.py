"""`findings.md` and `map.md`: the ledger for people to read in an editor."""

from collections.abc import Iterator
from itertools import groupby

from auwai.ledger.index import queries
from auwai.ledger.marks import finding_queries
from auwai.ledger.marks.finding_queries import Finding
from auwai.reports.markdown_syntax import code, page, prose, table, text
from auwai.subject.base import EVERYWHERE
from auwai.subject.opening import open_subject
from auwai.workspace import Workspace

FINDINGS, MAP = "findings.md", "map.md"
_MAP_ROWS = 400
# Writing the page takes time in step with its length, and `record` must stay quick.
_QUICK_FINDINGS = 500


def write_pages(work: Workspace) -> None:
    work.repo.file(FINDINGS).write_bytes(findings_page(work))
    work.repo.file(MAP).write_bytes(map_page(work))


def update_findings_page(work: Workspace) -> None:
    path = work.repo.file(FINDINGS)
    is_kept = path.exists() and not work.db.copy_of
    if is_kept and queries.count_findings(work.db).open <= _QUICK_FINDINGS:
        with work.db.writing():
            path.write_bytes(findings_page(work))


def findings_page(work: Workspace) -> bytes:
    found = finding_queries.blanked(work.db).hide(
        finding_queries.findings(work.db, queries.STANDING)
    )
    stale = [finding for finding in found if finding.stale]
    lines = ["# Findings", "", f"{len(found):,} open, {len(stale):,} of them stale."]
    lines += _by_file([finding for finding in found if not finding.stale], "##")
    if stale:
        lines += ["", "## Stale", "", "The code that these were recorded on has changed or gone."]
        lines += _by_file(stale, "###")
    return page(lines)


def _by_file(found: list[Finding], heading: str) -> Iterator[str]:
    for path, in_file in groupby(found, lambda finding: finding.path):
        yield from ("", f"{heading} {code(path) if path else 'No known file'}", "")
        for finding in in_file:
            place = [f"line {finding.line}" if finding.line else "", code(finding.symbol or "")]
            state = "regressed" if finding.regressed else "affected" * finding.affected
            marks = ", ".join(filter(None, [finding.severity, *finding.tags, state]))
            about = " ".join(filter(None, [*place, marks and f"({text(marks)})"]))
            said = prose(finding.text)
            if finding.title and finding.title != finding.text:
                said = f"{prose(finding.title)}: {said}"
            if finding.purpose:
                said += f" Purpose: {prose(finding.purpose)}"
            yield f"- {code(finding.id)} {about}: {said.lstrip()}"


def map_page(work: Workspace) -> bytes:
    tree = open_subject(work, None).map(EVERYWHERE, None, _MAP_ROWS)
    largest = set(sorted(tree, key=lambda part: (part.depth, -part.tokens))[:_MAP_ROWS])
    about = f"As many levels as fit in {_MAP_ROWS} rows; `auwai map PATH` goes deeper."
    names = ["Path", "Tokens", "Read", "Changed chunks", "Findings", "Stale"]
    rows = []
    for part in filter(largest.__contains__, tree):
        counts = (part.changed_chunks, part.findings, part.stale_findings)
        sizes = [f"{part.tokens:,}", f"{part.percent:g}%", *(f"{n:,}" * bool(n) for n in counts)]
        rows.append([code(part.id if part.path else "./"), *sizes])
    return page(["# Map", "", about, *table(names, rows, right=range(1, len(names)))])
