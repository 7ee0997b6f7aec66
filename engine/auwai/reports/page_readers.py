"""Who read a chunk or reviewed a unit, and how much of it, for the HTML page."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from auwai.ledger.credit import joined
from auwai.ledger.index.queries import Span
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.judge.readers import author_key
from auwai.ledger.judge.review_queries import Review

Extent = Literal[
    "whole",
    "lines",  # only those in `parts`
    "diff",  # only a diff, from a text that they did not read
    "earlier",  # a text that has changed since
    "earlier lines",  # some of such a text
]


_Deed = TypeVar("_Deed", Read, Review)


@dataclass(frozen=True, slots=True)
class Reading:
    """All that one author did here, or their agents, or a session with no author."""

    author: str  # its key; "" for none
    agent: bool
    sessions: tuple[str, ...]
    day: str  # the latest
    extent: Extent
    means: tuple[str, ...] = ()
    parts: tuple[Span, ...] = ()  # offsets in the chunk, inclusive


@dataclass(frozen=True, slots=True)
class Readership:
    readings: tuple[Reading, ...]
    authors: tuple[str, ...]  # the keys of those for whom, alone, it counts as read


class Roster:
    """Most chunks have the same readers as many others, so the page lists each set once."""

    def __init__(self) -> None:
        self.authors: dict[str, str] = {}  # as first spelt, by key
        self.readerships: dict[Readership, int] = {}

    def number(self, readings: Iterable[Reading], authors: Collection[str]) -> int:
        latest_first = sorted(readings, key=lambda reading: reading.day, reverse=True)
        readership = Readership(tuple(latest_first), tuple(sorted(authors)))
        return self.readerships.setdefault(readership, len(self.readerships))

    def listed(self) -> dict[str, object]:
        return {"authors": sorted(self.authors.items()), "readerships": list(self.readerships)}

    def readings(
        self, deeds: Iterable[_Deed], describe: Callable[[list[_Deed]], Reading]
    ) -> Iterator[Reading]:
        by_reader = defaultdict(list)
        for deed in deeds:
            reader, key = deed.reader, author_key(deed.reader)
            self.authors.setdefault(key, reader.author or "")
            by_reader[key, None if key else reader.session, bool(reader.agent)].append(deed)
        return map(describe, by_reader.values())


def reading(
    own: Sequence[_Deed], extent: Extent, means: tuple[str, ...] = (), parts: tuple[Span, ...] = ()
) -> Reading:
    reader, day = own[0].reader, max(deed.time for deed in own)[:10]
    sessions = _distinct(deed.reader.session for deed in own)
    return Reading(author_key(reader), bool(reader.agent), sessions, day, extent, means, parts)


def of_present_text(judge: Judge, lines: int, authors: Collection[str], own: list[Read]) -> Reading:
    """`authors` are those for whom the chunk counts as read."""
    means = _distinct("import" if read.claimed else read.via for read in own)
    parts = tuple(joined((read.first, read.last) for read in own if read.first is not None))
    if parts and not judge.authors(own, lines):
        return reading(own, "lines", means, parts)
    return reading(own, "whole" if judge.person(own[0].reader) in authors else "diff", means)


def of_earlier_text(judge: Judge, own: list[Read]) -> Reading:
    is_whole = judge.authors(own) or all(read.first is None for read in own)
    return reading(own, "earlier" if is_whole else "earlier lines")


def _distinct(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))
