"""Chunks' source, as it is in the working tree."""

from pathlib import Path
from typing import NamedTuple

from auwai.formats import source
from auwai.ledger.db.database import Database
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk


class Lines(NamedTuple):
    """As much of a chunk as it takes to find its text."""

    path: str
    start_line: int
    end_line: int
    hash: str


class Sources:
    """Reads chunks' lines from the working tree, a file at a time."""

    def __init__(self, db: Database, root: Path) -> None:
        self._root = root
        self._own_index = is_own_index(db)
        self._path = ""
        self._saved: list[bytes] = []
        self._counted: list[bytes] = []

    def text(self, chunk: Chunk | Lines) -> bytes | None:
        """The chunk's text, if it is at hand. Another producer's hash cannot be checked."""
        self._open(chunk.path)
        text = _range(self._counted, chunk)
        differs = text is not None and self._own_index and source.digest(text) != chunk.hash
        return None if differs else text

    def as_saved(self, chunk: Chunk) -> bytes | None:
        """What another program sees at the chunk's lines, unchecked. In a notebook that is JSON."""
        self._open(chunk.path)
        return _range(self._saved, chunk)

    def line(self, path: str, number: int) -> bytes:
        """As saved; empty beyond either end of the file."""
        self._open(path)
        return self._saved[number - 1] if 1 <= number <= len(self._saved) else b""

    def _open(self, path: str) -> None:
        if path != self._path:
            self._path, self._saved = path, source.read_lines(self._root, path) or []
            self._counted = source.counted(path, self._saved) if self._own_index else self._saved


def _range(lines: list[bytes], chunk: Chunk | Lines) -> bytes | None:
    if not 1 <= chunk.start_line <= chunk.end_line <= len(lines):
        return None
    return b"\n".join(lines[chunk.start_line - 1 : chunk.end_line])
