"""`auwai review`: one unit or unread chunk at a time, for a person at a terminal."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import click
import orjson

from auwai.cli import output, views
from auwai.cli.ledger import base_option, ledger_command, reader_options
from auwai.cli.output import count, paint
from auwai.errors import InputError, TargetError
from auwai.repo import repo_at
from auwai.store import Handed, Ledger, Readers

_SKIPPED = "skipped.json"
_KEYS = {
    "y": "accept: mark it as {done}",
    "n": "skip it for now",
    "b": "go back to the one before",
    "u": "undo: mark it as not {done}",
    "w": "see the whole function",
    "f": "record a finding",
    "q": "quit; what was accepted is kept",
}


class _Queue(Protocol):
    """What there is to go through."""

    noun: str
    done: str

    def ids(self) -> list[str]: ...

    def show(self, id: str, *, whole: bool) -> list[Handed]: ...

    def mark(self, id: str, *, undo: bool) -> None: ...


@dataclass
class _Chunks:
    ledger: Ledger
    path: str | None
    readers: Readers
    noun: str = "chunk"
    done: str = "read"

    def ids(self) -> list[str]:
        self.ledger.catch_up(None)
        scopes = repo_at(self.ledger.root).config.counted_scopes
        chunks = self.ledger.chunks(self.path, unread=True, readers=self.readers)
        return [chunk.id for chunk in chunks if chunk.scope in scopes]

    def show(self, id: str, *, whole: bool) -> list[Handed]:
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

    def mark(self, id: str, *, undo: bool) -> None:
        self.ledger.read(id, undo=undo)


@dataclass
class _Units:
    ledger: Ledger
    path: str | None
    readers: Readers
    base: str
    noun: str = "unit"
    done: str = "reviewed"

    def ids(self) -> list[str]:
        units = self.ledger.changes(self.base, self.path, unreviewed=True, readers=self.readers)
        return [unit.id for unit in units]

    def show(self, id: str, *, whole: bool) -> list[Handed]:
        return self.ledger.show_units(self.base, id, whole=whole, readers=self.readers)

    def mark(self, id: str, *, undo: bool) -> None:
        self.ledger.read(id, undo=undo, base=self.base)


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
    queue: _Queue = (
        _Chunks(ledger, path, readers) if base is None else _Units(ledger, path, readers, base)
    )
    sitting = _Sitting(ledger, queue, base)
    try:
        with suppress(EOFError):
            sitting.run()
    finally:
        sitting.save_skipped()
    left = len(queue.ids())
    rest = f"{left:,} left: `auwai review` goes on from here" if left else "nothing is left"
    command = "auwai review" if base is None else f"auwai review --base {base}"
    output.line(
        f"Marked {count(len(sitting.accepted), queue.noun)} as {queue.done};",
        rest.replace("auwai review", command) + ".",
    )


class _Sitting:
    def __init__(self, ledger: Ledger, queue: _Queue, base: str | None) -> None:
        self._ledger, self._queue, self._base = ledger, queue, base
        self._file = repo_at(ledger.root).file(_SKIPPED)
        self._skipped: list[str] = []
        with suppress(OSError, ValueError, TypeError):  # it only decides the order
            self._skipped = list(map(str, orjson.loads(self._file.read_bytes())))
        self.accepted: set[str] = set()
        # What was skipped comes last, so that a sitting starts where the one before stopped.
        rank = {id: n for n, id in enumerate(self._skipped, 1)}
        self._ids = sorted(queue.ids(), key=lambda id: rank.get(id, 0))

    def save_skipped(self) -> None:
        with suppress(OSError):
            self._file.write_bytes(orjson.dumps(self._skipped[-10_000:]))

    def run(self) -> None:
        at = 0
        while at < len(self._ids):
            try:
                move = self._visit(at)
            except TargetError:
                output.line(paint("That code has changed meanwhile; it is listed again.", fg="red"))
                passed = set(self._ids[:at])
                self._ids[at:] = [id for id in self._queue.ids() if id not in passed]
                continue
            if move is None:
                return
            at = max(at + move, 0)

    def _visit(self, at: int) -> int | None:
        """Returns how far to move; None to stop."""
        id, queue = self._ids[at], self._queue
        progress = f"[{at + 1}/{len(self._ids)}]"
        (shown,) = queue.show(id, whole=False)
        output.line()
        pages = _pages(views.handed_lines(shown, highlight=True))
        unseen = _print_next(pages)
        while True:
            state = f"({queue.done}) " if id in self.accepted else ""
            more = "more below: space for it" if unseen else f"Mark as {queue.done}?"
            keys = ",".join(key for key in (*_KEYS, "?") if key != "y" or not unseen)
            key = _ask(f"{progress} {state}{more} [{keys}]")
            if unseen and key in (" ", "y", "\r", "\n"):
                unseen = _print_next(pages)
            elif key == "y" and shown.text is None:
                output.line("Its source is not at hand, so it cannot be accepted here.")
            elif key == "y":
                if id not in self.accepted:
                    queue.mark(id, undo=False)
                self.accepted.add(id)
                return 1
            elif key == "n":
                self._skipped = [*(each for each in self._skipped if each != id), id]
                return 1
            elif key in ("b", "k"):
                return -1
            elif key == "q":
                return None
            elif key == "u" and id in self.accepted:
                queue.mark(id, undo=True)
                self.accepted.discard(id)
            elif key == "u":
                output.line("You have not accepted this one; `b` goes back to one that you have.")
            elif key == "w":
                self._show_whole(id)
            elif key == "f":
                self._record(shown)
            else:
                output.table([k, text.format(done=queue.done)] for k, text in _KEYS.items())

    def _show_whole(self, id: str) -> None:
        shown = self._queue.show(id, whole=True)
        pages = _pages(
            [line for each in shown for line in views.handed_lines(each, highlight=True)]
        )
        while _print_next(pages) and _ask("more below: space for it, any other key to stop") == " ":
            pass

    def _record(self, shown: Handed) -> None:
        if not (text := input("Finding (nothing cancels): ").strip()):
            return
        target = shown.id
        if shown.kind not in ("removed", "file") and shown.start_line < shown.end_line:
            lines = range(shown.start_line, shown.end_line + 1)
            while answer := input(f"Line, {lines[0]} to {lines[-1]} (optional): ").strip():
                if answer.isdecimal() and len(answer) < 16 and int(answer) in lines:
                    target = f"{self._ledger.root / shown.path}:{answer}"
                    break
        severity = input("Severity (optional): ").strip() or None
        try:
            views.finding(self._ledger.record(target, text, severity=severity, base=self._base))
        except (InputError, TargetError) as error:
            output.error(f"{error}. Not recorded: {text}")


class _Page(NamedTuple):
    lines: list[str]
    is_last: bool


def _pages(lines: Sequence[str]) -> Iterator[_Page]:
    """A screenful at a time. A line that is longer than the screen is cut over several."""
    page: list[str] = []
    used = 0
    for whole in lines:
        columns, rows = shutil.get_terminal_size()
        rows, text = max(rows - 2, 1), click.unstyle(whole).expandtabs()
        # Any character beyond ASCII may take two columns.
        size = columns * rows // (1 if text.isascii() else 2) or 1
        parts = [text[n : n + size] for n in range(0, len(text), size)]
        for part in parts if len(parts) > 1 else [whole]:
            shown = click.unstyle(part).expandtabs()
            height = -(-(len(shown) + sum(ord(c) > 0x10FF for c in shown)) // columns) or 1
            if page and used + height > rows:
                yield _Page(page, False)
                page, used = [], 0
            page.append(part)
            used += height
    yield _Page(page, True)


def _print_next(pages: Iterator[_Page]) -> bool:
    """Whether more is to come."""
    page = next(pages)
    for line in page.lines:
        output.line(line)
    return not page.is_last


def _ask(prompt: str) -> str:
    sys.stdout.write(paint(f"{prompt} ", fg="blue", bold=True))
    sys.stdout.flush()
    try:
        # Keys typed ahead are dropped or come as one string, so that none accepts what is unseen.
        key = click.getchar()
        if not key:
            raise EOFError
    finally:
        sys.stdout.write("\n")
    return key.lower()
