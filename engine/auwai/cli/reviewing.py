"""`auwai review`: one unit or unread chunk at a time, for a person at a terminal."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from importlib import import_module

from auwai.cli import asides, output, views
from auwai.cli.changes import layout_advice
from auwai.cli.ledger import (
    base_option,
    from_option,
    ledger_command,
    paths_argument,
    reader_options,
)
from auwai.cli.output import count, paint
from auwai.cli.paging import Pager, ask_key, page
from auwai.errors import InputError, TargetError
from auwai.review.neighbours import is_slight
from auwai.store import Handed, Ledger, Readers, Sitting

_KEYS = {
    "y": "accept: mark it as {done}",
    "n": "skip it for now",
    "a": "see all that is left of this file, to accept it at once",
    "l": "list the files that are left, and go to one",
    "b": "go back to the one before",
    "u": "undo: take back your mark",
    "w": "see the whole function, or the diff that a line stands for",
    "c": "list its callers",
    "e": "open it in your editor",
    "f": "record a finding",
    "r": "reply to a finding",
    "q": "quit; what was accepted is kept",
}


class _Move(Enum):
    ON = auto()
    BACK = auto()
    AGAIN = auto()  # at the same position, where something else may stand now
    WHOLE_FILE = auto()
    STOP = auto()


@ledger_command("review", "auwai review --base main")
@paths_argument
@base_option
@from_option
@reader_options
def review(
    ledger: Ledger,
    paths: tuple[str, ...],
    base: str | None,
    entry: tuple[str, ...],
    readers: Readers,
    as_json: bool,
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
    sitting = ledger.sitting(paths, base=base, readers=readers, entry=entry, by_calls=True)
    if not sitting.queue:
        output.line(f"Nothing is left for you to {'review' if base else 'read'}.")
        return
    keys = "y accepts, n skips, q quits, ? lists every key."
    output.line(f"{count(len(sitting.queue), sitting.noun)} to go.", paint(keys, dim=True))
    if advice := base and layout_advice(ledger.changes(base, paths, callers=False), base):
        output.line(advice)
    _go_through(ledger, sitting)
    left = len(sitting.left())
    rest = f"{left:,} left: run it again to go on" if left else "nothing is left for you"
    output.line()
    output.line(f"Marked {count(len(sitting.accepted), sitting.noun)} as {sitting.done}; {rest}.")


def _go_through(ledger: Ledger, sitting: Sitting) -> None:
    at, move, passed = 0, _Move.ON, list[int]()
    while at < len(sitting.queue) and move is not _Move.STOP:
        try:
            if move is _Move.WHOLE_FILE:
                ids = sitting.bring_forward(sitting.path_of[sitting.queue[at]], at)
            else:
                ids = sitting.step(at)
            move = _visit(ledger, sitting, at, ids)
        except TargetError:
            output.line(paint("That code has changed meanwhile; it is listed again.", fg="red"))
            sitting.relist(at)
            move = _Move.AGAIN
        if move is _Move.ON:
            passed.append(at)
            at += len(ids)
        elif move is _Move.BACK:
            at = passed.pop()
        if at == len(sitting.queue):
            sitting.relist(at)  # a review may show that another step was dropped


def _visit(ledger: Ledger, sitting: Sitting, at: int, ids: list[str]) -> _Move:
    place = f"{at + 1}" + f"-{at + len(ids)}" * (len(ids) > 1)
    progress, shown = f"{place}/{len(sitting.queue)}", sitting.show_all(ids)
    main = next((each for each in shown if not is_slight(each)), shown[0])
    pager = Pager(["", _rule(progress), *_lines(shown)])
    pager.print_next()
    while True:
        is_accepted = sitting.accepted.issuperset(ids)
        question = f"Marked as {sitting.done}. Go on?" if is_accepted else "Accept?"
        keys = ",".join(key for key in (*_KEYS, "?") if key != "y" or not pager.left)
        key = ask_key(f"({progress}) {pager.more() if pager.left else question} [{keys}]")
        if key in (" ", "\r", "\n") or (key == "y" and pager.left):
            pager.print_next()
        elif key == "y" and any(each.text is None for each in shown):
            output.line("Its source is not at hand, so it cannot be accepted here.")
        elif key == "y":
            sitting.accept(*ids)
            output.line(paint(sitting.done, fg="green"))
            return _Move.ON
        elif key == "n":
            if not is_accepted:
                sitting.skip(*ids)
                output.line(paint("skipped", fg="yellow"))
            return _Move.ON
        elif key == "a":
            return _Move.WHOLE_FILE
        elif key == "l":
            if asides.choose_file(sitting, at):
                return _Move.AGAIN
        elif key == "b" and at:
            return _Move.BACK
        elif key == "b":
            output.line("This is the first.")
        elif key == "q":
            return _Move.STOP
        elif key == "u" and is_accepted:
            sitting.undo(*ids)
            output.line(paint("undone", fg="yellow"))
        elif key == "u":
            output.line("You have not accepted this one; b goes back to one that you have.")
        elif key == "w":
            page(_lines(sitting.show_whole(main.id)))
        elif key == "c":
            asides.list_callers(sitting, main)
        elif key == "e":
            asides.open_editor(ledger.root, main)
        elif key == "f":
            asides.record(sitting, shown, main)
        elif key == "r":
            asides.reply(ledger, shown)
        else:
            output.table([k, text.format(done=sitting.done)] for k, text in _KEYS.items())


def _rule(progress: str) -> str:
    line = "─" if (sys.stdout.encoding or "").lower() == "utf-8" else "-"
    columns = shutil.get_terminal_size().columns
    return paint(f"{line * 2} {progress} ".ljust(columns, line), dim=True)


def _lines(shown: Sequence[Handed]) -> list[str]:
    return [line for each in shown for line in views.handed_lines(each, highlight=True)]
