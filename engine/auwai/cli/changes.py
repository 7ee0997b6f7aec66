from collections.abc import Sequence
from itertools import groupby

import click

from auwai.cli import output, views
from auwai.cli.ledger import BASE_HELP, ledger_command, paths_argument, reader_options
from auwai.cli.output import count, paint
from auwai.formats.phrases import counted_callers
from auwai.store import Ledger, Readers, Unit


@ledger_command("changes", "auwai changes --base main --unreviewed")
@paths_argument
@click.option("--base", metavar="REV", required=True, help=BASE_HELP)
@click.option("--unreviewed", is_flag=True, help="Only what is still to be reviewed.")
@click.option("--patch", is_flag=True, help="With the diff of each.")
@reader_options
def changes(
    ledger: Ledger,
    paths: tuple[str, ...],
    base: str,
    unreviewed: bool,
    patch: bool,
    readers: Readers,
    as_json: bool,
) -> None:
    """List the units of a change, and which are reviewed."""
    units = ledger.changes(base, paths, unreviewed=unreviewed, patch=patch, readers=readers)
    if as_json:
        output.json_lines(units)
    elif not units:
        output.note("Nothing is left to review." if unreviewed else "Nothing has changed.")
    elif patch:
        _print_patch(units)
    else:
        output.table(map(_row, units), right={3})
        for unit in filter(lambda unit: unit.outside_callers, units):
            output.line()
            _print_callers(unit)
        if advice := layout_advice(units, base):
            output.note(advice)


def layout_advice(units: Sequence[Unit], base: str) -> str:
    layouts = sum(unit.kind == "layout" and not unit.reviewed for unit in units)
    if not layouts:
        return ""
    command = f"`auwai read --layout --base {base}`"
    return f"{count(layouts, 'unit')} changed only in layout: {command} accepts that."


def _state(unit: Unit) -> str:
    return paint("reviewed", fg="green") if unit.reviewed else paint("unreviewed", fg="yellow")


def _place(unit: Unit) -> str:
    if unit.kind == "removed":
        return views.place(unit.old_path, unit.old_start_line, unit.old_end_line)
    return views.place(unit.path, unit.start_line, unit.end_line)


def _row(unit: Unit) -> list[str]:
    callers = counted_callers(unit.callers or 0, unit.possible_callers or 0)
    notes = "; ".join(filter(None, [unit.note, callers]))
    about = " ".join(filter(None, [unit.symbol, notes and f"({notes})"]))
    size = f"{unit.tokens:,}"
    return [
        paint(unit.id, dim=True),
        _state(unit),
        views.kind(unit.kind),
        size,
        _place(unit),
        about,
    ]


def _print_patch(units: Sequence[Unit]) -> None:
    for number, (_, in_file) in enumerate(groupby(units, lambda unit: unit.path)):
        if number:
            output.line()
        for unit in in_file:
            id, state, kind, _, place, about = _row(unit)
            output.line(id, state, kind, paint(place, bold=True), about)
            if unit.text:
                views.diff(unit.text)
            if unit.outside_callers:
                _print_callers(unit)


def _print_callers(unit: Unit) -> None:
    is_gone = unit.kind == "removed" or unit.symbol != unit.old_symbol
    what = "is gone" if is_gone else "has a new signature"
    output.line(f"{unit.old_symbol} {what}, and is called outside the change by:")
    output.table(
        [
            f"  {views.place(c.path, c.line)}",
            c.symbol,
            paint("possibly" * (not c.certain), fg="yellow"),
        ]
        for c in unit.outside_callers or ()
    )
