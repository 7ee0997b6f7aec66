"""Chunks' source: from the working tree, and as it was when they were read or found."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from auwai.formats import source
from auwai.ledger.database import Database
from auwai.ledger.producer import is_own_index
from auwai.ledger.queries import Chunk


class Tree:
    """Reads chunks' lines from the working tree, a file at a time."""

    def __init__(self, db: Database, root: Path) -> None:
        self._root = root
        self._own_index = is_own_index(db)
        self._path = ""
        self._saved: list[bytes] = []
        self._counted: list[bytes] = []

    def text(self, chunk: "Chunk | _Lines") -> bytes | None:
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


def _range(lines: list[bytes], chunk: "Chunk | _Lines") -> bytes | None:
    if not 1 <= chunk.start_line <= chunk.end_line <= len(lines):
        return None
    return b"\n".join(lines[chunk.start_line - 1 : chunk.end_line])


class _Lines(NamedTuple):
    path: str
    start_line: int
    end_line: int
    hash: str | None


Packed = tuple[str | None, bytes]  # a row of `texts`


def keep(db: Database, root: Path, paths: Iterable[str]) -> None:
    """Keep the text of the chunks in these files that have a read or a finding."""
    tree = Tree(db, root)
    wanted = """SELECT path, start_line, end_line, hash FROM chunks c
        WHERE path = ? AND hash IS NOT NULL
        AND EXISTS (SELECT 1 FROM anchors a WHERE a.chunk = c.key AND (
            EXISTS (SELECT 1 FROM reads WHERE anchor = a.key)
            OR EXISTS (SELECT 1 FROM findings WHERE anchor = a.key)
            OR EXISTS (SELECT 1 FROM finding_places WHERE anchor = a.key)))
        AND NOT EXISTS (SELECT 1 FROM texts WHERE hash = c.hash) ORDER BY start_line"""
    for path in paths:
        if os.path.isfile(os.path.join(root, path)):
            store(db, pack(tree, db.rows(wanted, path)))


def keep_text(db: Database, hash: str | None, text: bytes) -> None:
    store(db, [(hash, _compressed(text))])


def pack(tree: Tree, places: Iterable[tuple[str, int, int, str | None]]) -> list[Packed]:
    """The texts that are at hand. It needs no ledger, so another process can do it."""
    texts = ((place.hash, tree.text(place)) for place in map(_Lines._make, places))
    return [(hash, _compressed(text)) for hash, text in texts if hash and text is not None]


def store(db: Database, texts: list[Packed]) -> None:
    db.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", texts)


def _compressed(text: bytes) -> bytes:
    from isal.isal_zlib import compress  # zlib's format, in under half its time

    return compress(text, 1)


def kept(db: Database, hash: str | None) -> bytes | None:
    body = db.value("SELECT body FROM texts WHERE hash = ?", hash)
    try:
        return body and zlib.decompress(body)
    except (zlib.error, TypeError):
        return None  # `verify` reports it


def damaged(db: Database) -> list[str]:
    """Hashes whose text does not unpack or, where the hash is our own kind, does not match."""
    query = "SELECT hash, EXISTS (SELECT 1 FROM chunks WHERE hash = t.hash) FROM texts t"
    own_index = is_own_index(db)
    return [
        hash
        for hash, current in db.rows(query)
        if (text := kept(db, hash)) is None
        or (own_index and current and source.digest(text) != hash)
    ]
