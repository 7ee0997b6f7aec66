"""`auwai review`: one unit or unread chunk at a time, for a person at a terminal."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from auwai.cli import output, views
from auwai.cli.changes import layout_advice
from auwai.cli.ledger import base_option, ledger_command, paths_argument, reader_options
from auwai.cli.output import count, paint
from auwai.cli.paging import Pager, ask_key
from auwai.errors import InputError, TargetError
from auwai.store import Handed, Ledger, Readers, Sitting

_KEYS = {
    "y": "accept: mark it as {done}",
    "n": "skip it for now",
    "b": "go back to the one before",
    "u": "undo: take back your mark",
    "w": "see the whole function, or the diff that a line stands for",
    "f": "record a finding",
    "q": "quit; what was accepted is kept",
}


@ledger_command("review", "auwai review --base main")
@paths_argument
@base_option
@reader_options
def review(
    ledger: Ledger, paths: tuple[str, ...], base: str | None, readers: Readers, as_json: bool
) -> None:
    """Go through what is unread or unreviewed, a key at a time."""
    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        plan = "auwai plan" if base is None else f"auwai plan --base {base}"
        raise InputError(
            f"review needs a person at a terminal, and prints no JSON; in a script or an agent, "
            f"use `{plan}`, then `auwai next` and `auwai done`"
        )
    with suppress(ImportError):
        import_module("readline")  # lets `input` take the arrow keys
    sitting = ledger.sitting(paths, base=base, readers=readers)
    if not sitting.queue:
        output.line(f"Nothing is left for you to {'review' if base else 'read'}.")
        return
    keys = "y accepts, n skips, q quits, ? lists every key."
    output.line(f"{count(len(sitting.queue), sitting.noun)} to go.", paint(keys, dim=True))
    if advice := base and layout_advice(ledger.changes(base, paths), base):
        output.line(advice)
    _go_through(sitting)
    left = len(sitting.left())
    rest = f"{left:,} left: run it again to go on" if left else "nothing is left for you"
    output.line()
    output.line(f"Marked {count(len(sitting.accepted), sitting.noun)} as {sitting.done}; {rest}.")


def _go_through(sitting: Sitting) -> None:
    at = 0
    while at < len(sitting.queue):
        try:
            move = _visit(sitting, at)
        except TargetError:
            output.line(paint("That code has changed meanwhile; it is listed again.", fg="red"))
            sitting.relist(at)
            continue
        if move is None:
            return
        at += move
        if at == len(sitting.queue):
            sitting.relist(at)  # a review may show that another step was dropped


def _visit(sitting: Sitting, at: int) -> int | None:
    """Returns how far to move; None to stop."""
    id, progress = sitting.queue[at], f"{at + 1}/{len(sitting.queue)}"
    shown = sitting.show(id)
    pager = Pager(["", _rule(progress), *_lines([shown])])
    pager.print_next()
    while True:
        is_accepted = id in sitting.accepted
        question = f"Marked as {sitting.done}. Go on?" if is_accepted else "Accept?"
        keys = ",".join(key for key in (*_KEYS, "?") if key != "y" or not pager.left)
        key = ask_key(f"({progress}) {pager.more() if pager.left else question} [{keys}]")
        if key in (" ", "\r", "\n") or (key == "y" and pager.left):
            pager.print_next()
        elif key == "y" and shown.text is None:
            output.line("Its source is not at hand, so it cannot be accepted here.")
        elif key == "y":
            sitting.accept(id)
            output.line(paint(sitting.done, fg="green"))
            return 1
        elif key == "n":
            if not is_accepted:
                sitting.skip(id)
                output.line(paint("skipped", fg="yellow"))
            return 1
        elif key == "b" and at:
            return -1
        elif key == "b":
            output.line("This is the first.")
        elif key == "q":
            return None
        elif key == "u" and is_accepted:
            sitting.undo(id)
            output.line(paint("undone", fg="yellow"))
        elif key == "u":
            output.line("You have not accepted this one; b goes back to one that you have.")
        elif key == "w":
            _page(_lines(sitting.show_whole(id)))
        elif key == "f":
            _record(sitting, shown)
        else:
            output.table([k, text.format(done=sitting.done)] for k, text in _KEYS.items())


def _record(sitting: Sitting, shown: Handed) -> None:
    try:
        if not (text := _ask_line("Finding (nothing cancels): ")):
            return
        line, severity = _ask_line_number(shown), _ask_line("Severity (optional): ") or None
    except KeyboardInterrupt:
        output.line(" cancelled")
        return
    try:
        views.finding(sitting.record(shown.id, text, line=line, severity=severity))
    except (InputError, TargetError) as error:
        output.error(f"{error}. Not recorded: {text}")


def _rule(progress: str) -> str:
    line = "─" if (sys.stdout.encoding or "").lower() == "utf-8" else "-"
    columns = shutil.get_terminal_size().columns
    return paint(f"{line * 2} {progress} ".ljust(columns, line), dim=True)


def _lines(shown: Sequence[Handed]) -> list[str]:
    return [line for each in shown for line in views.handed_lines(each, highlight=True)]


def _page(lines: list[str]) -> None:
    pager = Pager(["", *lines])
    pager.print_next()
    while pager.left and ask_key(f"{pager.more()} [any other key stops]") == " ":
        pager.print_next()


def _ask_line(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        output.line()
        return ""


def _ask_line_number(shown: Handed) -> int | None:
    if shown.kind in ("removed", "file") or shown.start_line >= shown.end_line:
        return None
    lines = range(shown.start_line, shown.end_line + 1)
    while answer := _ask_line(f"Line, {lines[0]} to {lines[-1]} (optional): "):
        if answer.isdecimal() and len(answer) < 16 and int(answer) in lines:
            return int(answer)
    return None
