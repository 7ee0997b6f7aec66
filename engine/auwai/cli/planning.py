from typing import TYPE_CHECKING

import click

from auwai.cli import output, views
from auwai.cli.ledger import base_option, ledger_command, reader_options
from auwai.cli.output import count, paint
from auwai.store import DEFAULT_BUDGET, DEFAULT_LEASE, Ledger, Readers

if TYPE_CHECKING:
    from auwai.planning.leases import Segment


@ledger_command("plan", "auwai plan src --budget 8000")
@click.argument("path", required=False)
@click.option(
    "--budget",
    metavar="TOKENS",
    type=click.IntRange(1),
    default=DEFAULT_BUDGET,
    help=f"The size of a segment; {DEFAULT_BUDGET:,}.",
)
@click.option("--diffs", is_flag=True, help="Hand out small changes to read code as diffs.")
@base_option
@reader_options
def plan(
    ledger: Ledger,
    path: str | None,
    budget: int,
    diffs: bool,
    base: str | None,
    readers: Readers,
    as_json: bool,
) -> None:
    """Plan a read of all that is unread, or unreviewed."""
    made = ledger.plan(path, budget=budget, diffs=diffs, base=base, readers=readers)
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
@base_option
def next_(ledger: Ledger, lease: float, base: str | None, as_json: bool) -> None:
    """Lease the next segment of the plan, and print it."""
    segment = ledger.next(lease=lease, base=base)
    if as_json:
        output.json(segment)
    elif segment.segment is not None:
        _print_segment(segment)
    elif segment.leased:
        output.line(f"No segment is free; other readers hold {segment.leased:,}.")
    else:
        done = "read" if segment.base is None else "reviewed"
        output.line(f"The plan is finished: all of it is {done}.")


def _print_segment(segment: "Segment") -> None:
    noun = "chunk" if segment.base is None else "unit"
    size = f"{count(len(segment.chunks), noun)}, {count(segment.tokens, 'token')}"
    over = ", over the budget" if segment.oversized else ""
    title = f"Segment {segment.segment} ({segment.kind}, {segment.partition}): {size}{over}"
    output.line(paint(title, bold=True))
    output.line()
    views.handed(segment.chunks)
    output.note(f"When it is read: `auwai done {segment.segment}`. {segment.pending:,} more wait.")


@ledger_command("done", "auwai done 3 --session reader-1")
@click.argument("segment", type=int)
@base_option
def done(ledger: Ledger, segment: int, base: str | None, as_json: bool) -> None:
    """Mark what `next` handed out as read."""
    result = ledger.done(segment, base=base)
    if as_json:
        output.json(result)
    elif result.chunks or result.changed:
        what = (
            f"{count(result.units, 'unit')} as reviewed"
            if result.units
            else f"{count(result.chunks, 'chunk')} as read"
        )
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
