"""One text of a whole file, and what is worked out from it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from auwai.formats import files as reasons
from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.git.change import Entry
from auwai.indexer import layout


@dataclass(eq=False)
class File:
    """One side of a changed file."""

    path: str
    entry: Entry
    content: bytes | None  # None: a submodule, or too large
    reason: str | None = None  # why it is not cut into chunks
    scope: str = "source"
    chunks: list[Row] = field(default_factory=list)
    is_left_out: bool = False  # of the count, by the settings
    name: str = ""  # as git has it; two odd names may be spelt as one `path`

    @cached_property
    def lines(self) -> list[bytes]:
        """Those that its chunks are ranges of."""
        return source.counted(self.path, self.saved_lines)

    @cached_property
    def saved_lines(self) -> list[bytes]:
        """Empty unless it is text."""
        unreadable = self.reason in (reasons.BINARY, reasons.UTF_16)
        return [] if unreadable else source.split_lines(self.content or b"")

    @cached_property
    def unique_lines(self) -> dict[bytes, int]:
        """The numbers of the lines that it has only once, in order."""
        stripped = [line.strip() for line in self.lines]
        counts = Counter(stripped)
        return {line: n for n, line in enumerate(stripped, 1) if line and counts[line] == 1}

    @cached_property
    def copies(self) -> Counter[tuple[str, str | None]]:
        """How many chunks have each symbol and hash."""
        return Counter((row.symbol, row.hash) for row in self.chunks)

    @cached_property
    def definitions(self) -> Counter[str]:
        """How often each symbol is defined. The later chunks of a long one are indented further."""
        indents = defaultdict(list)
        for row in self.chunks:
            line = self.lines[row.start_line - 1]
            indents[row.symbol].append(len(line) - len(line.lstrip()))
        return Counter(
            {symbol: each.count(min(each)) for symbol, each in indents.items() if symbol}
        )

    @cached_property
    def layout(self) -> layout.Tokens:
        return layout.Tokens(self.path, self.lines)
