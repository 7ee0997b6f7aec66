"""Printing a screenful at a time, and asking for one key."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

import click

from auwai.cli import output
from auwai.cli.output import paint


class Pager:
    def __init__(self, lines: Sequence[str]) -> None:
        self._printing = _print_pages(lines)
        self.left = len(lines)  # lines that are still to come, in whole or in part

    def print_next(self) -> None:
        self.left = next(self._printing, 0)

    def more(self) -> str:
        return f"{output.count(self.left, 'more line')}: press space"


def page(lines: Sequence[str]) -> None:
    pager = Pager(["", *lines])
    pager.print_next()
    while pager.left and ask_key(f"{pager.more()} [any other key stops]") == " ":
        pager.print_next()


def _print_pages(lines: Sequence[str]) -> Iterator[int]:
    """Pauses at each full screen, with the number of lines left. A line that is longer than the
    screen is cut over several."""
    used = 0
    for number, whole in enumerate(lines):
        columns, rows = shutil.get_terminal_size()
        rows, text = max(rows - 2, 1), click.unstyle(whole).expandtabs()
        size = columns * rows // (1 if text.isascii() else 2) or 1
        parts = [text[n : n + size] for n in range(0, len(text), size)]
        for part in parts if len(parts) > 1 else [whole]:
            height = -(-_width(click.unstyle(part).expandtabs()) // columns) or 1
            if used and used + height > rows:
                yield len(lines) - number
                used = 0
            output.line(part)
            used += height


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def ask_key(prompt: str) -> str:
    """Ctrl-C and Ctrl-D are "q". The prompt is wiped, so that it does not break up the code."""
    sys.stdout.write(paint(f"{prompt} ", fg="blue", bold=True))
    sys.stdout.flush()
    try:
        # Keys typed ahead are dropped or come as one string, so that none accepts what is unseen.
        return click.getchar().lower() or "q"
    except (EOFError, KeyboardInterrupt):
        return "q"
    finally:
        fits = len(prompt) + 1 < shutil.get_terminal_size().columns
        sys.stdout.write(f"\r{' ' * (len(prompt) + 1)}\r" if fits else "\n")
