from typing import TYPE_CHECKING

import click

from auwai.cli import handing, output
from auwai.cli.ledger import (
    base_option,
    from_option,
    ledger_command,
    paths_argument,
    reader_options,
)
from auwai.cli.options import max_bytes_option
from auwai.cli.output import count, paint
from auwai.errors import InputError
from auwai.store import DEFAULT_BUDGET, DEFAULT_LEASE, Ledger, Readers

if TYPE_CHECKING:
    from auwai.planning.leases import Segment

# Agents' shells cut what is longer, Copilot's from 20,480 bytes, and `done` would credit it all.
_PRINTED_BYTES = 20_000


@ledger_command("plan", "auwai plan src --budget 8000")
@paths_argument
@click.option(
    "--budget",
    metavar="TOKENS",
    type=click.IntRange(1),
    default=DEFAULT_BUDGET,
    help=f"The size of a segment; {DEFAULT_BUDGET:,}.",
)
@click.option("--diffs", is_flag=True, help="Hand out small changes to read code as diffs.")
@base_option
@from_option
@reader_options
def plan(
    ledger: Ledger,
    paths: tuple[str, ...],
    budget: int,
    diffs: bool,
    base: str | None,
    entry: tuple[str, ...],
    readers: Readers,
    as_json: bool,
) -> None:
    """Plan a read of all that is unread, or unreviewed."""
    made = ledger.plan(paths, budget=budget, diffs=diffs, base=base, readers=readers, entry=entry)
    noun = "chunk" if base is None else "unit"
    if as_json:
        output.json(made)
    elif not made.segments:
        output.line(f"Plan {made.id}: nothing is left to read.")
    else:
        size = f"{count(made.chunks, noun)}, {count(made.tokens, 'token')}"
        output.line(f"Plan {made.id}: {count(made.segments, 'segment')}, {size}.")
        if made.oversized:
            output.line(f"{count(made.oversized, noun)} over the budget, each in a segment alone.")
        output.note("Next: `auwai next`. Give each reader a --session of its own.")


@ledger_command("next", "auwai next --session reader-1")
@click.option(
    "--lease",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=DEFAULT_LEASE,
    help=f"How long until another reader may have it; {DEFAULT_LEASE:,}.",
)
@max_bytes_option(f"Hand out no more than this; {_PRINTED_BYTES:,}, or a person's --json all.")
@base_option
def next_(
    ledger: Ledger, lease: float, max_bytes: int | None, base: str | None, as_json: bool
) -> None:
    """Lease the next segment of the plan, and print it."""
    if obstacle := handing.obstacle(ledger):
        raise InputError(obstacle, "not_shown")
    segment = ledger.next(
        lease=lease,
        max_bytes=handing.limit(ledger, max_bytes or (None if as_json else _PRINTED_BYTES)),
        measure=lambda segment: _size(segment, as_json),
        base=base,
    )
    if as_json:
        output.json(segment)
    elif segment.segment is not None:
        for line in _lines(segment):
            output.line(line)
        output.note(_advice(segment))
    elif segment.leased:
        output.line(f"No segment is free; other readers hold {segment.leased:,}.")
    else:
        done = "read" if segment.base is None else "reviewed"
        output.line(f"The plan is finished: all of it is {done}.")


def _lines(segment: "Segment") -> list[str]:
    noun = "chunk" if segment.base is None else "unit"
    size = f"{count(len(segment.chunks), noun)}, {count(segment.tokens, 'token')}"
    over = ", over the budget" if segment.oversized else ""
    title = f"Segment {segment.segment} ({segment.kind}, {segment.partition}): {size}{over}"
    return [paint(title, bold=True), *handing.lines(segment.chunks)]


def _advice(segment: "Segment") -> str:
    rest = " The rest of this segment follows, and" if segment.more else ""
    return f"When it is read: `auwai done {segment.segment}`.{rest} {segment.pending:,} more wait."


def _size(segment: "Segment", as_json: bool) -> int:
    return handing.size(
        segment.chunks, segment if as_json else [*_lines(segment), _advice(segment)]
    )


@ledger_command("done", "auwai done 3 --session reader-1")
@click.argument("segment", type=int)
@base_option
def done(ledger: Ledger, segment: int, base: str | None, as_json: bool) -> None:
    """Mark what `next` handed out as read."""
    result = ledger.done(segment, base=base)
    if as_json:
        output.json(result)
    elif result.unfinished:
        output.line("That was one part, and it counts with the last: `auwai next` goes on.")
    elif result.chunks or result.changed:
        units, chunks = count(result.units, "unit"), count(result.chunks, "chunk")
        what = f"{units} as reviewed" if result.units else f"{chunks} as read"
        output.line(f"Marked {what} ({count(result.tokens, 'token')}).")
        if result.changed:
            output.line(f"{result.changed:,} changed meanwhile, and will be handed out again.")
    else:
        output.line(f"Segment {segment} was done already.")


@ledger_command("release", "auwai release 3")
@click.argument("segment", type=int, required=False)
def release(ledger: Ledger, segment: int | None, as_json: bool) -> None:
    """Give a segment back unread; by default, the session's own."""
    released = ledger.release(segment)
    if as_json:
        output.json({"segments": released})
    else:
        output.line(f"Released {count(len(released), 'segment')}.")
