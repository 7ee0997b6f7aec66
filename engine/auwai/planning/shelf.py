"""All that a plan holds, in its order. A million chunks take some 50 MB here."""

import posixpath
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, repeat
from operator import attrgetter
from sys import intern
from typing import NamedTuple

import orjson

from auwai.ledger.database import as_json
from auwai.ledger.journal import batches

_SCOPE_ORDER = {"source": 0, "config": 1, "test": 2, "docs": 3}
_LONGEST_RUN = 200  # its ids are unpacked together, for each segment that has any of them


class Item(NamedTuple):
    id: str
    path: str
    scope: str
    tokens: int
    changed: bool


class Run(NamedTuple):
    """Neighbouring items that differ only in id and size."""

    rank: tuple[bool, int, int]
    folder: str
    path: str
    scope: str
    changed: bool
    ids: str  # JSON
    tokens: Sequence[int]


class Shelf:
    """An item is known by its position. Changed code is first; then the lowest priority, then
    source; within one such rank, items go by folder and file."""

    def __init__(self, items: Iterable[Item], priority: Callable[[str], int]) -> None:
        self._runs = sorted(_runs(items, priority), key=attrgetter("rank", "folder", "path"))
        self._starts: list[int] = []
        self._run_of = array("I")
        # A chunk whose producer counted no tokens still takes room.
        self.weights = array("q")
        for number, run in enumerate(self._runs):
            self._starts.append(len(self.weights))
            self._run_of.extend(repeat(number, len(run.tokens)))
            self.weights.extend([tokens or 1 for tokens in run.tokens])

    def ranks(self) -> Iterator[range]:
        end = 0
        for _, runs in groupby(self._runs, attrgetter("rank")):
            start, end = end, end + sum(len(run.tokens) for run in runs)
            yield range(start, end)

    def weight(self, positions: Iterable[int]) -> int:
        return sum(map(self.weights.__getitem__, positions))

    def folders(self, positions: Iterable[int]) -> Iterator[list[Sequence[int]]]:
        """For each folder, the positions in each of its files."""
        for _, in_folder in groupby(self._by_run(positions), lambda part: part[0].folder):
            files = groupby(in_folder, lambda part: part[0].path)
            yield [array("I", [n for _, _, run in file for n in run]) for _, file in files]

    def contents(self, positions: Iterable[int]) -> Iterator[tuple[Run, list[str], int]]:
        """Each run that has some of them, with their ids and their tokens."""
        for run, start, chosen in self._by_run(positions):
            ids, offsets = orjson.loads(run.ids), [position - start for position in chosen]
            yield run, [ids[n] for n in offsets], sum(map(run.tokens.__getitem__, offsets))

    def _by_run(self, positions: Iterable[int]) -> Iterator[tuple[Run, int, Iterator[int]]]:
        for number, chosen in groupby(positions, self._run_of.__getitem__):
            yield self._runs[number], self._starts[number], chosen


def _runs(items: Iterable[Item], priority: Callable[[str], int]) -> Iterator[Run]:
    ranks: dict[tuple[bool, int, int], tuple[bool, int, int]] = {}
    for (path, scope, changed), alike in groupby(items, attrgetter("path", "scope", "changed")):
        rank = not changed, priority(path), _SCOPE_ORDER.get(scope, len(_SCOPE_ORDER))
        place = ranks.setdefault(rank, rank), intern(posixpath.dirname(path)), path, intern(scope)
        for batch in batches(alike, _LONGEST_RUN):
            ids, _, _, tokens, _ = zip(*batch, strict=True)
            yield Run(*place, bool(changed), as_json(ids), array("q", tokens))
