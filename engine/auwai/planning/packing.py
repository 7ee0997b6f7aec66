"""Packing unread chunks into segments."""

import posixpath
from bisect import bisect_left, insort
from collections import Counter, deque
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from auwai.ledger.event_types import PlannedSegment

# A segment this full is closed rather than have the next file or folder cut in two.
_FULL_ENOUGH = 0.85
# Below this, fuller segments are worth more than reading order.
_LEAST_AVERAGE = 0.8
_SCOPE_ORDER = {"source": 0, "config": 1, "test": 2, "docs": 3}


class Item(NamedTuple):
    id: str
    path: str
    scope: str
    tokens: int
    changed: bool
    priority: int = 0  # the lowest first


def pack(items: list[Item], budget: int, first_id: int = 1) -> Iterator[PlannedSegment]:
    """`items` come in reading order. None is put before one of an earlier rank."""
    ordered = sorted(items, key=lambda item: (_rank(item), posixpath.split(item.path)))
    segments: list[list[Item]] = []
    for _, of_rank in groupby(ordered, _rank):
        left = deque(of_rank)
        if segments and (used := _weight(segments[-1])) < budget * _FULL_ENOUGH:
            while left and (used := used + _weight([left[0]])) <= budget:
                segments[-1].append(left.popleft())
        segments += _of_one_rank(list(left), budget)
    return (_describe(id, segment, budget) for id, segment in enumerate(segments, first_id))


def _rank(item: Item) -> tuple[bool, int, int]:
    return not item.changed, item.priority, _SCOPE_ORDER.get(item.scope, len(_SCOPE_ORDER))


def _of_one_rank(ordered: list[Item], budget: int) -> list[list[Item]]:
    fitting = [item for item in ordered if item.tokens <= budget]
    position = {item.id: number for number, item in enumerate(ordered)}
    segments = list(_in_order(fitting, budget))
    if _weight(fitting) < len(segments) * budget * _LEAST_AVERAGE:
        segments = min(segments, _by_size(fitting, budget, position), key=len)
    segments += ([item] for item in ordered if item.tokens > budget)
    for segment in segments:
        segment.sort(key=lambda item: position[item.id])
    return sorted(segments, key=lambda segment: position[segment[0].id])


def _in_order(items: list[Item], budget: int) -> Iterator[list[Item]]:
    segment: list[Item] = []
    used = 0
    for _, in_folder in groupby(items, lambda i: posixpath.dirname(i.path)):
        for position, (_, in_file) in enumerate(
            groupby(folder := list(in_folder), lambda i: i.path)
        ):
            file = list(in_file)
            whole = _weight(folder if position == 0 else file)
            if used + whole > budget and used >= budget * _FULL_ENOUGH:
                yield segment
                segment, used = [], 0
            for item in file:
                weight = _weight([item])
                if used + weight > budget:
                    yield segment
                    segment, used = [], 0
                segment.append(item)
                used += weight
    if segment:
        yield segment


def _by_size(items: list[Item], budget: int, position: dict[str, int]) -> list[list[Item]]:
    """Large chunks go where they fit best, the largest first; small ones fill the gaps in order."""
    small_size = budget * (1 - _FULL_ENOUGH)
    small = deque(item for item in items if _weight([item]) <= small_size)
    large = [item for item in items if _weight([item]) > small_size]
    segments: list[list[Item]] = []
    gaps: list[tuple[int, int]] = []  # free tokens and segment, ascending
    for item in sorted(large, key=lambda item: -item.tokens):
        weight = _weight([item])
        best = bisect_left(gaps, (weight, 0))
        if best == len(gaps):
            gaps.append((budget, len(segments)))
            segments.append([])
        free, number = gaps.pop(best)
        segments[number].append(item)
        if free - weight > small_size:
            insort(gaps, (free - weight, number))
    for segment in sorted(segments, key=lambda each: min(position[item.id] for item in each)):
        free = budget - _weight(segment)
        while small and _weight([small[0]]) <= free:
            segment.append(small.popleft())
            free -= _weight(segment[-1:])
    return segments + list(_in_order(list(small), budget))


def _weight(items: list[Item]) -> int:
    """A chunk whose producer counted no tokens still takes room."""
    return sum(item.tokens or 1 for item in items)


def _describe(id: int, items: list[Item], budget: int) -> PlannedSegment:
    kinds: Counter[str] = Counter()
    for item in items:
        kinds[item.scope] += item.tokens
    paths = {item.path for item in items}
    common = posixpath.commonpath(paths)
    return PlannedSegment(
        id=id,
        kind="changed" if any(item.changed for item in items) else kinds.most_common(1)[0][0],
        partition=common if len(paths) == 1 else f"{common}/",
        tokens=kinds.total(),
        oversized=kinds.total() > budget,
        chunk_ids=[item.id for item in items],
    )
