"""Adding up the reads of one chunk."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from auwai.formats.fields import MAX_COUNT

COLUMNS = "r.time, r.event, r.count, r.claimed, r.first, r.last, r.lines, r.undone, r.turn"


class Read(NamedTuple):
    time: str
    event: str
    times: int
    claimed: int | None
    first: int | None
    last: int
    lines: int | None
    undone: bool
    turn: Any


def was_read_whole(reads: Sequence[Read]) -> bool:
    """For a chunk that is not at hand: partial reads know its length."""
    return tally(reads, max(read.lines or 1 for read in reads))[0] > 0


def tally(reads: Sequence[Read], lines: int, *, with_undone: bool = False) -> tuple[int, int]:
    """How often a chunk of `lines` lines was read whole, and how much of that was imported."""
    if len(reads) == 1 and reads[0].first is None:
        count = reads[0].times if with_undone or not reads[0].undone else 0
        return count, count if reads[0].claimed else 0
    ever = standing = imported = 0
    parts: list[Read] = []
    for read in sorted(reads, key=lambda read: (read.time, not read.claimed, read.event)):
        if read.first is not None:
            parts.append(read)
            continue
        count = read.times
        if read.claimed:
            # A merge can bring the very reads that an exported count stood for.
            count = max(0, min(count, read.claimed - ever - _depth(parts, lines)))
        ever += count
        if with_undone or not read.undone:
            standing += count
            imported += count if read.claimed else 0
    standing += _depth((part for part in parts if with_undone or not part.undone), lines)
    return min(standing, MAX_COUNT), min(imported, MAX_COUNT)


def _depth(parts: Iterable[Read], lines: int) -> int:
    """How often the least-read line was read."""
    steps = Counter({0: 0})
    for part in parts:
        steps[part.first or 0] += 1
        steps[part.last + 1] -= 1
    depth, depths = 0, []
    for offset in sorted(steps):
        depth += steps[offset]
        if offset < lines:
            depths.append(depth)
    return min(depths, default=0)
