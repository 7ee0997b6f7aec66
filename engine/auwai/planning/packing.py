"""Packing unread chunks into segments."""

import posixpath
from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from itertools import pairwise
from operator import itemgetter

from auwai.ledger.log.event_types import PlannedSegment
from auwai.planning.shelf import Shelf
from auwai.subject.base import Items

# A segment this full is closed rather than have the next file or folder cut in two.
_FULL_ENOUGH = 0.85
# Below this, fuller segments are worth more than reading order.
_LEAST_AVERAGE = 0.8

Positions = MutableSequence[int]  # on the shelf


def pack(
    items: Iterable[Items],
    budget: int,
    first_id: int = 1,
    priority: Callable[[str], int] | None = lambda path: 0,
) -> Iterator[PlannedSegment]:
    """`items` come in reading order. None is put before one of an earlier rank."""
    shelf = Shelf(items, priority)
    segments: list[Positions] = []
    for rank in shelf.ranks():
        taken = 0
        if segments and shelf.weight(segments[-1]) < budget * _FULL_ENOUGH:
            taken = _fill(shelf, segments[-1], rank, 0, budget)
        segments += _of_one_rank(shelf, rank[taken:], budget)
    return (_describe(shelf, id, each, budget) for id, each in enumerate(segments, first_id))


def _positions(values: Iterable[int] = ()) -> Positions:
    return array("I", values)


def _fill(shelf: Shelf, segment: Positions, queue: Sequence[int], head: int, budget: int) -> int:
    """Add from `head` on while there is room. Returns the new head."""
    free = budget - shelf.weight(segment)
    while head < len(queue) and (free := free - shelf.weights[queue[head]]) >= 0:
        segment.append(queue[head])
        head += 1
    return head


def _of_one_rank(shelf: Shelf, rank: range, budget: int) -> list[Positions]:
    weights = shelf.weights
    too_large = [n for n in rank if weights[n] > budget]
    fitting = _positions()
    between = [range(a + 1, b) for a, b in pairwise([rank.start - 1, *too_large, rank.stop])]
    for each in between:
        fitting.extend(each)
    runs: Sequence[Sequence[int]]
    runs = between if shelf.has_turns else [fitting]  # a turn is worth more than a full segment
    segments = [segment for run in runs for segment in _in_order(shelf, run, budget)]
    if not shelf.has_turns and shelf.weight(fitting) < len(segments) * budget * _LEAST_AVERAGE:
        segments = min(segments, _by_size(shelf, fitting, budget), key=len)
    segments += (_positions([n]) for n in too_large)
    return sorted(segments, key=itemgetter(0))


def _in_order(shelf: Shelf, positions: Sequence[int], budget: int) -> Iterator[Positions]:
    segment, used = _positions(), 0
    for files in shelf.folders(positions):
        weights = list(map(shelf.weight, files))
        for number, (file, weight) in enumerate(zip(files, weights, strict=True)):
            whole = weight if number else sum(weights)
            if used + whole > budget and used >= budget * _FULL_ENOUGH:
                yield segment
                segment, used = _positions(), 0
            if used + weight <= budget:
                segment.extend(file)
                used += weight
                continue
            for position in file:
                if used + shelf.weights[position] > budget:
                    yield segment
                    segment, used = _positions(), 0
                segment.append(position)
                used += shelf.weights[position]
    if segment:
        yield segment


def _by_size(shelf: Shelf, positions: Sequence[int], budget: int) -> list[Positions]:
    """Large chunks go where they fit best, the largest first; small ones fill the gaps in order."""
    weights, small_size = shelf.weights, budget * (1 - _FULL_ENOUGH)
    small = _positions(n for n in positions if weights[n] <= small_size)
    large = (n for n in positions if weights[n] > small_size)
    segments: list[Positions] = []
    gaps: list[tuple[int, int]] = []  # free tokens and segment, ascending
    for position in sorted(large, key=weights.__getitem__, reverse=True):
        weight = weights[position]
        best = bisect_left(gaps, (weight, 0))
        if best == len(gaps):
            gaps.append((budget, len(segments)))
            segments.append(_positions())
        free, number = gaps.pop(best)
        segments[number].append(position)
        if free - weight > small_size:
            insort(gaps, (free - weight, number))
    head = 0
    for segment in sorted(segments, key=min):
        head = _fill(shelf, segment, small, head, budget)
    filled = [_positions(sorted(each)) for each in segments]
    return [*filled, *_in_order(shelf, small[head:], budget)]


def _describe(shelf: Shelf, id: int, positions: Positions, budget: int) -> PlannedSegment:
    kinds = defaultdict[str, int](int)
    chunk_ids: list[str] = []
    paths, has_changed = set(), False
    for run, ids, tokens in shelf.contents(positions):
        kinds[run.scope] += tokens
        chunk_ids += ids
        paths.add(run.path)
        has_changed |= run.changed
    # In sorted order, what the first and the last share is shared by all.
    common, total = posixpath.commonpath({min(paths), max(paths)}), sum(kinds.values())
    return PlannedSegment(
        id=id,
        kind="changed" if has_changed else max(kinds, key=kinds.__getitem__),
        partition=common if len(paths) == 1 else f"{common}/",
        tokens=total,
        oversized=total > budget,
        chunk_ids=chunk_ids,
    )
