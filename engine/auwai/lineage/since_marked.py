"""What became of marked code that is no longer in the index.

Each such passage has one successor, or none: the likeliest of its namesakes in its file; else a
chunk that is alike, in its file or under its name in another. Predecessors, renames and removals
are views of that.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.log.event_types import Version
from auwai.ledger.marks import anchors
from auwai.ledger.marks.finding_places import Part
from auwai.lineage import likeness, old_text
from auwai.lineage.likeness import Candidates
from auwai.lineage.passage import Passage
from auwai.workspace import Workspace

_FILES_KEPT = 8
_MOST_NAMESAKES = 25  # in other files, that are compared


@dataclass(eq=False, kw_only=True)
class Earlier(Passage):
    """A chunk as it was when it was marked."""

    path: str  # its file's, now
    id: str = ""
    reads: Sequence[Read] = ()
    was_read: bool = False

    @cached_property
    def events(self) -> set[str]:
        return {read.event for read in self.reads}

    @property
    def time(self) -> str:
        """Of its last read."""
        return max((read.time for read in self.reads), default="")


class _File:
    """What it holds now, and what it held when it was marked."""

    def __init__(self, work: Workspace, judge: Judge, path: str) -> None:
        self._work, self._path = work, path
        gone = read_queries.gone_from(work.db, [path])
        self._hashes = {each.version.hash for each in gone}
        earlier = (
            Earlier(
                each.version,
                fetch=partial(self._text, each.version.hash),
                path=path,
                id=each.id,
                reads=each.reads,
                was_read=judge.is_read(each.reads),
            )
            for each in gone
        )
        self.earlier = Candidates(sorted(earlier, key=lambda each: each.time, reverse=True))
        self.read = Candidates(each for each in self.earlier.all if each.was_read)
        self.by_hash = {each.version.hash: each for each in reversed(self.earlier.all)}
        self.texts = cache(partial(old_text.find_all, work, self._hashes))

    def _text(self, hash: str) -> bytes | None:
        text = old_text.at_hand(self._work, hash)
        return self.texts(search=False).get(hash) if text is None else text

    @cached_property
    def chunks(self) -> dict[Passage, Chunk]:
        sources, found = self._work.sources(), queries.chunks_in(self._work.db, [self._path])
        return {Passage.of_chunk(chunk, sources): chunk for chunk in found}

    @cached_property
    def present(self) -> Candidates[Passage]:
        return Candidates(self.chunks)

    @cached_property
    def reads(self) -> dict[str, list[Read]]:
        return read_queries.on_chunks(self._work.db, (each.id for each in self.chunks.values()))


class Lineage:
    """It remembers what it learns, so it holds for one state of the ledger."""

    def __init__(self, work: Workspace) -> None:
        self.work, self.judge, self.sources = work, Judge(work.db), work.sources()
        self._file = lru_cache(_FILES_KEPT)(partial(_File, work, self.judge))
        self._linked = lru_cache(_FILES_KEPT)(self._links_in)
        self._moved_to: dict[str, list[Chunk]] = {}  # by symbol

    def earlier_in(self, path: str) -> list[Earlier]:
        """The latest first."""
        return self._file(path).earlier.all

    def read_in(self, path: str) -> list[Earlier]:
        return self._file(path).read.all

    def text_of(self, old: Earlier) -> bytes | None:
        """Searching git's history, if it is nowhere else."""
        return old.content or self._file(old.path).texts(search=True).get(old.version.hash)

    def successor(self, old: Earlier) -> Chunk | None:
        file, symbol = self._file(old.path), old.version.symbol
        named = file.present.by_symbol.get(symbol)
        for each in named.ranked(old) if named else ():
            # A chunk that was read in one go with it stood beside it.
            if old.events.isdisjoint(read.event for read in file.reads[file.chunks[each].id]):
                return file.chunks[each]
        if not old.content:
            elsewhere = [] if file.chunks else self.named(symbol)
            return elsewhere[0] if len(elsewhere) == 1 else None
        alike = [file.chunks[p] for p in file.present.ranked(old) if likeness.margin(old, p) >= 0]
        return self._first_new(old, alike) or self._first_new(old, self._alike_elsewhere(old))

    def successor_of(self, part: Part) -> Chunk | None:
        """Of a finding's code. Text with no symbol may be followed by quite other text."""
        db, symbol = self.work.db, part.symbol or ""
        path = anchors.present_path(db, part.path or "")
        if not symbol and (part.hash, part.offset) == (None, None):  # only a line is known
            return queries.chunk_at(db, path, part.line)
        file, version = self._file(path), Version(part.path or "", symbol, part.hash or "")
        known = file.by_hash.get(version.hash)
        fetch = known.fetch if known else partial(old_text.at_hand, self.work, part.hash)
        old = Earlier(
            version, part.line or 0, 0, fetch, path=path, reads=known.reads if known else ()
        )
        found, named = self.successor(old), file.present.by_symbol.get("")
        if found and not (symbol or found.symbol) and named and len(named.all) > 1:
            new = Passage.of_chunk(found, self.sources)
            is_alike = likeness.likeness(old.words, new.words) >= likeness.ALIKE_BY_NAME
            return found if is_alike else None
        return found

    def namesakes(self, chunk: Chunk) -> list[Earlier]:
        """What was marked in its file under its symbol. `coverage.stale` goes by this alone."""
        named = self._file(chunk.path).earlier.by_symbol.get(chunk.symbol)
        return named.all if named else []

    def predecessors(self, chunk: Chunk, renamed: Sequence[Earlier] = ()) -> list[Earlier]:
        """The read text that it most likely grew from; then those that stood beside that one, and
        went into it too. `renamed` are those of another name or file that it succeeds."""
        linked = [*renamed, *self._linked(chunk.path).get(chunk.id, ())]
        named = self._file(chunk.path).read.by_symbol.get(chunk.symbol)
        new = Passage.of_chunk(chunk, self.sources)
        ranked = Candidates(linked).ranked(new) if linked else named.ranked(new) if named else []
        if not (first := next((each for each in ranked if self.text_of(each)), None)):
            return []
        beside = {each.version: each for each in linked if not each.events.isdisjoint(first.events)}
        return [first, *(each for version, each in beside.items() if version != first.version)]

    def _links_in(self, path: str) -> dict[str, list[Earlier]]:
        found = defaultdict(list)
        for old in self.read_in(path):
            if chunk := self.successor(old):
                found[chunk.id].append(old)
        return found

    def look_up(self, symbols: Iterable[str]) -> None:
        """For passages that may have moved. Many at once are quicker."""
        wanted = set(symbols) - self._moved_to.keys() - {""}
        self._moved_to |= {symbol: [] for symbol in wanted}
        for chunk in queries.chunks_named(self.work.db, wanted) if wanted else ():
            if chunk.symbol in wanted:
                self._moved_to[chunk.symbol].append(chunk)

    def named(self, symbol: str) -> list[Chunk]:
        self.look_up([symbol])
        return self._moved_to.get(symbol, [])

    def _alike_elsewhere(self, old: Earlier) -> list[Chunk]:
        """The one of its name that is most alike. Of two as alike, neither can be told to be it."""
        named = self.named(old.version.symbol)[:_MOST_NAMESAKES]
        margins = {c: likeness.margin(old, Passage.of_chunk(c, self.sources)) for c in named}
        best = [c for c in named if margins[c] == max(margins.values()) >= 0]
        return best if len(best) == 1 else []

    def _first_new(self, old: Earlier, chunks: list[Chunk]) -> Chunk | None:
        """One that was read before `old` was last read is a neighbour that looks alike."""
        reads = read_queries.on_chunks(self.work.db, (chunk.id for chunk in chunks))
        new = (c for c in chunks if all(read.time > old.time for read in reads[c.id]))
        return next(new, None)
