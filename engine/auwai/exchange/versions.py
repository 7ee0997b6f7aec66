"""The chunks of a file as they were when someone marked it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.git.commits import Commit
from auwai.indexer.scan import chunk_rows, is_too_large, most_bytes, why_not_text
from auwai.indexer.survey import spelling
from auwai.ledger.db.database import Database
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.log.event_types import Anchor, Version
from auwai.ledger.marks import anchors, texts
from auwai.lineage.passage import Passage
from auwai.workspace import Workspace


@dataclass(eq=False, kw_only=True)
class Anchored(Passage):
    anchor: Anchor
    reach: tuple[int, int]  # its lines, with the blank ones on either side

    def keep_text(self, db: Database) -> None:
        """For diffs: it may be in no file now."""
        if self.content is not None:
            texts.keep_text(db, self.anchor.hash, self.content)


class File(NamedTuple):
    lines: list[bytes]
    passages: list[Anchored]
    content: Callable[[], bytes]  # as it is saved


NO_FILE = File([], [], bytes)


def passage_at(passages: list[Anchored], line: int) -> Anchored | None:
    """The innermost passage that holds the line; for a blank line, one beside it."""
    return min(
        (passage for passage in passages if passage.reach[0] <= line <= passage.reach[1]),
        key=lambda p: (not p.start_line <= line <= p.end_line, p.end_line - p.start_line),
        default=None,
    )


def _passage(anchor: Anchor, start: int, end: int, lines: list[bytes]) -> Anchored:
    first, last, text = start, end, None
    if 1 <= start <= end <= len(lines):
        text = b"\n".join(lines[start - 1 : end])
        while first > 1 and not lines[first - 2].strip():
            first -= 1
        # Tools point at the end of a file with the line after its last.
        while last <= len(lines) and not b"".join(lines[last : last + 1]).strip():
            last += 1
    version = Version(anchor.path, anchor.symbol, anchor.hash or "")
    return Anchored(version, start, end, lambda: text, anchor=anchor, reach=(first, last))


class Revision:
    """The code at a commit; with no commit, as it is now."""

    def __init__(self, work: Workspace, commit: Commit | None) -> None:
        self.commit = commit
        self._db, self._repo = work.db, work.repo
        self._sources = work.sources()
        self.file = lru_cache(32)(self._file)

    def has(self, path: str) -> bool:
        if self.commit:
            return path in self._files
        return bool(self._db.row("SELECT 1 FROM files WHERE path = ?", path))

    def paths(self) -> Iterable[str]:
        return self._files if self.commit else self._db.column("SELECT path FROM files")

    def _content(self, path: str) -> bytes:
        if self.commit:
            return self.commit.read(path, source.MAX_SHOWN_BYTES) if self.has(path) else b""
        return source.read_bytes(self._repo.root, path) or b""

    def _file(self, path: str) -> File:
        lines = self._lines(path) if self.commit else source.read_lines(self._repo.root, path) or []
        lines = source.counted(path, lines) if is_own_index(self._db) else lines
        return File(lines, self._passages(path, lines), cache(partial(self._content, path)))

    def _passages(self, path: str, lines: list[bytes]) -> list[Anchored]:
        if not self.commit:
            return [self._current(*each, 0, lines) for each in self._anchored(path)]
        if not is_own_index(self._db):
            return self._unchanged(path, lines)
        rows = chunk_rows(path, lines, "source")
        twins = Counter((row.symbol, row.hash) for row in rows)
        passages, after = [], ""
        for row in rows:
            place = (row.id, row.hash, row.path, row.symbol)
            anchor = Anchor(*place, self._is_unique(row), twins[row.symbol, row.hash], after)
            passages.append(_passage(anchor, row.start_line, row.end_line, lines))
            after = str(row.hash)[: anchors.AFTER_DIGITS]
        return passages

    def _anchored(self, path: str) -> Iterator[tuple[Chunk, Anchor]]:
        chunks = queries.chunks_in(self._db, [path])
        return zip(chunks, anchors.of_chunks(self._db, chunks), strict=True)

    def _current(self, chunk: Chunk, anchor: Anchor, shift: int, lines: list[bytes]) -> Anchored:
        at_hand = lines if self._sources.text(chunk) is not None else []
        return _passage(anchor, chunk.start_line + shift, chunk.end_line + shift, at_hand)

    def _unchanged(self, path: str, old: list[bytes]) -> list[Anchored]:
        """We cannot make another producer's hashes, so take its chunks whose lines have lasted."""
        new = source.read_lines(self._repo.root, path) or []
        matcher = SequenceMatcher(None, old, new, autojunk=len(new) > 2000)
        runs = [(0, 0, len(new))] if old == new else matcher.get_matching_blocks()
        return [
            self._current(chunk, anchor, then - now, old)
            for chunk, anchor in self._anchored(path)
            for then, now, length in runs
            if now < chunk.start_line and chunk.end_line <= now + length
        ]

    def _is_unique(self, row: Row) -> bool:
        holders = self._db.column("SELECT id FROM chunks WHERE hash = ? LIMIT 2", row.hash)
        # Unique lets a mark follow its text. Where the text is elsewhere now, that must not be
        # a twin which was there all along.
        return holders == [row.id] or (len(holders) == 1 and self._hash_counts[row.hash] == 1)

    @cached_property
    def _files(self) -> set[str]:
        names = self.commit.files if self.commit else {}
        return {name for name in names if spelling(name) == name}

    @cached_property
    def _hash_counts(self) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        for path in self._files:
            if self._same_on_disk(path) is not None:
                counts.update(chunk.hash for chunk in queries.chunks_in(self._db, [path]))
            else:
                counts.update(row.hash for row in chunk_rows(path, self._lines(path), "source"))
        return counts

    def _same_on_disk(self, path: str) -> bytes | None:
        """The file's content if it is the commit's, which spares a run of git."""
        content = b"".join(line + b"\n" for line in source.read_lines(self._repo.root, path) or ())
        return content if self.commit and self.commit.holds(path, content) else None

    def _lines(self, path: str) -> list[bytes]:
        """No lines, for a file that the indexer would skip."""
        if not self.commit or path not in self._files:
            return []
        config = self._repo.config
        content = self._same_on_disk(path) or self.commit.read(path, most_bytes(path, config) + 1)
        is_skipped = is_too_large(path, content, config) or why_not_text(path, content)
        return [] if is_skipped else source.split_lines(content)
