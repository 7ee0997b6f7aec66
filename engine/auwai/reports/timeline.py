"""When the code of today's index was read, and by whom."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from auwai.formats.fields import time_order
from auwai.ledger import coverage
from auwai.ledger.db.database import Database, among
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_counts
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.judge.readers import Reader, Readers, author_key

_POINTS = 500
_COLUMNS = f"{read_counts.COLUMNS}, r.author, r.session, r.agent, r.via"

Point = tuple[int, int, float]  # milliseconds since 1970; the chunks and tokens read by then


@dataclass(frozen=True, slots=True)
class Visit:
    read: Read
    reader: Reader
    via: str | None

    @property
    def time(self) -> str:
        return self.read.time


def _visit(row: list[Any]) -> Visit:
    return Visit(Read._make(row[:-4]), Reader._make(row[-4:-1]), row[-1])


def visits(db: Database, readers: Readers) -> dict[str, list[Visit]]:
    """These readers' reads that resolve to each chunk, undone ones too, oldest first."""
    found = defaultdict(list)
    for *row, id in db.execute(
        f"""SELECT {_COLUMNS}, c.id FROM reads r CROSS JOIN anchors a ON a.key = r.anchor
                                                 CROSS JOIN chunks c ON c.key = a.chunk"""
    ):
        if readers.allow((visit := _visit(row)).reader):
            found[id].append(visit)
    for each in found.values():
        each.sort(key=lambda visit: (time_order(visit.time), not visit.read.claimed))
    return dict(found)


def earlier_visits(
    db: Database, paths: Collection[str], readers: Readers
) -> dict[tuple[str, str], list[Visit]]:
    """By path and symbol, these readers' standing reads of texts that have changed since."""
    query = f"""SELECT {_COLUMNS} FROM anchors a CROSS JOIN reads r ON r.anchor = a.key
                WHERE {{}} AND a.symbol = ? AND +a.chunk IS NULL AND NOT r.undone"""
    # Apart, since with an OR every text would cost a walk along its whole file.
    by_hash, by_path = query.format("a.hash = ?"), query.format("a.path = ? AND +a.hash IS NULL")
    found: dict[tuple[str, str], list[Visit]] = defaultdict(list)
    for gone in coverage.read_and_gone(db, among(paths)):
        rows = db.rows(by_hash if gone.hash else by_path, gone.hash or gone.path, gone.symbol)
        made = (_visit(list(row)) for row in rows)
        found[gone.path, gone.symbol] += (each for each in made if readers.allow(each.reader))
    return dict(found)


def growth(read: Iterable[tuple[Chunk, list[Visit]]], at_least: int = 1) -> list[Point]:
    """Running totals of chunks that count as read now, by when `at_least` authors had read each."""
    steps = sorted((_completed(chunk, made, at_least), chunk.tokens) for chunk, made in read)
    points, tokens = {}, 0.0  # a float, since absurd token counts overflow JSON integers
    width = (steps[-1][0] - steps[0][0]) // _POINTS + 1 if steps else 1
    for count, (time, more) in enumerate(steps, 1):
        tokens += more
        # The last of each slice of time stands for it; the very first is kept as the start.
        points[-((steps[0][0] - time) // width)] = time, count, tokens
    return list(points.values())


def by_author(made: list[Visit], author: str) -> list[Visit]:
    return [visit for visit in made if author_key(visit.reader) == author]


def _completed(chunk: Chunk, made: list[Visit], at_least: int) -> int:
    def is_whole(some: list[Visit]) -> bool:
        lines = chunk.end_line - chunk.start_line + 1
        return read_counts.tally([visit.read for visit in some], lines)[0] > 0

    def suffice(last: int) -> bool:
        so_far = made[: last + 1]
        if at_least == 1:
            return is_whole(so_far)
        authors = {author_key(visit.reader) for visit in so_far} - {""}
        return sum(is_whole(by_author(so_far, author)) for author in authors) >= at_least

    last = bisect_left(range(len(made) - 1), True, key=suffice)
    return round(datetime.fromisoformat(made[last].time).timestamp() * 1000)
