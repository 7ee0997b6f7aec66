"""A file's definitions, as its chunks give them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from auwai.indexer.languages import set_of

FUNCTIONS = set_of("function method modifier macro")
TYPES = set_of("class struct enum union type interface trait impl contract library object")


class Definition(NamedTuple):
    """All the chunks of one symbol in one file, so overloads are one. The symbol of the code
    outside any definition is ""."""

    path: str
    symbol: str
    kind: str
    line: int  # its first; 0 if it is gone

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    @property
    def outer(self) -> str:
        return self.symbol.rpartition(".")[0]


class Outline:
    def __init__(self, path: str, chunks: Iterable[tuple[int, str, str]]) -> None:
        """Each chunk's first line, symbol and kind, in order."""
        self.definitions = {"": Definition(path, "", "code", 1)}
        self._starts: list[int] = []
        self._symbols: list[str] = []
        for line, symbol, kind in chunks:
            self._starts.append(line)
            self._symbols.append(symbol)
            # A type goes before its `impl`, and in C a function before a struct of its name.
            known = self.definitions.get(symbol)
            if not known or _rank(kind) > _rank(known.kind):
                self.definitions[symbol] = Definition(path, symbol, kind, line)

    @cached_property
    def runs(self) -> dict[str, list[tuple[int, int | None]]]:
        """By symbol, the first line of each chunk and the line before the next."""
        found, ends = defaultdict(list), [*(start - 1 for start in self._starts[1:]), None]
        for first, last, symbol in zip(self._starts, ends, self._symbols, strict=False):
            found[symbol].append((first, last))
        return found

    def at(self, line: int) -> Definition:
        index = bisect_right(self._starts, line)
        return self.definitions[self._symbols[index - 1] if index else ""]


def _rank(kind: str) -> int:
    return (kind in FUNCTIONS) - (kind == "impl")


def joined(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer and name else outer or name


def outwards(symbol: str) -> Iterator[str]:
    """`a.b` gives `a.b`, `a` and the empty symbol."""
    while symbol:
        yield symbol
        symbol = symbol.rpartition(".")[0]
    yield ""
