"""How chunks, findings, coverage and syncs look to a person."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from auwai.cli import output
from auwai.cli.output import Styled, count, paint
from auwai.errors import AuwaiError
from auwai.store import Chunk, Finding, SyncResult

if TYPE_CHECKING:
    from auwai.store import Status

_HOLES_SHOWN = 5


def place(path: str | None, first: int | None, last: int | None = None) -> str:
    lines = f":{first}" + (f"-{last}" if last and last != first else "") if first else ""
    return f"{path}{lines}" if path else "(no known place)"


def state(chunk: Chunk) -> Styled:
    if chunk.read:
        return paint("read", fg="green")
    return paint("changed", fg="yellow") if chunk.changed else paint("unread", dim=True)


def chunk_table(chunks: Iterable[Chunk]) -> None:
    output.table(
        (
            (
                paint(chunk.id, dim=True),
                state(chunk),
                f"{chunk.tokens:,}",
                place(chunk.path, chunk.start_line, chunk.end_line),
                chunk.symbol,
                paint(chunk.label or chunk.purpose or "", fg="cyan"),
            )
            for chunk in chunks
        ),
        right={2},
    )


def finding(found: Finding, indent: str = "") -> None:
    marks = [found.severity or "", *(f"#{tag}" for tag in found.tags)]
    output.line(
        Styled(indent + paint(found.id, fg="yellow")),
        paint(place(found.path, found.line), bold=True),
        found.symbol or "",
        paint(" ".join(filter(None, marks)), fg="cyan"),
        paint(f"[{found.status}]", fg="green") if found.status != "open" else "",
        paint("[stale]", fg="red") if found.stale else "",
    )
    if found.text:
        output.text(found.text, indent + "    ")
    if found.purpose:
        output.text(f"purpose: {found.purpose}", indent + "    ")
    if found.successor:
        output.line(paint(f"{indent}    the code is now chunk {found.successor}", dim=True))


def source(
    heading: Sequence[str],
    first_line: int,
    text: str | None,
    findings: list[Finding],
    *,
    is_diff: bool = False,
) -> None:
    output.line(*heading)
    if text is None:
        output.line(paint("(the source is not at hand, or differs from the index)", dim=True))
    elif is_diff:
        diff(text)
    else:
        for number, line in enumerate(text.split("\n"), first_line):
            output.line(paint(f"{number:>5} ", dim=True), line)
    for found in findings:
        finding(found, "  ")


def diff(text: str) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for line in text.removesuffix("\n").split("\n"):
        output.line(paint(line, fg=colours[line[0]]) if line[:1] in colours else line)


def bar(percent: float, width: int) -> Styled:
    full, empty = "█░" if (sys.stdout.encoding or "").lower() == "utf-8" else "#."
    filled = int(percent * width / 100)
    return Styled(paint(full * filled, fg="green") + paint(empty * (width - filled), dim=True))


def share(percent: float) -> str:
    """Rounded down, so that 100.0% means all of it."""
    return f"{int(percent * 10 + 1e-6) / 10:.1f}%"


def coverage(name: str, status: "Status") -> None:
    output.line(paint(name, bold=True), bar(status.percent, 30), share(status.percent), "read")
    found = f"{status.findings:,} open, {status.stale_findings:,} of them stale"
    apart = {"withdrawn": status.withdrawn_findings, "elsewhere": status.elsewhere_findings}
    others = "".join(f"; {number:,} {word}" for word, number in apart.items() if number)
    reasons = ", ".join(f"{files:,} {why}" for why, files in status.uncounted_reasons.items())
    holes = [f"{file.path} ({file.reason})" for file in status.first_holes[:_HOLES_SHOWN]]
    if status.holes > len(holes):
        holes.append(f"and {status.holes - len(holes):,} more")
    rows = {
        "tokens": f"{status.read_tokens:,} of {status.tokens:,}",
        "chunks": f"{status.read_chunks:,} of {status.chunks:,}",
        "changed": status.changed_chunks and f"{count(status.changed_chunks, 'chunk')}, since read",
        "findings": (found if status.findings else "none open") + others,
        "imported": status.imported_reads
        and f"{count(status.imported_reads, 'read')}, from chunks.jsonl",
        "not yet safe": status.unsaved_events
        and f"{count(status.unsaved_events, 'event')}, as git's folder could not be written",
        "not counted": status.uncounted_files
        and f"{count(status.uncounted_files, 'file')} ({reasons}); see `auwai files --uncounted`",
    }
    table = [(key, value) for key, value in rows.items() if value]
    for key, lines in (("holes", holes), ("in doubt", status.doubts)):
        table += (("" if n else key, paint(line, fg="red")) for n, line in enumerate(lines))
    output.table((paint(f"  {key}", dim=True), value) for key, value in table)


def fail_on_doubts(doubts: list[str]) -> None:
    """A gate that could not check the source must not pass."""
    if doubts:
        raise AuwaiError(f"the source could not be checked: {doubts[0]}")


def sync_summary(result: SyncResult) -> str:
    def listed(*names: str) -> str:
        parts = [
            f"{n:,} {name.replace('_', ' ')}" for name in names if (n := getattr(result, name))
        ]
        return f" ({', '.join(parts)})" if parts else ""

    chunks = count(result.chunks, "chunk") + listed("added", "removed", "changed")
    news = listed("recorded", "revised", "went_stale", "moved", "revived", "withdrawn", "restored")
    found = f"{count(result.findings, 'finding')}, {result.stale_findings:,} stale{news}"
    received = f"; {count(result.received, 'event')} from other logs" if result.received else ""
    return f"{chunks}; {found}{received}"


def synced(result: SyncResult, as_json: bool) -> None:
    """Print a sync's result, and exit with 1 if it refused any line."""
    if as_json:
        output.json(result)
    else:
        output.line(sync_summary(result))
    fail_on_problems(result.problems)


def fail_on_problems(problems: list[str]) -> None:
    sys.stdout.flush()
    for problem in problems:
        output.error(problem)
    if problems:
        sys.exit(1)
