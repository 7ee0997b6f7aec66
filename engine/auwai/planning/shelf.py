"""All that a plan holds, in its order. A million chunks take some 50 MB here."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter
from sys import intern
from typing import NamedTuple, TypeVar

import orjson

from auwai.ledger.db.database import as_json
from auwai.subject.base import Items

Value = TypeVar("Value")

_SCOPE_ORDER = {"source": 0, "config": 1, "test": 2, "docs": 3}
_LONGEST_RUN = 200  # its ids are unpacked together, for each segment that has any of them


class Run(NamedTuple):
    """`Items`, ranked and packed."""

    rank: tuple[bool, int, int]
    turn: int
    folder: str
    path: str
    scope: str
    changed: bool
    ids: str  # JSON
    tokens: Sequence[int]


class _Part(NamedTuple):
    """Of some positions, the slice that lies in one run."""

    run: Run
    start: int  # the position of the run's first item
    begin: int
    end: int


class Shelf:
    """An item is known by its position. Changed code is first; then the lowest priority, then
    source; within one such rank, items go by their turns, else by folder and file. With no
    priority, all are of one rank. Positions are given ascending."""

    def __init__(self, items: Iterable[Items], priority: Callable[[str], int] | None) -> None:
        self._runs = sorted(
            _runs(items, priority), key=attrgetter("rank", "turn", "folder", "path")
        )
        self.has_turns = any(run.turn for run in self._runs)
        self._starts = list(accumulate((len(run.tokens) for run in self._runs), initial=0))
        # A chunk whose producer counted no tokens still takes room.
        self.weights = array("q")
        for run in self._runs:
            self.weights.extend([n or 1 for n in run.tokens] if 0 in run.tokens else run.tokens)

    def ranks(self) -> Iterator[range]:
        end = 0
        for _, runs in groupby(self._runs, attrgetter("rank")):
            start, end = end, end + sum(len(run.tokens) for run in runs)
            yield range(start, end)

    def weight(self, positions: Sequence[int]) -> int:
        return sum(_picked(self.weights, positions))

    def folders(self, positions: Sequence[int]) -> Iterator[list[Sequence[int]]]:
        """For each folder, the positions in each of its files."""
        for _, in_folder in groupby(self._parts(positions), attrgetter("run.folder")):
            files = (list(parts) for _, parts in groupby(in_folder, attrgetter("run.path")))
            yield [positions[file[0].begin : file[-1].end] for file in files]

    def contents(self, positions: Sequence[int]) -> Iterator[tuple[Run, Sequence[str], int]]:
        """Each run that has some of them, with their ids and their tokens."""
        for run, start, begin, end in self._parts(positions):
            chosen = positions[begin:end]
            ids, tokens = orjson.loads(run.ids), run.tokens
            yield run, _picked(ids, chosen, start), sum(_picked(tokens, chosen, start))

    def _parts(self, positions: Sequence[int]) -> Iterator[_Part]:
        end = 0
        while (begin := end) < len(positions):
            number = bisect_right(self._starts, positions[begin]) - 1
            end = bisect_left(positions, self._starts[number + 1], begin)
            yield _Part(self._runs[number], self._starts[number], begin, end)


def _picked(values: Sequence[Value], positions: Sequence[int], start: int = 0) -> Sequence[Value]:
    """The values at these positions, where the first value is at `start`."""
    if positions and positions[-1] - positions[0] == len(positions) - 1:
        return values[positions[0] - start : positions[-1] - start + 1]
    return [values[position - start] for position in positions]


def _runs(items: Iterable[Items], priority: Callable[[str], int] | None) -> Iterator[Run]:
    ranks: dict[tuple[bool, int, int], tuple[bool, int, int]] = {}
    for path, scope, changed, ids, tokens, turn in items:
        kind = _SCOPE_ORDER.get(scope, len(_SCOPE_ORDER))
        rank = (not changed, priority(path), kind) if priority else (False, 0, 0)
        place = (
            ranks.setdefault(rank, rank),
            turn,
            intern(path.rpartition("/")[0]),
            path,
            intern(scope),
        )
        for start in range(0, len(ids), _LONGEST_RUN):
            part = slice(start, start + _LONGEST_RUN)
            yield Run(*place, changed, as_json(ids[part]), array("q", tokens[part]))
