import click

from auwai.cli import output, views
from auwai.cli.ledger import base_option, ledger_command
from auwai.cli.output import count
from auwai.store import Ledger


@ledger_command("read", "auwai read src/pool.py src/app.py:10-80")
@click.argument("targets", metavar="TARGET...", nargs=-1)
@click.option("--undo", is_flag=True, help="Cancel every read of these chunks.")
@base_option
@click.option("--layout", is_flag=True, help="Accept what only a formatter changed.")
@click.option("--removed", is_flag=True, help="Accept that code which was read is gone.")
def read(
    ledger: Ledger,
    targets: tuple[str, ...],
    undo: bool,
    base: str | None,
    layout: bool,
    removed: bool,
    as_json: bool,
) -> None:
    """Mark code as read, or a change as reviewed.

    A TARGET is a chunk id, a folder, path, path:LINE, path:A-B or path::Symbol. A range counts
    only the lines in it; parts add up to a whole chunk. With --base it may be a unit's id, or a
    path that is deleted. --layout and --removed need none.
    """
    if not (targets or layout or removed):
        raise click.UsageError("Missing argument 'TARGET...'.")
    with output.progress_bar("Marking") as progress:
        result = ledger.read(
            *targets, undo=undo, base=base, layout=layout, removed=removed, progress=progress
        )
    if as_json:
        output.json(result)
    elif layout or removed:
        what = "new layout" if layout else "removal"
        output.line(f"Accepted the {what} of {count(result.chunks, 'chunk')}.")
    elif base is not None:
        state = "unreviewed" if undo else f"reviewed ({count(result.tokens, 'token')})"
        output.line(f"Marked {count(result.units, 'unit')} as {state}.")
    elif undo:
        output.line(f"Marked {count(result.chunks, 'chunk')} as unread.")
    elif result.partial:
        whole = count(result.chunks - result.partial, "chunk")
        output.line(f"Marked {whole} as read, and part of {result.partial:,} more.")
    else:
        chunks, tokens = count(result.chunks, "chunk"), count(result.tokens, "token")
        output.line(f"Marked {chunks} as read ({tokens}).")


@ledger_command("label", 'auwai label src/pool.py::Pool.acquire "Hands out a connection"')
@click.argument("target")
@click.argument("text")
def label(ledger: Ledger, target: str, text: str, as_json: bool) -> None:
    """Say what a chunk is for. Empty TEXT clears the label."""
    (output.json_lines if as_json else views.chunk_table)([ledger.label(target, text)])
