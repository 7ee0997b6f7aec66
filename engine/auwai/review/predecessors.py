"""Which read text a changed chunk grew from."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from auwai.ledger import coverage
from auwai.ledger.coverage import Gone
from auwai.ledger.database import among
from auwai.ledger.queries import Chunk
from auwai.review import old_text
from auwai.review.likeness import likeness
from auwai.workspace import Workspace

_MOST_COMPARED = 25


class Earlier(NamedTuple):
    time: str  # of its last read
    hash: str
    text: bytes


class Predecessors:
    """It keeps one file's old texts, so ask for chunks in reading order."""

    def __init__(self, work: Workspace) -> None:
        self._work = work
        self._file: _File | None = None

    def of(self, chunk: Chunk, text: bytes) -> Earlier | None:
        if self._file is None or self._file.path != chunk.path:
            self._file = _File(self._work, chunk.path)
        return self._file.versions(chunk.symbol).closest(text)


class _File:
    def __init__(self, work: Workspace, path: str) -> None:
        self._work, self.path = work, path
        self._gone: defaultdict[str, list[Gone]] = defaultdict(list)
        for each in coverage.read_and_gone(work.db, among([path])):
            self._gone[each.symbol].append(each)
        self._versions: dict[str, _Versions] = {}

    def versions(self, symbol: str) -> "_Versions":
        if symbol not in self._versions:
            found = [
                Earlier(each.time, each.hash, text)
                for each in self._gone.get(symbol, ())
                if each.hash and (text := self._text(each.hash)) is not None
            ]
            self._versions[symbol] = _Versions(sorted(found, reverse=True))
        return self._versions[symbol]

    def _text(self, hash: str) -> bytes | None:
        text = old_text.at_hand(self._work, hash)
        return self._all_texts.get(hash) if text is None else text

    @cached_property
    def _all_texts(self) -> dict[str, bytes]:
        """At once, since each search of git's history parses the file again."""
        hashes = {each.hash for each in chain(*self._gone.values()) if each.hash}
        return old_text.find_all(self._work, hashes)


class _Versions:
    """Of one symbol, the latest first. Plain text has no symbols, so there may be thousands."""

    def __init__(self, versions: list[Earlier]) -> None:
        self._versions = versions

    def closest(self, text: bytes) -> Earlier | None:
        if len(self._versions) < 2:
            return next(iter(self._versions), None)
        new = _words(text)
        best = max(self._candidates(new), key=lambda n: (likeness(new, self._words[n]), -n))
        return self._versions[best]

    def _candidates(self, new: set[bytes]) -> set[int]:
        """The latest ones, and those that share its rarest words."""
        latest = set(range(min(len(self._versions), _MOST_COMPARED)))
        if len(latest) == len(self._versions):
            return latest
        shared = sorted(new & self._holders.keys(), key=lambda w: (len(self._holders[w]), w))
        sharing = chain.from_iterable(map(self._holders.__getitem__, shared))
        return latest.union(islice(sharing, _MOST_COMPARED))

    @cached_property
    def _words(self) -> list[set[bytes]]:
        return [_words(each.text) for each in self._versions]

    @cached_property
    def _holders(self) -> dict[bytes, list[int]]:
        holders = defaultdict(list)
        for number, words in enumerate(self._words):
            for word in words:
                holders[word].append(number)
        return holders


def _words(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\w+", text))
