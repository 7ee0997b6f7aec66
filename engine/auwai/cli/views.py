"""How chunks, findings, coverage and syncs look to a person."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from auwai.cli import output
from auwai.cli.highlighting import highlighted, numbered_diff
from auwai.cli.output import Styled, count, paint
from auwai.errors import AuwaiError, InputError
from auwai.formats.phrases import place as place
from auwai.formats.phrases import share as share
from auwai.ledger.judge.readers import ANYONE, Readers

if TYPE_CHECKING:
    from auwai.store import (
        ChangeStatus,
        Chunk,
        Detail,
        Finding,
        Handed,
        Partition,
        Ruling,
        Status,
        SyncResult,
    )

_HOLES_SHOWN = 5
_NOT_AT_HAND = "(the source is not at hand, or differs from the index)"
_KIND_COLOURS = {"added": "green", "removed": "red", "modified": "yellow"}


def state(chunk: Chunk) -> Styled:
    if chunk.read:
        return paint("read", fg="green")
    return paint("changed", fg="yellow") if chunk.changed else paint("unread", dim=True)


def chunk_table(chunks: Iterable[Chunk]) -> None:
    def row(chunk: Chunk) -> list[str]:
        id, where = paint(chunk.id, dim=True), place(chunk.path, chunk.start_line, chunk.end_line)
        about = paint(chunk.label or chunk.purpose or "", fg="cyan")
        return [id, state(chunk), f"{chunk.tokens:,}", where, chunk.symbol, about]

    output.table(map(row, chunks), right={2})


def finding(found: Finding, indent: str = "") -> None:
    for line in finding_lines(found, indent):
        output.line(line)


def one_finding(found: Finding, as_json: bool) -> None:
    (output.json if as_json else finding)(found)


def finding_lines(found: Finding, indent: str) -> Iterator[str]:
    marks = [found.severity or "", *(f"#{tag}" for tag in found.tags)]
    is_closed = found.status != "open" and not found.regressed
    yield output.joined(
        Styled(indent + paint(found.id, fg="yellow")),
        paint(place(found.path, found.line, found.end_line), bold=True),
        found.symbol or "",
        paint(" ".join(filter(None, marks)), fg="cyan"),
        paint("[on a removal]", dim=True) if found.unit == "removed" else "",
        paint(f"[{found.status}]", fg="green") if is_closed else "",
        paint("[regressed]", fg="red") if found.regressed else "",
        paint("[affected]", fg="yellow") if found.affected and found.status == "open" else "",
        paint("[stale]", fg="red") if found.stale and found.status != "fixed" else "",
    )
    inside = indent + "    "
    if found.title and found.title != found.text:
        yield paint(inside + found.title, bold=True)
    others = ", ".join(place(each.path, each.line, each.end_line) for each in found.locations[1:])
    labelled = {"recommendation": found.recommendation, "purpose": found.purpose, "also": others}
    said = [found.text, *(f"{name}: {text}" for name, text in labelled.items() if text)]
    for comment in found.comments:
        who = comment.author or comment.session or "someone"
        occasion = f", on marking it {comment.status}" if comment.status else ""
        said.append(f"{who}{occasion}: {comment.text}")
    for text in filter(None, said):
        yield from output.text_lines(text, inside)
    if found.successor:
        yield paint(f"{inside}the code is now chunk {found.successor}", dim=True)


def detail(shown: Detail) -> None:
    finding(shown.finding)
    for code in shown.code:
        output.line()
        heading = paint(place(code.path, code.line, code.end_line), bold=True)
        output.line(heading, "" if code.current else paint("(as it was)", fg="yellow"))
        if code.text is None:
            output.line(_NOT_AT_HAND)
        for number, line in enumerate(code.text.split("\n") if code.text else (), code.first_line):
            mark = ">" if code.line <= number <= code.end_line else " "
            output.line(paint(f"{number:>5}{mark}", dim=mark == " "), line)
    output.line()
    output.table(
        [paint(each.time[:16].replace("T", " "), dim=True), each.author or "", each.what]
        for each in shown.history
    )


def source(
    heading: Sequence[str], first_line: int, text: str | None, findings: list[Finding]
) -> None:
    output.line(*heading)
    for line in [_NOT_AT_HAND] if text is None else _numbered(text.split("\n"), first_line):
        output.line(line)
    for found in findings:
        finding(found, "  ")


def _numbered(lines: Iterable[str], first: int, gutter: str = "{:>5} ") -> Iterator[Styled]:
    for number, line in enumerate(lines, first):
        yield output.joined(paint(gutter.format(number), dim=True), line)


def kind(name: str) -> Styled:
    return paint(name, fg=_KIND_COLOURS.get(name, "cyan"))


def handed(pieces: Iterable[Handed]) -> None:
    for number, each in enumerate(pieces):
        for line in [""] * bool(number) + handed_lines(each):
            output.line(line)


def handed_lines(piece: Handed, *, highlight: bool = False) -> list[str]:
    """A chunk or a unit: its heading, its text and its findings."""
    done = "reviewed" if piece.kind else "read"
    change = f"diff from what was {done}" if piece.is_diff else f"changed since it was {done}"
    notes = [change if piece.changed and not piece.is_note else "", piece.note or ""]
    heading = output.joined(
        kind(piece.kind or ""),
        paint(place(piece.path, piece.start_line, piece.end_line), bold=True),
        piece.symbol,
        paint(f"({'; '.join(filter(None, notes))})", fg="yellow") if any(notes) else "",
        paint(piece.label or "", fg="cyan"),
    )
    lines = (piece.text or "").removesuffix("\n" * piece.is_diff).split("\n")
    body: Iterable[str]
    if piece.text is None or piece.is_note:
        body = [] if piece.is_note else [_NOT_AT_HAND]
    elif piece.is_diff:
        body = numbered_diff(piece.path, lines) if highlight else map(_diff_line, lines)
    else:
        # No wider than it must be: an agent pays for every column.
        gutter = f"{{:>{len(str(piece.end_line))}}}" + "-" * (piece.kind == "removed")
        shown: Sequence[str] = lines
        if highlight and piece.kind == "removed":
            shown = [paint(each, fg="red") for each in lines]
        elif highlight:
            shown = highlighted(piece.path, lines)
        body = _numbered(shown, piece.start_line, gutter)
    findings = (line for each in piece.findings for line in finding_lines(each, "  "))
    return [heading, *body, *findings]


def _diff_line(line: str) -> str:
    colour = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
    return paint(line, fg=colour) if colour else output.plain(line)


def diff(text: str) -> None:
    for line in text.removesuffix("\n").split("\n"):
        output.line(_diff_line(line))


def bar(sums: Status | ChangeStatus | Partition, width: int) -> Styled:
    """What only agents have read is shaded, and in a colour of its own."""
    full, shaded, empty = "█▒░" if (sys.stdout.encoding or "").lower() == "utf-8" else "#+."
    filled = int(sums.percent * width / 100)
    # Rounded up, so that a solid bar means that no part rests on agents alone.
    agents = min(-(-sums.agent_tokens * width // (sums.tokens or 1)), filled)
    solid = paint(full * (filled - agents), fg="green")
    rest = paint(empty * (width - filled), dim=True)
    return Styled(solid + paint(shaded * agents, fg="blue") + rest)


def shares_by_whom(sums: Status | ChangeStatus | Partition) -> list[str]:
    """That of people, and that of agents alone."""
    return [
        share(100 * part / (sums.tokens or 1)) for part in (sums.human_tokens, sums.agent_tokens)
    ]


def _by_whom(status: Status | ChangeStatus) -> str:
    return (
        "people {}, only agents {}".format(*shares_by_whom(status)) if status.agent_tokens else ""
    )


def _headline(name: str, status: Status | ChangeStatus, done: str, readers: Readers) -> None:
    figure = share(status.percent)
    output.line(paint(name, bold=True), bar(status, 30), figure, done, readers.in_words())


def _open_findings(status: Status | ChangeStatus) -> str:
    found = f"{status.findings:,} open, {status.stale_findings:,} of them stale"
    return found if status.findings else "none open"


def _facts(rows: dict[str, str | int], warnings: dict[str, list[str]]) -> None:
    table = [(key, str(value)) for key, value in rows.items() if value]
    for key, lines in warnings.items():
        table += (("" if n else key, paint(line, fg="red")) for n, line in enumerate(lines))
    output.table((paint(f"  {key}", dim=True), value) for key, value in table)


def change_coverage(name: str, status: ChangeStatus, readers: Readers) -> None:
    _headline(f"{name}, since {status.base}", status, "reviewed", readers)
    left = ", ".join(f"{number:,} {kind}" for kind, number in status.unreviewed_kinds.items())
    units = f"{status.reviewed_units:,} of {status.units:,}, in {count(status.files, 'file')}"
    rows: dict[str, str | int] = {
        "by": _by_whom(status),
        "units": units if status.units else "none: nothing has changed",
        "tokens": status.units and f"{status.reviewed_tokens:,} of {status.tokens:,}",
        "lines": status.lines and f"{status.reviewed_lines:,} of {status.lines:,}",
        "left": left,
        "findings": _open_findings(status),
    }
    _facts(rows, {"in doubt": status.doubts})


def coverage(name: str, status: Status, readers: Readers = ANYONE) -> None:
    _headline(name, status, "read", readers)
    apart = {
        "regressed": status.regressed_findings,
        "withdrawn": status.withdrawn_findings,
        "elsewhere": status.elsewhere_findings,
    }
    others = "".join(f"; {number:,} {word}" for word, number in apart.items() if number)
    reasons = ", ".join(f"{files:,} {why}" for why, files in status.uncounted_reasons.items())
    holes = [f"{file.path} ({file.reason})" for file in status.first_holes[:_HOLES_SHOWN]]
    if status.holes > len(holes):
        holes.append(f"and {status.holes - len(holes):,} more")
    rows: dict[str, str | int] = {
        "by": _by_whom(status),
        "tokens": f"{status.read_tokens:,} of {status.tokens:,}",
        "lines": status.lines and f"{status.read_lines:,} of {status.lines:,}",
        "chunks": f"{status.read_chunks:,} of {status.chunks:,}",
        "changed": status.changed_chunks and f"{count(status.changed_chunks, 'chunk')}, since read",
        "removed": status.removed_chunks
        and f"{count(status.removed_chunks, 'chunk')}, since read; see `auwai diff`",
        "findings": _open_findings(status) + others,
        "imported": status.imported_reads
        and f"{count(status.imported_reads, 'read')}, from chunks.jsonl",
        "not yet safe": status.unsaved_events
        and f"{count(status.unsaved_events, 'event')}, as git's folder could not be written",
        "not counted": status.uncounted_files
        and f"{count(status.uncounted_files, 'file')} ({reasons}); see `auwai files --uncounted`",
    }
    _facts(rows, {"holes": holes, "in doubt": status.doubts})


def fail_unless_passed(ruling: Ruling, advice: str = "") -> None:
    """The findings that stand in its way are listed already."""
    for reason in ruling.reasons:
        if reason.code == "in_doubt":
            raise AuwaiError(reason.message, reason.code)
        if reason.code != "finding":
            output.note(reason.message + (f"; run `{reason.next}`" if reason.next else ""))
    if not ruling.passed:
        if advice:
            output.note(advice)
        sys.exit(1)


def sync_summary(result: SyncResult) -> str:
    def listed(*names: str) -> str:
        counts = {name.replace("_", " "): getattr(result, name) for name in names}
        parts = [f"{number:,} {name}" for name, number in counts.items() if number]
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
    for problem in problems[:-1]:
        output.error(problem)
    if problems:
        raise InputError(problems[-1], "partly_refused")
