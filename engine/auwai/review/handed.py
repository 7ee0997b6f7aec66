"""What a reader is handed: a chunk, or a unit of a change."""

from dataclasses import dataclass
from itertools import accumulate

import orjson

from auwai.ledger.queries import Finding


@dataclass(frozen=True)
class Handed:
    id: str
    path: str
    start_line: int  # for a removal, in the old file; 0 for a whole file
    end_line: int
    symbol: str
    tokens: int
    label: str | None
    changed: bool  # since it was read, or reviewed
    text: str | None  # None if the source is not at hand
    is_diff: bool  # `text` is a diff
    findings: list[Finding]
    # Only for a unit:
    kind: str | None = None
    note: str | None = None  # what its text does not say
    is_note: bool = False  # `text` is only that


def count_fitting(handed: list[Handed], max_bytes: int | None) -> int:
    """How many fit as JSON; one at least."""
    if max_bytes is None:
        return len(handed)
    sizes = accumulate(len(orjson.dumps(each)) for each in handed)
    return max(1, sum(size <= max_bytes for size in sizes))
