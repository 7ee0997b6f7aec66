import click

from auwai.cli import handing, output, views
from auwai.cli.ledger import base_option, ledger_command
from auwai.cli.options import max_bytes_option
from auwai.cli.output import count
from auwai.store import Ledger, ReadResult

_SPARE_BYTES = 200  # for a warning, and what the agent puts around an output


@ledger_command("read", "auwai read src/pool.py src/app.py:10-80")
@click.argument("targets", metavar="TARGET...", nargs=-1)
@click.option("--undo", is_flag=True, help="Cancel every read of these chunks.")
@base_option
@click.option("--layout", is_flag=True, help="Accept what only a formatter changed.")
@click.option("--removed", is_flag=True, help="Accept that code which was read is gone.")
@max_bytes_option("Hand an agent no more than this.")
def read(
    ledger: Ledger,
    targets: tuple[str, ...],
    undo: bool,
    base: str | None,
    layout: bool,
    removed: bool,
    max_bytes: int | None,
    as_json: bool,
) -> None:
    """Mark code as read, or a change as reviewed.

    A TARGET is a chunk id, a folder, path, path:LINE, path:A-B or path::Symbol. A range counts
    only the lines in it; parts add up to a whole chunk. With --base it may be a unit's id, or a
    path that is deleted. --layout and --removed need none.

    An agent marks only what it was handed: this prints what it has not seen, as much as fits.
    """
    if not (targets or layout or removed):
        raise click.UsageError("Missing argument 'TARGET...'.")

    def lines(result: ReadResult) -> list[str]:
        if layout or removed:
            what = "new layout" if layout else "removal"
            return [f"Accepted the {what} of {count(result.chunks, 'chunk')}."]
        said = " ".join(filter(None, [_marked(result, undo, base), result.hint]))
        return [said, *handing.lines(result.handed)]

    def measure(result: ReadResult) -> int:
        return handing.size(result.handed, result if as_json else lines(result)) + _SPARE_BYTES

    obstacle = handing.obstacle(ledger)
    with output.progress_bar("Marking") as progress:
        result = ledger.read(
            *targets,
            undo=undo,
            base=base,
            layout=layout,
            removed=removed,
            progress=progress,
            max_bytes=handing.limit(ledger, max_bytes),
            measure=measure,
            hand_out=not obstacle,
        )
    if obstacle and result.left:
        output.warning(f"no code was handed out: {obstacle}")
    if as_json:
        output.json(result)
    for line in () if as_json else lines(result):
        output.line(line)


def _marked(result: ReadResult, undo: bool, base: str | None) -> str:
    if base is not None:
        state = "unreviewed" if undo else f"reviewed ({count(result.tokens, 'token')})"
        return f"Marked {count(result.units, 'unit')} as {state}."
    if undo:
        return f"Marked {count(result.chunks, 'chunk')} as unread."
    if result.partial:
        whole = count(result.chunks - result.partial, "chunk")
        return f"Marked {whole} as read, and part of {result.partial:,} more."
    return f"Marked {count(result.chunks, 'chunk')} as read ({count(result.tokens, 'token')})."


@ledger_command("label", 'auwai label src/pool.py::Pool.acquire "Hands out a connection"')
@click.argument("target")
@click.argument("text")
def label(ledger: Ledger, target: str, text: str, as_json: bool) -> None:
    """Say what a chunk is for. Empty TEXT clears the label."""
    (output.json_lines if as_json else views.chunk_table)([ledger.label(target, text)])
