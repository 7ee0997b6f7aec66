"""Printing. Whatever came from a user or a file passes through `plain` on its way out."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any, TextIO

import click
import orjson

from auwai.formats.phrases import count as count
from auwai.formats.phrases import spelt_out
from auwai.trace import Progress


class Printed:
    """So far, in lines and warnings. An agent's shell cuts what is too long."""

    bytes = 0


class Styled(str):
    """Text that is already safe to print, and may hold our own colour codes."""


def plain(text: str) -> str:
    """`text` as one harmless line."""
    return text if isinstance(text, Styled) else spelt_out(text)


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, **style: Any) -> Styled:
    """`text` in a `click.style`, if standard output is a terminal."""
    safe = plain(text)
    return Styled(click.style(safe, **style) if safe and has_colour(sys.stdout) else safe)


def joined(*parts: str) -> Styled:
    return Styled(" ".join(plain(part) for part in parts if part))


def line(*parts: str) -> None:
    sys.stdout.write((text := joined(*parts)) + "\n")
    Printed.bytes += size([text])


def size(lines: Iterable[str]) -> int:
    """In bytes, as they are printed."""
    return sum(len(plain(each).encode(errors="replace")) + len(os.linesep) for each in lines)


def text_lines(body: str, indent: str = "") -> list[str]:
    """Of text that has lines of its own."""
    lines = body.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return [plain(indent + each) for each in lines]


def text(body: str, indent: str = "") -> None:
    for each in text_lines(body, indent):
        line(each)


def table(rows: Iterable[Sequence[str]], right: Collection[int] = ()) -> None:
    """Align columns, a page of rows at a time so that long listings stream."""
    remaining = iter(rows)
    while page := [[plain(cell) for cell in row] for row in islice(remaining, 2000)]:
        widths = [max(map(_width, column)) for column in zip(*page, strict=True)]
        for row in page:
            cells = []
            for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
                pad = " " * (width - _width(cell))
                if width:
                    cells.append(pad + cell if column in right else cell + pad)
            sys.stdout.write("  ".join(cells).rstrip() + "\n")


def _width(cell: str) -> int:
    return len(click.unstyle(cell) if "\x1b" in cell else cell)


def json(value: object) -> None:
    """Print one line of JSON; dataclasses become objects."""
    sys.stdout.buffer.write(encoded := orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))
    Printed.bytes += len(encoded)


def json_lines(values: Iterable[object]) -> None:
    for value in values:
        json(value)


def flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        discard()  # or Python tries again as it exits, and complains
        raise


def discard() -> None:
    """Send all further output nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def note(message: str) -> None:
    """A hint or a progress message, on standard error."""
    with suppress(BrokenPipeError):  # the note may be about a failure
        sys.stdout.flush()
    print(plain(message), file=sys.stderr)


def show_traces() -> None:
    """Print the `auwai` logger's debug messages, with the time since the start."""
    import logging

    class Traces(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(f"[{record.relativeCreated / 1000:7.3f}] {record.getMessage()}")

    logger = logging.getLogger("auwai")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(Traces())
    logger.propagate = False


def warning(message: str) -> None:
    _complain("warning", "yellow", message)


def error(message: str) -> None:
    _complain("error", "red", message)


def refusal(message: str, code: str, *, as_json: bool) -> None:
    """For programs: the last line of standard error."""
    if as_json:
        said = plain(message).encode(errors="replace").decode()
        print(orjson.dumps({"error": said, "code": code}).decode(), file=sys.stderr)


def _complain(label: str, colour: str, message: str) -> None:
    if has_colour(sys.stderr):
        label = click.style(label, fg=colour, bold=True)
    print(text := f"{label}: {plain(message)}", file=sys.stderr)
    Printed.bytes += size([text])


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """On standard error. It appears with the first report, and only on a terminal."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars:
                bar = click.progressbar(length=total, label=label, file=sys.stderr, show_pos=True)
                bars.append(stack.enter_context(bar))
            if done == total or done - bars[0].pos >= total / 200:
                bars[0].update(done - bars[0].pos)

        yield advance if sys.stderr.isatty() else None
