"""A read, and the arithmetic of adding reads up. `Judge` decides which of them count."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from auwai.formats.fields import MAX_COUNT
from auwai.ledger.judge.readers import Reader
from auwai.ledger.log.event_types import Start

COLUMNS = """r.time, r.event, r.count, r.claimed, r.first, r.last, r.lines, r.undone, r.turn,
             r.author, r.session, r.agent, r.via, r.starts"""


class Read(NamedTuple):
    """A row of `reads`."""

    time: str
    event: str
    times: int
    claimed: int | None
    first: int | None
    last: int
    lines: int | None
    undone: bool
    turn: Any
    author: str | None
    session: str | None
    agent: bool | None
    via: str | None
    starts: str | None

    @property
    def reader(self) -> Reader:
        return Reader(self.author, self.session, None if self.agent is None else bool(self.agent))

    def built_on(self) -> list[Start]:
        return list(map(Start._make, orjson.loads(self.starts))) if self.starts else []


class Count(NamedTuple):
    times: int = 0  # that all of a chunk was read
    imported: int = 0  # of those


def add_up(reads: Sequence[Read], lines: int | None = None) -> Count:
    """Without `lines`, the chunk is as long as its partial reads say."""
    lines = lines or max((read.lines or 1 for read in reads), default=1)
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
        if not read.undone:
            standing += count
            imported += count if read.claimed else 0
    standing += _depth([part for part in parts if not part.undone], lines)
    return Count(min(standing, MAX_COUNT), min(imported, MAX_COUNT))


def _depth(parts: Sequence[Read], lines: int) -> int:
    """How often the least-read line was read."""
    if not parts:
        return 0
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
