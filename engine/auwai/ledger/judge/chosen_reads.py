"""Coverage by some readers only. It is worked out from the reads when asked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from auwai.ledger.db.database import Database, among, pages
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_counts
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.judge.readers import ANYONE, Reader, Readers, author_key

_CHUNKS_AT_ONCE = 2000
_COLUMNS = f"r.author, r.session, r.agent, r.base, {read_counts.COLUMNS}"


class _Made(NamedTuple):
    reader: Reader
    base: str | None
    read: Read


def _made(row: list[object]) -> _Made:
    return _Made(Reader._make(row[:3]), row[3], Read._make(row[4:]))  # type: ignore[arg-type]


def chunks_under(db: Database, path: str, readers: Readers, *, unread: bool) -> Iterator[Chunk]:
    found = queries.chunks_under(db, path, "NOT (v.read AND ?)", unread and readers == ANYONE)
    if readers == ANYONE:
        return found
    return (chunk for chunk in judged(db, found, readers) if not (chunk.read and unread))


def judged(db: Database, chunks: Iterable[Chunk], readers: Readers) -> Iterator[Chunk]:
    """The chunks, with `read` and `read_count` as these readers alone make them."""
    if readers == ANYONE:
        yield from chunks
        return
    judge = _Judge(db, readers)
    for batch in pages(chunks, _CHUNKS_AT_ONCE):
        made = _reads_of(db, batch)
        for chunk in batch:
            count = judge.count(made[chunk.id], chunk.end_line - chunk.start_line + 1)
            same = count == chunk.read_count
            yield chunk if same else replace(chunk, read=count > 0, read_count=count)


def authors_of(
    db: Database, chunks: Iterable[Chunk], readers: Readers
) -> Iterator[tuple[Chunk, set[str]]]:
    """Each chunk, with the authors who each read all of it; "" stands for those with no name."""
    judge = _Judge(db, readers)
    for batch in pages(chunks, _CHUNKS_AT_ONCE):
        made = _reads_of(db, batch)
        for chunk in batch:
            yield chunk, judge.authors(made[chunk.id], chunk.end_line - chunk.start_line + 1)


def has_read_text(db: Database, hash: str, readers: Readers) -> bool:
    return _Judge(db, readers).has_read(hash, None)


def _reads_of(db: Database, chunks: list[Chunk]) -> defaultdict[str, list[_Made]]:
    made = defaultdict(list)
    for id, *row in db.rows(
        f"""SELECT c.id, {_COLUMNS} FROM json_each(?) CROSS JOIN chunks c ON c.id = value
            JOIN anchors a ON a.chunk = c.key JOIN reads r ON r.anchor = a.key
            WHERE NOT r.undone""",
        among(chunk.id for chunk in chunks if chunk.read),
    ):
        made[id].append(_made(row))
    return made


class _Judge:
    """A diff counts for those readers only who also read the text that it started from."""

    def __init__(self, db: Database, readers: Readers) -> None:
        self._db, self._readers = db, readers
        self._texts: dict[str, list[_Made]] = {}

    def count(self, made: list[_Made], lines: int) -> int:
        if not made:
            return 0
        least = self._readers.at_least
        if least > 1 and len(self.authors(made, lines) - {""}) < least:
            return 0
        return read_counts.tally(self._standing(made, None), lines)[0]

    def authors(self, made: list[_Made], lines: int) -> set[str]:
        by_author = defaultdict(list)
        for each in made:
            by_author[author_key(each.reader)].append(each)
        return {
            a for a, own in by_author.items() if read_counts.tally(self._standing(own, a), lines)[0]
        }

    def _standing(self, made: list[_Made], author: str | None) -> list[Read]:
        return [
            each.read
            for each in made
            if self._readers.allow(each.reader)
            and (not each.base or all(self.has_read(hash, author) for hash in each.base.split()))
        ]

    def has_read(self, hash: str, author: str | None) -> bool:
        """The text, itself or by diffs from one that was read whole."""
        pending, texts = [hash], {}
        while pending:
            if (text := pending.pop()) not in texts:
                texts[text] = own = [
                    each
                    for each in self._reads_of_text(text)
                    if self._readers.allow(each.reader)
                    and author in (None, author_key(each.reader))
                ]
                pending += (base for each in own for base in (each.base or "").split())
        known: set[str] = set()
        size = -1
        while size < len(known):
            size = len(known)
            for text, own in reversed(texts.items()):
                reads = [each.read for each in own if known.issuperset((each.base or "").split())]
                if reads and read_counts.was_read_whole(reads):
                    known.add(text)
        return hash in known

    def _reads_of_text(self, hash: str) -> list[_Made]:
        if hash not in self._texts:
            query = f"""SELECT {_COLUMNS} FROM anchors a JOIN reads r ON r.anchor = a.key
                        WHERE a.hash = ? AND NOT r.undone"""
            self._texts[hash] = [_made(list(row)) for row in self._db.rows(query, hash)]
        return self._texts[hash]
