"""A passage: some code in its place."""

import re
from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING

from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.ledger.index.queries import Chunk
from auwai.ledger.index.sources import Sources
from auwai.ledger.log.event_types import Start, Version
from auwai.lineage.diffs import Text

if TYPE_CHECKING:
    from auwai.lineage.file import File


def token_pairs(text: bytes) -> set[tuple[bytes, bytes]]:
    """Neighbouring tokens: they outlast new names and new line breaks."""
    return set(pairwise(re.findall(rb"\w+|\S", text)))


@dataclass(eq=False)
class Passage:
    """A chunk, a run of chunks or a whole file; as it is, as it was, or its absence."""

    version: Version
    start_line: int = 0  # 0 if it has none, or nothing records where it stood
    end_line: int = 0
    fetch: Callable[[], bytes | None] | None = None  # its text, unless `file` has that
    chunks: Sequence[Row | Chunk] = ()
    file: "File | None" = None  # for a side of a change

    @staticmethod
    def of_chunk(chunk: Chunk, sources: Sources) -> "Passage":
        version = Version(chunk.path, chunk.symbol, chunk.hash or "")
        fetch = partial(sources.text, chunk)
        return Passage(version, chunk.start_line, chunk.end_line, fetch, [chunk])

    @staticmethod
    def in_file(file: "File", chunks: Sequence[Row | Chunk]) -> "Passage":
        first, last = chunks[0], chunks[-1]
        version = Version(file.path, first.symbol, first.hash or "")
        passage = Passage(version, first.start_line, last.end_line, None, chunks, file)
        if len(chunks) > 1:
            passage.version = version._replace(hash=source.digest(passage.text.joined()))
        return passage

    @cached_property
    def content(self) -> bytes | None:
        """None if it is not at hand."""
        return self.fetch() if self.fetch else self.text.joined()

    @cached_property
    def text(self) -> Text:
        if self.fetch:
            return Text() if self.content is None else Text.at(self.start_line or 1, self.content)
        if not (self.file and self.chunks):
            return Text()
        lines, whole = self.file.lines, range(self.start_line, self.end_line + 1)
        own = [n for row in self.chunks for n in range(row.start_line, row.end_line + 1)]
        is_parted = any(lines[number - 1].strip() for number in set(whole).difference(own))
        numbers = own if is_parted else whole
        return Text([lines[number - 1] for number in numbers], numbers)

    @cached_property
    def features(self) -> Set[Hashable]:
        return token_pairs(self.content or b"")

    @cached_property
    def words(self) -> Set[Hashable]:
        """They tell similar passages apart better."""
        return set(re.findall(rb"\w+", self.content or b""))

    def as_starts(self) -> list[Start]:
        """For a read that is built on it."""
        return [Start(row.hash or "", row.path, row.symbol, row.id) for row in self.chunks]

    def shape(self) -> object:
        """Equal for texts that differ only in layout; None if that cannot be told."""
        if not self.file or not self.chunks:
            return None
        return self.file.layout.shape(self.start_line, self.end_line)
