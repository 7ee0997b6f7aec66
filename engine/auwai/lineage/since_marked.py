"""Which chunk took the place of one that changed, and which one a chunk grew from."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from auwai.ledger import coverage
from auwai.ledger.db.database import among
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import anchors
from auwai.ledger.marks.finding_places import Part
from auwai.lineage import old_text
from auwai.lineage.likeness import Features, Lookalikes, likeness
from auwai.workspace import Workspace

_SIMILAR = 0.3  # below this share of words in common, a chunk of another name is unrelated
_FILES_KEPT = 8


def _words(text: bytes | None) -> Features:
    return set(re.findall(rb"\w+", text or b""))


class _Present:
    """Chunks of one file, in order."""

    def __init__(self, chunks: Sequence[Chunk], text: Callable[[Chunk], bytes | None]) -> None:
        self.chunks, self._text = chunks, text

    @cached_property
    def by_symbol(self) -> dict[str, "_Present"]:
        named = defaultdict(list)
        for chunk in self.chunks:
            named[chunk.symbol].append(chunk)
        return {symbol: _Present(chunks, self._text) for symbol, chunks in named.items()}

    @cached_property
    def _alike(self) -> Lookalikes:
        return Lookalikes([_words(self._text(chunk)) for chunk in self.chunks])

    def closest(self, old: Features, line: int) -> tuple[Chunk, float]:
        """The most similar, and how similar it is. Of two as alike, the nearer to the line."""
        count = len(self.chunks)
        at = bisect_left(self.chunks, line, key=lambda chunk: chunk.start_line)
        near = range(max(at - 1, 0), min(at + 1, count))
        scores = {
            self.chunks[n]: likeness(old, self._alike.texts[n]) if old else 0
            for n in sorted({*near, *(self._alike.worth_comparing(old) if old else ())})
        }
        best = max(scores, key=lambda chunk: (scores[chunk], -abs(chunk.start_line - line)))
        return best, scores[best]


class Earlier(NamedTuple):
    hash: str
    text: bytes


class _Versions:
    """The read versions of one symbol that are gone, the latest last."""

    def __init__(self, versions: list[Earlier]) -> None:
        self._versions = versions

    @cached_property
    def _alike(self) -> Lookalikes:
        return Lookalikes([_words(each.text) for each in self._versions])

    def closest(self, text: bytes) -> Earlier | None:
        count = len(self._versions)
        if count < 2:
            return self._versions[0] if count else None
        new = _words(text)
        candidates = [*self._alike.worth_comparing(new), count - 1]
        return self._versions[
            max(candidates, key=lambda n: (likeness(new, self._alike.texts[n]), n))
        ]


class _Past:
    """What was read in one file, and is gone."""

    def __init__(self, work: Workspace, path: str) -> None:
        self._work = work
        self._hashes = defaultdict[str, list[str]](list)
        gone = coverage.read_and_gone(work.db, among([path]))
        for each in sorted(gone, key=lambda each: (each.time, each.hash or "")):
            if each.hash:
                self._hashes[each.symbol].append(each.hash)
        self._versions: dict[str, _Versions] = {}

    def versions(self, symbol: str) -> _Versions:
        if symbol not in self._versions:
            texts = ((hash, self._text(hash)) for hash in self._hashes.get(symbol, ()))
            found = [Earlier(hash, text) for hash, text in texts if text is not None]
            self._versions[symbol] = _Versions(found)
        return self._versions[symbol]

    def _text(self, hash: str) -> bytes | None:
        text = old_text.at_hand(self._work, hash)
        return self._all_texts.get(hash) if text is None else text

    @cached_property
    def _all_texts(self) -> dict[str, bytes]:
        """At once, since each search of git's history parses the file again."""
        return old_text.find_all(self._work, set(chain(*self._hashes.values())))


class Lineage:
    """Keeps what it learns of the last few files, so it holds for one state of the ledger."""

    def __init__(self, work: Workspace) -> None:
        self._work, self.sources = work, work.sources()
        self._present = lru_cache(_FILES_KEPT)(self._load_present)
        self._past = lru_cache(_FILES_KEPT)(partial(_Past, work))

    def _load_present(self, path: str) -> _Present:
        return _Present(list(queries.chunks(self._work.db, "c.path = ?", path)), self.sources.text)

    def successor(self, part: Part) -> Chunk | None:
        """The chunk now at its path and symbol, else the most similar in the file."""
        db, symbol = self._work.db, part.symbol or ""
        path = anchors.present_path(db, part.path or "")
        if not symbol and (part.hash, part.offset) == (None, None):  # only a line is known
            return queries.chunk_at(db, path, part.line)
        in_file = self._present(path)
        named = in_file.by_symbol.get(symbol) if in_file.chunks else self._in_another_file(symbol)
        if symbol and named and len(named.chunks) == 1:
            return named.chunks[0]
        if not (named or in_file.chunks):
            return None
        old, line = _words(old_text.at_hand(self._work, part.hash)), part.line or 0
        if symbol and named:
            return named.closest(old, line)[0]
        best, score = in_file.closest(old, line)
        if score >= _SIMILAR:
            return best
        return named.chunks[0] if named and len(named.chunks) == 1 else None

    def _in_another_file(self, symbol: str) -> _Present | None:
        """Its own may have been renamed."""
        hits = queries.search(self._work.db, symbol, raw=False, limit=50)
        named = sorted((c for c in hits if c.symbol == symbol), key=lambda c: c.start_line)
        return _Present(named, self.sources.text) if len({c.path for c in named}) == 1 else None

    def predecessor(self, chunk: Chunk, text: bytes) -> Earlier | None:
        """The read chunk that this one most likely grew from."""
        return self._past(chunk.path).versions(chunk.symbol).closest(text)
