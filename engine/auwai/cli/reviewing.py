"""`auwai review`: one unit or unread chunk at a time, for a person at a terminal."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Protocol

import click
import orjson

from auwai.cli import output, views
from auwai.cli.changes import layout_advice
from auwai.cli.ledger import base_option, ledger_command, reader_options
from auwai.cli.output import count, paint
from auwai.cli.paging import Pager, ask_key
from auwai.errors import InputError, TargetError
from auwai.git import checkout
from auwai.repo import repo_at
from auwai.store import Handed, Ledger, Readers

_SKIPPED = "skipped.json"
_KEYS = {
    "y": "accept: mark it as {done}",
    "n": "skip it for now",
    "b": "go back to the one before",
    "u": "undo: take back your mark",
    "w": "see the whole function, or the diff that a line stands for",
    "f": "record a finding",
    "q": "quit; what was accepted is kept",
}


class _Queue(Protocol):
    """What there is to go through."""

    noun: str
    done: str

    def waiting(self, readers: Readers) -> list[str]: ...

    def show(self, id: str, readers: Readers, *, whole: bool) -> list[Handed]: ...

    def advice(self) -> str: ...


@dataclass
class _Chunks:
    ledger: Ledger
    path: str | None
    noun: str = "chunk"
    done: str = "read"

    def waiting(self, readers: Readers) -> list[str]:
        self.ledger.catch_up(None)
        scopes = repo_at(self.ledger.root).config.counted_scopes
        chunks = self.ledger.chunks(self.path, unread=True, readers=readers)
        return [chunk.id for chunk in chunks if chunk.scope in scopes]

    def show(self, id: str, readers: Readers, *, whole: bool) -> list[Handed]:
        excerpts = self.ledger.show(id)
        chunk = excerpts[0].chunk
        if whole:
            file = str(self.ledger.root / chunk.path)
            excerpts = self.ledger.show(f"{file}::{chunk.symbol}" if chunk.symbol else file)
        return [
            Handed(
                *(c.id, c.path, c.start_line, c.end_line, c.symbol, c.tokens, c.label, c.changed),
                *(each.text, False, each.findings),
            )
            for each in excerpts
            for c in [each.chunk]
        ]

    def advice(self) -> str:
        return ""


@dataclass
class _Units:
    ledger: Ledger
    path: str | None
    base: str
    noun: str = "unit"
    done: str = "reviewed"

    def waiting(self, readers: Readers) -> list[str]:
        units = self.ledger.changes(self.base, self.path, unreviewed=True, readers=readers)
        return [unit.id for unit in units]

    def show(self, id: str, readers: Readers, *, whole: bool) -> list[Handed]:
        return self.ledger.show_units(self.base, id, whole=whole, readers=readers)

    def advice(self) -> str:
        return layout_advice(self.ledger.changes(self.base, self.path), self.base)


@ledger_command("review", "auwai review --base main")
@click.argument("path", required=False)
@base_option
@reader_options
def review(
    ledger: Ledger, path: str | None, base: str | None, readers: Readers, as_json: bool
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
    queue = _Chunks(ledger, path) if base is None else _Units(ledger, path, base)
    _Sitting(ledger, queue, base, readers).run()


class _Sitting:
    def __init__(self, ledger: Ledger, queue: _Queue, base: str | None, readers: Readers) -> None:
        self._ledger, self._queue, self._base, self._readers = ledger, queue, base, readers
        author = checkout.author(ledger.root)
        self._own = Readers(by=[author] if author else [], human=readers.human)
        self._file = repo_at(ledger.root).file(_SKIPPED)
        self._skipped: list[str] = []
        with suppress(OSError, ValueError, TypeError):  # it only decides the order
            self._skipped = list(map(str, orjson.loads(self._file.read_bytes())))
        self._accepted: set[str] = set()
        self._ids = self._waiting()

    def _waiting(self) -> list[str]:
        """What was skipped comes last, so that a sitting starts where the one before stopped."""
        ids = self._queue.waiting(self._readers)
        if self._readers != Readers() and self._own.by:
            not_own = set(self._queue.waiting(self._own))
            ids = [id for id in ids if id in not_own]
        rank = {id: n for n, id in enumerate(self._skipped, 1)}
        return sorted(ids, key=lambda id: rank.get(id, 0))

    def run(self) -> None:
        queue = self._queue
        if not self._ids:
            output.line(f"Nothing is left for you to {'review' if self._base else 'read'}.")
            return
        keys = "y accepts, n skips, q quits, ? lists every key."
        output.line(f"{count(len(self._ids), queue.noun)} to go.", paint(keys, dim=True))
        if advice := queue.advice():
            output.line(advice)
        self._go_through()
        left = len(self._waiting())
        rest = f"{left:,} left: run it again to go on" if left else "nothing is left for you"
        output.line()
        output.line(f"Marked {count(len(self._accepted), queue.noun)} as {queue.done}; {rest}.")

    def _go_through(self) -> None:
        at = 0
        while at < len(self._ids):
            try:
                move = self._visit(at)
            except TargetError:
                output.line(paint("That code has changed meanwhile; it is listed again.", fg="red"))
                passed = set(self._ids[:at])
                self._ids[at:] = [id for id in self._waiting() if id not in passed]
                continue
            if move is None:
                return
            at += move

    def _visit(self, at: int) -> int | None:
        """Returns how far to move; None to stop."""
        id, queue = self._ids[at], self._queue
        progress = f"{at + 1}/{len(self._ids)}"
        shown = queue.show(id, self._readers, whole=False)
        pager = Pager(["", _rule(progress), *_lines(shown)])
        pager.print_next()
        while True:
            question = f"Marked as {queue.done}. Go on?" if id in self._accepted else "Accept?"
            keys = ",".join(key for key in (*_KEYS, "?") if key != "y" or not pager.left)
            key = ask_key(f"({progress}) {pager.more() if pager.left else question} [{keys}]")
            if key in (" ", "\r", "\n") or (key == "y" and pager.left):
                pager.print_next()
            elif key == "y" and any(each.text is None for each in shown):
                output.line("Its source is not at hand, so it cannot be accepted here.")
            elif key == "y":
                self._accept(id)
                return 1
            elif key == "n":
                self._skip(id)
                return 1
            elif key == "b" and at:
                return -1
            elif key == "b":
                output.line("This is the first.")
            elif key == "q":
                return None
            elif key == "u":
                self._undo(id)
            elif key == "w":
                _page(_lines(queue.show(id, self._readers, whole=True)))
                self._return_to(shown)
            elif key == "f":
                self._record(shown[0])
                self._return_to(shown)
            else:
                output.table([k, text.format(done=queue.done)] for k, text in _KEYS.items())

    def _return_to(self, shown: list[Handed]) -> None:
        """Accepting marks what the ledger handed out last, which must be what is on the screen."""
        again = self._queue.show(shown[0].id, self._readers, whole=False)
        before, now = ([replace(each, findings=[]) for each in side] for side in (shown, again))
        if before != now:
            raise TargetError(f"{shown[0].id} has moved since it was shown")

    def _accept(self, id: str) -> None:
        if id not in self._accepted and self._ledger.read(id, base=self._base).changed:
            raise TargetError(f"{id} has moved since it was shown")
        self._accepted.add(id)
        output.line(paint(self._queue.done, fg="green"))

    def _skip(self, id: str) -> None:
        if id in self._accepted:
            return
        self._skipped = [*(each for each in self._skipped[-10_000:] if each != id), id]
        with suppress(OSError):
            self._file.write_bytes(orjson.dumps(self._skipped))
        output.line(paint("skipped", fg="yellow"))

    def _undo(self, id: str) -> None:
        if id not in self._accepted:
            output.line("You have not accepted this one; b goes back to one that you have.")
            return
        self._ledger.read(id, base=self._base, undo=True, readers=self._own)
        self._accepted.discard(id)
        output.line(paint("undone", fg="yellow"))

    def _record(self, shown: Handed) -> None:
        try:
            if not (text := _ask_line("Finding (nothing cancels): ")):
                return
            line, severity = _ask_line_number(shown), _ask_line("Severity (optional): ") or None
        except KeyboardInterrupt:
            output.line(" cancelled")
            return
        try:
            target = shown.id if line is None else self._place_now(shown, line)
            found = self._ledger.record(target, text, severity=severity, base=self._base)
        except (InputError, TargetError) as error:
            output.error(f"{error}. Not recorded: {text}")
        else:
            views.finding(found)

    def _place_now(self, shown: Handed, line: int) -> str:
        """Of a line that was shown: the file may have been edited while the finding was typed."""
        now = self._queue.show(shown.id, self._readers, whole=False)[0]
        target = f"{self._ledger.root / now.path}:{line + now.start_line - shown.start_line}"
        with suppress(TargetError):
            self._ledger.show(target)  # or `record` goes by the numbers of an older `show`
        return target


def _rule(progress: str) -> str:
    line = "─" if (sys.stdout.encoding or "").lower() == "utf-8" else "-"
    return paint(
        f"{line * 2} {progress} ".ljust(shutil.get_terminal_size().columns, line), dim=True
    )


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
