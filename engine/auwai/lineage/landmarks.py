"""Tying a review to a position in its file, without line numbers, which a rebase shifts."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

from auwai.formats.source import digest
from auwai.ledger.log.event_types import ReviewEntry
from auwai.lineage.file import File
from auwai.lineage.passage import Passage

# Of the lines that the file has only once, the nearest on each side, and one further off in case
# that is edited.
_DISTANCES = (1, 4)


class _Marks(NamedTuple):
    digests: list[str]
    numbers: list[int]
    number_of: dict[str, int]


@lru_cache(maxsize=4)
def _marks(file: File) -> _Marks:
    number_of = {digest(line)[:10]: number for line, number in file.unique_lines.items()}
    return _Marks(list(number_of), list(number_of.values()), number_of)


def placed(found: ReviewEntry, side: Passage) -> ReviewEntry:
    """The step, with the position that its passage has now."""
    if not side.file or not side.chunks:
        return found
    marks = _marks(side.file)
    before = bisect_left(marks.numbers, side.start_line)
    after = bisect_right(marks.numbers, side.end_line) - 1
    return found._replace(
        above=[marks.digests[before - n] for n in _DISTANCES if before >= n],
        below=[marks.digests[after + n] for n in _DISTANCES if after + n < len(marks.digests)],
    )


def still_hold(reviewed: ReviewEntry, side: Passage) -> bool:
    """Whether it has passed none of the lines that were around it, and are still there."""
    if not side.file or not side.chunks:
        return True
    number_of = _marks(side.file).number_of
    first, last = side.start_line, side.end_line
    return all(number_of.get(mark, first) <= last for mark in reviewed.above) and all(
        number_of.get(mark, last) >= first for mark in reviewed.below
    )
