"""`findings.md` and `map.md`: the ledger for people to read in an editor."""

import re
from collections.abc import Iterator
from itertools import groupby

from auwai.ledger import queries
from auwai.ledger.queries import Finding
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
    if path.exists() and queries.count_findings(work.db).open <= _QUICK_FINDINGS:
        with work.db.writing():
            path.write_bytes(findings_page(work))


def findings_page(work: Workspace) -> bytes:
    found = queries.findings(work.db, "status = 'open'")
    stale = [finding for finding in found if finding.stale]
    lines = ["# Findings", "", f"{len(found):,} open, {len(stale):,} of them stale."]
    lines += _by_file([finding for finding in found if not finding.stale], "##")
    if stale:
        lines += ["", "## Stale", "", "The code that these were recorded on has changed or gone."]
        lines += _by_file(stale, "###")
    return _page(lines)


def _by_file(found: list[Finding], heading: str) -> Iterator[str]:
    for path, in_file in groupby(found, lambda finding: finding.path):
        yield from ("", f"{heading} {_code(path) if path else 'No known file'}", "")
        for finding in in_file:
            place = [f"line {finding.line}" if finding.line else "", _code(finding.symbol or "")]
            marks = ", ".join(filter(None, [finding.severity, *finding.tags]))
            about = " ".join(filter(None, [*place, marks and f"({_text(marks)})"]))
            said = _text(finding.text)
            if finding.purpose:
                said += f" Purpose: {_text(finding.purpose)}"
            yield f"- {_code(finding.id)} {about}: {said.lstrip()}"


def map_page(work: Workspace) -> bytes:
    from auwai.ledger import summaries

    tree = summaries.tree(work.db, "", work.repo.config.counted_scopes, None, _MAP_ROWS)
    largest = set(sorted(tree, key=lambda part: (part.depth, -part.tokens))[:_MAP_ROWS])
    lines = [
        "# Map",
        "",
        f"As many levels as fit in {_MAP_ROWS} rows; `auwai map PATH` goes deeper.",
        "",
        "| Path | Tokens | Read | Changed chunks | Findings | Stale |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for part in filter(largest.__contains__, tree):
        counts = (part.changed_chunks, part.findings, part.stale_findings)
        name = _code(part.id if part.path else "./").replace("|", "\\|")
        cells = [
            name,
            f"{part.tokens:,}",
            f"{part.percent:g}%",
            *(f"{n:,}" if n else "" for n in counts),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return _page(lines)


def _page(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()


def _one_line(text: str) -> str:
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+", " ", text)


def _text(text: str) -> str:
    """An underscore inside a word means nothing to Markdown, so names stay readable."""
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _code(text: str) -> str:
    text = _one_line(text)
    if "<" in text or "`" in text:
        return _text(text)
    return text and f"`{text}`"
