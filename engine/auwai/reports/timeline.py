"""When the code of today's index was read."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime

from auwai.formats.fields import time_order
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.read_counts import Read

_POINTS = 500

Point = tuple[int, int, float]  # milliseconds since 1970; the chunks and tokens read by then


def growth(judge: Judge, read: Iterable[tuple[Chunk, list[Read]]]) -> list[Point]:
    """Running totals of chunks that count as read now, by when each first did."""
    steps = sorted((_completed(judge, chunk, made), chunk.tokens) for chunk, made in read)
    points, tokens = {}, 0.0  # a float, since absurd token counts overflow JSON integers
    width = (steps[-1][0] - steps[0][0]) // _POINTS + 1 if steps else 1
    for count, (time, more) in enumerate(steps, 1):
        tokens += more
        # The last of each slice of time stands for it; the very first is kept as the start.
        points[-((steps[0][0] - time) // width)] = time, count, tokens
    return list(points.values())


def _completed(judge: Judge, chunk: Chunk, made: list[Read]) -> int:
    made = sorted(made, key=lambda read: (time_order(read.time), not read.claimed))
    ends = range(1, len(made))
    last = bisect_left(ends, True, key=lambda end: judge.is_read(made[:end], chunk.lines))
    return round(datetime.fromisoformat(made[last].time).timestamp() * 1000)
