"""When the code of today's index was read."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from auwai.formats.fields import time_order
from auwai.ledger import tally
from auwai.ledger.database import Database
from auwai.ledger.queries import Chunk
from auwai.ledger.tally import Read

_POINTS = 500

Point = tuple[int, int, float]  # milliseconds since 1970; the chunks and tokens read by then


@dataclass(frozen=True, slots=True)
class Visit:
    read: Read
    session: str | None
    via: str | None


def visits(db: Database) -> dict[str, list[Visit]]:
    """The reads that resolve to each chunk, undone ones too, oldest first."""
    found = defaultdict(list)
    for *read, session, via, id in db.execute(
        f"""SELECT {tally.COLUMNS}, r.session, r.via, c.id
            FROM reads r CROSS JOIN anchors a ON a.key = r.anchor
                         CROSS JOIN chunks c ON c.key = a.chunk"""
    ):
        found[id].append(Visit(Read._make(read), session, via))
    for each in found.values():
        each.sort(key=lambda visit: (time_order(visit.read.time), not visit.read.claimed))
    return dict(found)


def growth(chunks: list[Chunk], visited: dict[str, list[Visit]]) -> list[Point]:
    """Running totals of the chunks that count as read now, by when each first did."""
    steps = sorted((_completed(c, visited[c.id]), c.tokens) for c in chunks if c.read)
    points, tokens = {}, 0.0  # a float, since absurd token counts overflow JSON integers
    width = (steps[-1][0] - steps[0][0]) // _POINTS + 1 if steps else 1
    for count, (time, more) in enumerate(steps, 1):
        tokens += more
        # The last of each slice of time stands for it; the very first is kept as the start.
        points[-((steps[0][0] - time) // width)] = time, count, tokens
    return list(points.values())


def _completed(chunk: Chunk, visited: list[Visit]) -> int:
    log, lines = [visit.read for visit in visited], chunk.end_line - chunk.start_line + 1
    last = bisect_left(range(len(log) - 1), 1, key=lambda n: tally.tally(log[: n + 1], lines)[0])
    return round(datetime.fromisoformat(log[last].time).timestamp() * 1000)
