from dataclasses import asdict

import click

from auwai.cli import output, views
from auwai.cli.ledger import (
    base_option,
    from_option,
    ledger_command,
    paths_argument,
    reader_options,
)
from auwai.cli.output import paint
from auwai.errors import TargetError
from auwai.store import Ledger, Readers


@ledger_command("chunks", "auwai chunks src --unread")
@paths_argument
@click.option("--unread", is_flag=True, help="Only those that are not read.")
@from_option
@reader_options
def chunks(
    ledger: Ledger,
    paths: tuple[str, ...],
    unread: bool,
    entry: tuple[str, ...],
    readers: Readers,
    as_json: bool,
) -> None:
    """List chunks, of every scope."""
    listed = ledger.chunks(paths, unread=unread, readers=readers, entry=entry)
    (output.json_lines if as_json else views.chunk_table)(listed)


@ledger_command("search", "auwai search pool acquire")
@click.argument("words", nargs=-1, required=True)
@click.option("--raw", is_flag=True, help="Take the words as an FTS5 query.")
@click.option("--limit", type=click.IntRange(1), default=50, help="At most this many; 50.")
def search(ledger: Ledger, words: tuple[str, ...], raw: bool, limit: int, as_json: bool) -> None:
    """Find chunks by path, symbol, label or findings."""
    hits = ledger.search(" ".join(words), raw=raw, limit=limit + 1)
    (output.json_lines if as_json else views.chunk_table)(hits[:limit])
    if len(hits) > limit:
        output.note(f"These are the best {limit:,}; --limit shows more.")
    elif not hits:
        output.note(
            "No chunk's path, symbol, label or findings have these words. This does not search "
            "the code itself: use grep for that."
        )


@ledger_command("show", "auwai show src/pool.py::Pool.acquire")
@click.argument("targets", metavar="TARGET-or-ID...", nargs=-1, required=True)
@base_option
def show(ledger: Ledger, targets: tuple[str, ...], base: str | None, as_json: bool) -> None:
    """Print source with its findings, or a finding in full. Marks nothing as read."""
    if base is not None:
        (output.json_lines if as_json else views.handed)(ledger.show_units(base, *targets))
        return
    for number, target in enumerate(targets):
        if number and not as_json:
            output.line()
        _show(ledger, target, as_json)


def _show(ledger: Ledger, target: str, as_json: bool) -> None:
    try:
        excerpts = ledger.show(target)
    except TargetError as error:
        _show_finding(ledger, target, error, as_json)
        return
    for number, excerpt in enumerate(excerpts):
        chunk = excerpt.chunk
        if as_json:
            shown = asdict(excerpt)
            output.json(shown.pop("chunk") | shown)
            continue
        if number:
            output.line()
        heading = [
            paint(views.place(chunk.path, chunk.start_line, chunk.end_line), bold=True),
            chunk.symbol,
            views.state(chunk),
            paint(chunk.label or "", fg="cyan"),
        ]
        views.source(heading, excerpt.first_line, excerpt.text, excerpt.findings)
    if not as_json and ledger.has_own_index():
        from auwai.cli.calls import print_neighbours

        print_neighbours(ledger.neighbours(target))


def _show_finding(ledger: Ledger, id: str, as_target: TargetError, as_json: bool) -> None:
    try:
        shown = ledger.show_finding(id)
    except TargetError as error:
        raise (error if error.code == "ambiguous" else as_target) from None
    if as_json:
        fields = asdict(shown)
        output.json(fields.pop("finding") | fields)
    else:
        views.detail(shown)
