"""A bar on standard error, for work that takes long."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from auwai.store import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """It appears with the first report, and only on a terminal."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars:
                bar = click.progressbar(length=total, label=label, file=sys.stderr, show_pos=True)
                bars.append(stack.enter_context(bar))
            if done == total or done - bars[0].pos >= total / 200:
                bars[0].update(done - bars[0].pos)

        yield advance if sys.stderr.isatty() else None
