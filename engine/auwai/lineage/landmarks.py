"""Tying a review to a position in its file, without line numbers, which a rebase shifts."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

from auwai.formats.source import digest
from auwai.ledger.log.event_types import ReviewEntry
from auwai.lineage import diffs
from auwai.lineage.differences import Difference
from auwai.lineage.diffs import Hunk, Text
from auwai.lineage.files import File

# Of the lines that the file has only once, the nearest on each side, and one further off in case
# that is edited.
_DISTANCES = (1, 4)
_PROSE = ("text", "section")


class _Marks(NamedTuple):
    digests: list[str]
    numbers: list[int]
    number_of: dict[str, int]


@lru_cache(maxsize=4)
def _marks(file: File) -> _Marks:
    number_of = {digest(line)[:10]: number for line, number in file.unique_lines.items()}
    return _Marks(list(number_of), list(number_of.values()), number_of)


def placed(found: ReviewEntry, difference: Difference) -> ReviewEntry:
    """A step to the difference's new text, in the position that it has now."""
    side = difference.side
    if not side.file or not side.chunks:
        return found
    marks = _marks(side.file)
    before = bisect_left(marks.numbers, side.chunks[0].start_line)
    after = bisect_right(marks.numbers, side.chunks[-1].end_line) - 1
    return found._replace(
        above=[marks.digests[before - n] for n in _DISTANCES if before >= n],
        below=[marks.digests[after + n] for n in _DISTANCES if after + n < len(marks.digests)],
    )


def still_hold(reviewed: ReviewEntry, difference: Difference) -> bool:
    """Whether it has passed none of the lines that were around it, and are still there."""
    side = difference.side
    if reviewed.twin != difference.twin:
        return False
    if not side.file or not side.chunks:
        return True
    number_of = _marks(side.file).number_of
    first, last = side.chunks[0].start_line, side.chunks[-1].end_line
    return all(number_of.get(mark, first) <= last for mark in reviewed.above) and all(
        number_of.get(mark, last) >= first for mark in reviewed.below
    )


def hunks(difference: Difference, start_text: Text) -> dict[str, Hunk]:
    """For an edit outside any definition, each hunk by its digest. None at all unless each could
    apply in only one place."""
    old, new = difference.old, difference.new
    if difference.kind != "modified" or difference.note or not old.file or not new.file:
        return {}
    if difference.symbol and any(row.kind not in _PROSE for row in new.chunks):
        return {}
    found = diffs.hunks(start_text, new.text)
    for hunk in found:
        context = (line[1:].strip() for line in hunk.lines if line[:1] != b"+")
        if old.file.unique_lines.keys().isdisjoint(context):
            return {}
    return {digest(b"\n".join([new.file.path.encode(), *hunk.lines])): hunk for hunk in found}
