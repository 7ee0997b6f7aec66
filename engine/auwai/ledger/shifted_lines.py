"""Finding lines that were shown some time ago, wherever edits have pushed them since."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from auwai.formats import source
from auwai.ledger.credit import Sighting
from auwai.ledger.db.database import Database
from auwai.ledger.index import queries

_FILES_KEPT = 32


class _Match(NamedTuple):
    at: int  # among the lines that were shown
    seen: Sighting


class _File:
    def __init__(self, db: Database, root: Path, path: str) -> None:
        places = [(c.start_line, c.end_line) for c in queries.chunks(db, "c.path = ?", path)]
        content = source.read_lines(root, path) if places else None
        lines = list(map(source.as_text, content or ()))
        self.text = _joined(lines)
        self._blank = {number for number, line in enumerate(lines, 1) if not line.strip()}
        self._openings: dict[str, list[Sighting]] = defaultdict(list)
        self._is_unique: dict[int, bool] = {}
        for first, last in places:
            if own := lines[first - 1 : last]:
                self._openings[own[0]].append(Sighting(path, first, own))

    def chunks_in(self, lines: list[str]) -> Iterator[_Match]:
        """Those that are there whole. Of two equal chunks, nothing says which one was seen."""
        for at, line in enumerate(lines):
            for chunk in self._openings.get(line, ()):
                if lines[at : at + len(chunk.lines)] == chunk.lines and self._occurs_once(chunk):
                    yield _Match(at, chunk)

    def has_same_ends(self, chunk: Sighting, lines: Sequence[str], at: int) -> bool:
        """Whether a blank line beside it was blank in `lines` too. Beyond the ends of the file
        there may be other output."""
        return not any(
            0 <= at + offset < len(lines)
            and lines[at + offset].strip()
            and chunk.first_line + offset in self._blank
            for offset in (-1, len(chunk.lines))
        )

    def _occurs_once(self, chunk: Sighting) -> bool:
        if chunk.first_line not in self._is_unique:
            text = _joined(chunk.lines)
            self._is_unique[chunk.first_line] = self.text.find(text) == self.text.rfind(text)
        return self._is_unique[chunk.first_line]


class Shifts:
    """It only proposes places: `credit.matching` checks each against the source."""

    def __init__(self, db: Database, root: Path) -> None:
        self._file = lru_cache(_FILES_KEPT)(partial(_File, db, root))

    def find(self, paths: Sequence[str], lines: Sequence[str]) -> list[Sighting]:
        """The chunks that stand whole in `lines`, and occur only once in all these files."""
        files = list(map(self._file, paths))
        return [
            seen
            for file in files
            for at, seen in file.chunks_in(list(lines))
            if file.has_same_ends(seen, lines, at)
            and not any(_joined(seen.lines) in other.text for other in files if other is not file)
        ]

    def follow(self, path: str, lines: Sequence[str]) -> list[Sighting]:
        """For lines that followed each other in one file. Those around a whole chunk go along with
        it, so that one which was read in two halves adds up."""
        matches = self._file(path).chunks_in(list(lines))
        # Where each shift begins, and the number that `lines[0]` would have under it.
        runs = groupby(matches, lambda each: each.seen.first_line - each.at)
        starts = [(next(run).at, origin) for origin, run in runs]
        # With the line above the chunk, so that `credit.matching` can tell if that is gone.
        firsts = [0, *(max(at - 1, 0) for at, _ in starts[1:])]
        ends = [*(at for at, _ in starts[1:]), len(lines)]
        return [
            Sighting(path, origin + first, lines[first:end])
            for (_, origin), first, end in zip(starts, firsts, ends, strict=False)
        ]


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(["", *lines, ""])
