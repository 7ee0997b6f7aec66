from collections.abc import Sequence

import click

from auwai.cli import output
from auwai.cli.ledger import base_option, ledger_command, reader_options
from auwai.cli.output import paint
from auwai.formats.phrases import place
from auwai.store import Call, Ledger, Neighbours, Readers


@ledger_command("callers", "auwai callers src/pool.py::Pool.acquire")
@click.argument("target")
@base_option
@reader_options
def callers(ledger: Ledger, target: str, base: str | None, readers: Readers, as_json: bool) -> None:
    """List what calls a definition, and whether that is read."""
    calls = ledger.callers(target, base=base, readers=readers)
    if as_json:
        output.json_lines(calls)
        return
    _table(calls, [place(call.call_path, call.line) for call in calls])
    if not calls:
        output.note(f"No call to {target} was found. A framework or another program may call it.")


@ledger_command("callees", "auwai callees src/pool.py::Pool.acquire")
@click.argument("target")
@base_option
@reader_options
def callees(ledger: Ledger, target: str, base: str | None, readers: Readers, as_json: bool) -> None:
    """List what a definition calls, and whether that is read."""
    calls = ledger.callees(target, base=base, readers=readers)
    if as_json:
        output.json_lines(calls)
        return
    _table(calls, [place(call.path, call.start_line) for call in calls], at_line=True)
    if not calls:
        output.note(f"No call from {target} to code of this repository was found.")


def print_neighbours(near: Neighbours) -> None:
    rows = [
        [paint(label * (not n), dim=True), _state(call), where, call.symbol or "(top level)"]
        for label, calls in (("called by", near.callers), ("calls", near.callees))
        for n, call in enumerate(calls)
        for where in [place(call.path, call.start_line if label == "calls" else call.line)]
    ]
    if rows:
        output.line()
        output.table(rows)


def _state(call: Call) -> str:
    return paint("read", fg="green") if call.read else paint("unread", dim=True)


def _table(calls: Sequence[Call], places: Sequence[str], *, at_line: bool = False) -> None:
    has_several = len({call.target for call in calls}) > 1
    rows = (
        (
            _state(call),
            where,
            call.symbol or "(top level)",
            f"{'from' if at_line else 'calls'} {call.target or '(top level)'}" * has_several,
            paint(f"line {call.line}" * at_line, dim=True),
            paint("" if call.certain else "possibly", fg="yellow"),
        )
        for call, where in zip(calls, places, strict=True)
    )
    output.table(dict.fromkeys(rows))  # a line may call it twice
