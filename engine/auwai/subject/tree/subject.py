"""The chunks of the tree, as the material of a plan."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import orjson

from auwai.formats import source
from auwai.formats.tokens import estimate_tokens
from auwai.ledger import credit
from auwai.ledger.credit import Evidence, Span
from auwai.ledger.db.database import Database, among, under
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.index.sources import Sources
from auwai.ledger.journal import Journal
from auwai.ledger.judge import chosen_reads
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.log.event_types import Lease, ReadEntry
from auwai.ledger.marks import anchors, finding_queries
from auwai.lineage import diffs
from auwai.lineage.diffs import Text
from auwai.lineage.since_marked import Lineage
from auwai.planning.shelf import Items
from auwai.subject.base import Credited, Offer
from auwai.viewing import shown, targets
from auwai.viewing.handed import Handed, encoding_note
from auwai.workspace import Workspace

_MOST_TOKENS = 2**32  # of a chunk, so that a plan's sum is still a count


class Shortcut(NamedTuple):
    base: str  # the hash of the text that was read
    diff: str
    tokens: int
    note: str | None


class Chunks:
    def __init__(self, work: Workspace, with_diffs: bool, readers: Readers) -> None:
        self._work, self._with_diffs, self._readers = work, with_diffs, readers
        self._offered: dict[str, tuple[Chunk, bytes | None]] = {}

    def place(self, written: str | None) -> str:
        return targets.place(self._work, written)

    def waiting(self, path: str) -> Iterator[Items]:
        work, lineage = self._work, Lineage(self._work)

        def size(id: str, tokens: int) -> int:
            [chunk] = queries.chunks(work.db, "c.id = ?", id)
            short = self._as_diff(lineage, chunk, lineage.sources.text(chunk))
            return short.tokens if short else tokens

        for items in _unread(work.db, path, work.repo.config.counted_scopes, self._readers):
            if self._with_diffs and items.changed:
                items = items._replace(tokens=list(map(size, items.ids, items.tokens)))
            yield items

    def wanted(self, ids: Collection[str]) -> list[str]:
        db, readers = self._work.db, self._readers
        left = [
            c for c in chosen_reads.judged(db, queries.chunks_by_id(db, ids), readers) if not c.read
        ]
        if readers != ANYONE:
            own = self._work.as_reader(readers)
            again = queries.chunks_by_id(db, [chunk.id for chunk in left])
            left = [chunk for chunk in chosen_reads.judged(db, again, own) if not chunk.read]
        return [chunk.id for chunk in left]

    def offers(self, ids: list[str]) -> list[Offer] | set[str]:
        db, lineage = self._work.db, Lineage(self._work)
        chunks, offers = queries.chunks_by_id(db, ids), {}
        for chunk, anchor in zip(chunks, anchors.of_chunks(db, chunks), strict=True):
            text = lineage.sources.text(chunk)
            if text is None and is_own_index(db):
                return {chunk.path for chunk in chunks}
            self._offered[chunk.id] = chunk, text
            entry = ReadEntry(anchor)
            if text is not None and (digest := source.digest(text)) != chunk.hash:
                entry = entry._replace(shown=digest)  # another producer's hash may outlive an edit
            printed, tokens = None if text is None else source.as_text(text), chunk.tokens
            if short := self._with_diffs and self._as_diff(lineage, chunk, text):
                entry = entry._replace(via="diff", base=short.base)
                printed, tokens = short.diff, short.tokens
            handed = Handed(
                *(chunk.id, chunk.path, chunk.start_line, chunk.end_line, chunk.symbol, tokens),
                *(chunk.label, chunk.changed, printed, bool(short)),
                findings=finding_queries.open_findings_on(db, chunk),
                note=short.note if short else encoding_note(text),
            )
            offers[chunk.id] = Offer(handed, entry)
        return [offers[id] for id in ids]

    def remember(self, pieces: list[Handed]) -> None:
        parts: dict[Chunk, Sequence[Span]] = {}
        for piece in pieces:
            chunk, text = self._offered[piece.id]
            self._work.warn_unless_utf8(chunk.path, text)
            # Of an unfinished text, only note where it stands, so that a line number is checked.
            parts |= {chunk: []} if piece.chars_after else shown.whole([chunk])
        shown.remember(self._work, parts)

    def _as_diff(self, lineage: Lineage, chunk: Chunk, text: bytes | None) -> Shortcut | None:
        """The chunk as a diff from what was read, if that is less than half its size.

        Both texts must match their hashes, or the diff could hide a change.
        """
        if not chunk.changed or text is None or source.digest(text) != chunk.hash:
            return None
        before = lineage.predecessor(chunk, text)
        if before is None or source.digest(before.text) != before.hash:
            return None
        if self._readers != ANYONE:  # the reader must have read the old text in person
            own = self._work.as_reader(self._readers)
            if not chosen_reads.has_read_text(self._work.db, before.hash, own):
                return None
        diff = diffs.unified(
            Text.at(chunk.start_line, before.text), Text.at(chunk.start_line, text)
        )
        tokens = estimate_tokens(diff.encode())
        # A copy of what was read has an empty diff, and nobody has seen it in its new place.
        if not diff or tokens * 2 >= chunk.tokens:
            return None
        return Shortcut(before.hash, diff, tokens, encoding_note(before.text, text))

    def credit(self, journal: Journal, lease: Lease) -> Credited:
        db, sources = self._work.db, self._work.sources()
        ids = {entry.at.id for entry in lease.chunks}
        current = {chunk.id: chunk for chunk in queries.chunks_by_id(db, ids)}
        # Each read is anchored to the text that was handed out, so it cannot count for other text.
        earned = [
            entry
            for entry in lease.chunks
            if _as_shown(entry, current.get(entry.at.id), sources) and _base_stands(db, entry)
        ]
        credit.credit(journal, map(Evidence, earned), via="plan", segment=lease.segment)
        anchored = "c.key IN (SELECT chunk FROM anchors WHERE id = ? AND hash IS ?) AND v.read"
        read = {
            c for each in earned for c in queries.chunks(db, anchored, each.at.id, each.at.hash)
        }
        return Credited(len(read), sum(chunk.tokens for chunk in read))


def _unread(db: Database, path: str, scopes: Collection[str], readers: Readers) -> Iterator[Items]:
    if readers != ANYONE:
        unread = chosen_reads.chunks_under(db, path, readers, unread=True)
        for (file, scope, changed), alike in groupby(
            unread, attrgetter("path", "scope", "changed")
        ):
            if scope in scopes:
                sizes = {chunk.id: min(chunk.tokens, _MOST_TOKENS) for chunk in alike}
                yield Items(file, scope, changed, list(sizes), list(sizes.values()))
        return
    place, bounds = under("t.partition", path)
    # No two of our own chunks start on one line, and without ties the index gives the order.
    ties = "" if is_own_index(db) else ", c.end_line DESC, c.id"
    # The totals tell which files have any, so those that were read are not looked at.
    for file, scope, changed, columns in db.execute(
        f"""SELECT t.partition, t.scope, changed.value, (
                SELECT '[' || json_group_array(id) || ',' || json_group_array(tokens) || ']'
                FROM (SELECT c.id, min(c.tokens, {_MOST_TOKENS}) AS tokens
                      FROM chunks c CROSS JOIN coverage v ON v.chunk = c.key
                      WHERE c.path = t.partition AND c.scope = t.scope
                        AND NOT v.read AND v.stale = changed.value
                      ORDER BY c.start_line{ties}))
            FROM totals t CROSS JOIN json_each('[0, 1]') changed
            WHERE {place} AND t.partition NOT LIKE '%/'
              AND +t.scope IN (SELECT value FROM json_each(?))
              AND iif(changed.value, changed_chunks, chunks - read_chunks - changed_chunks)
            ORDER BY t.partition""",
        (*bounds, among(scopes)),
    ):
        yield Items(file, scope, bool(changed), *orjson.loads(columns))


def _as_shown(entry: ReadEntry, chunk: Chunk | None, sources: Sources) -> bool:
    if chunk is None or chunk.hash != entry.at.hash or entry.shown is None:
        return True
    text = sources.text(chunk)
    return text is not None and source.digest(text) == entry.shown


def _base_stands(db: Database, entry: ReadEntry) -> bool:
    """A diff is worth nothing once the read that it builds on has been undone."""
    read = (
        "SELECT 1 FROM anchors a JOIN reads r ON r.anchor = a.key WHERE a.hash = ? AND NOT undone"
    )
    return entry.via != "diff" or bool(db.row(read, entry.base))
