"""Declaring a command that works on the ledger."""

from collections.abc import Callable
from functools import wraps
from math import inf
from pathlib import Path
from typing import Any

import click

from auwai.cli import diverted, output
from auwai.cli.options import Command, command, session_option
from auwai.git import checkout
from auwai.store import Ledger, Readers

BASE_HELP = "Take the change since HEAD left this branch or commit."
paths_argument = click.argument("paths", metavar="[PATH]...", nargs=-1)
base_option = click.option("--base", metavar="REV", help=BASE_HELP)
from_option = click.option(
    "--from", "entry", metavar="TARGET", multiple=True, help="Only what this reaches by calls."
)


def _turn(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    return (
        int(value) if value and value.isascii() and value.isdecimal() and len(value) < 16 else value
    )


def actor_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add `session` and `turn`: any command may sync, and so write an event."""
    session = session_option("Who acts; or set AUWAI_SESSION.")
    turn = click.option("--turn", metavar="N", callback=_turn, help="The session's turn.")
    return session(turn(function))


def reader_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add `readers`: whose reads and reviews count."""

    @wraps(function)
    def chosen(
        *given: Any, by: list[str], not_by: list[str], human: bool, readers: int, **others: Any
    ) -> None:
        function(*given, readers=Readers(by, not_by, human, readers), **others)

    by = click.option(
        "--by", metavar="NAME", multiple=True, help="Count only this author or session."
    )
    not_by = click.option("--not-by", metavar="NAME", multiple=True, help="Count only others.")
    human = click.option("--human", is_flag=True, help="Do not count agents.")
    positive = click.IntRange(1)
    least = click.option(
        "--readers", metavar="N", type=positive, default=1, help="Ask for this many authors."
    )
    return by(not_by(human(least(chosen))))


def open_ledger(
    session: str | None, turn: int | str | None, *, create: bool = False, folder: str = "."
) -> Ledger:
    return Ledger(
        folder, session=session, turn=turn, create=create, warn=output.warning, processes=True
    )


def ledger_command(
    name: str, example: str, *, create: bool = False
) -> Callable[[Callable[..., None]], Command]:
    """As `command`. The function's first argument is the open ledger."""

    def declare(function: Callable[..., None]) -> Command:
        @wraps(function)
        def opened(session: str | None, turn: int | str | None, **arguments: Any) -> None:
            # A change needs no earlier set-up, so that a fresh clone can be gated.
            for_change = arguments.get("base") is not None and checkout.around(Path.cwd())
            with open_ledger(session, turn, create=create or bool(for_change)) as ledger:
                output.Printed.bytes = 0
                # Asked first: `head` is gone by the time that it has had its lines.
                is_diverted = bool(ledger.max_bytes and diverted.to())
                try:
                    function(ledger, **arguments)
                except BrokenPipeError:
                    if arguments.get("fail_under") is None and not arguments.get("check"):
                        raise
                    output.discard()
                    function(ledger, **arguments)  # a gate owes its verdict, even to `| head`
                finally:
                    if is_diverted or output.Printed.bytes > (ledger.max_bytes or inf):
                        ledger.forget_shown()
                output.flush()  # if that fails, the ledger can still say what it has kept

        declared = command(name, example)(actor_options(opened))
        declared.params.sort(key=lambda parameter: parameter.name in ("session", "turn"))
        return declared

    return declare
