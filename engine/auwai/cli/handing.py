"""Printing code that is handed out, so that all of it gets through an agent's shell."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import orjson

from auwai.cli import diverted, output, views
from auwai.store import Ledger

if TYPE_CHECKING:
    from auwai.store import Handed

_WARNING_BYTES = 130  # of one that a file is not UTF-8, without its path


def limit(ledger: Ledger, asked: int | None) -> int | None:
    return min(filter(None, (asked, ledger.max_bytes)), default=None)


def obstacle(ledger: Ledger) -> str | None:
    """Why no code that is printed now would count as shown."""
    where = diverted.to() if ledger.max_bytes else None
    return where and f"the output goes to {where}, so you may not see it all; run this without that"


def lines(pieces: Sequence["Handed"]) -> Iterator[str]:
    return (line for each in pieces for line in ["", *views.handed_lines(each)])


def size(pieces: Sequence["Handed"], printed: Sequence[str] | object) -> int:
    """Of a list of lines, or else of an object as JSON. With the warnings about these pieces,
    which a shell shows in the same space."""
    from auwai.viewing.handed import NOT_UTF8

    garbled = {each.path for each in pieces if NOT_UTF8 in (each.note or "")}
    warnings = _WARNING_BYTES * len(garbled) + output.size(garbled)
    if isinstance(printed, list):
        return warnings + output.size(printed)
    return warnings + len(orjson.dumps(printed)) + 1
