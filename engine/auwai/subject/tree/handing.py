"""Handing chunks out to a plan or a sitting, and crediting what was handed out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby
from operator import attrgetter

import orjson

from auwai.formats import source
from auwai.formats.tokens import estimate_tokens
from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.db.database import Database, among, under
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk, Span
from auwai.ledger.index.sources import Sources
from auwai.ledger.journal import Journal
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.log.event_types import ReadEntry, Start
from auwai.ledger.marks import finding_queries
from auwai.lineage import diffs
from auwai.lineage.diffs import Text
from auwai.lineage.since_marked import Earlier, Lineage
from auwai.subject.base import Items, Offer, Outdated, Places, ReadResult
from auwai.subject.tree import overview
from auwai.viewing import receipts, shown
from auwai.viewing.handed import NOT_UTF8, Handed, encoding_note
from auwai.workspace import Workspace

_MOST_TOKENS = 2**32  # of a chunk, so that a plan's sum is still a count


def waiting(
    work: Workspace, places: Places, readers: Readers, *, as_diffs: bool
) -> Iterator[Items]:
    db, scopes = work.db, work.repo.config.counted_scopes
    renamed = overview.renamed(work, places)
    # `totals` knows nothing of a choice of readers, nor of renamed code.
    apart = places if readers != ANYONE else sorted({chunk.path for chunk in renamed})
    unread = overview.listed(db, apart, readers, renamed, unread=True)
    found = [
        Items(file, scope, changed, list(sizes), list(sizes.values()))
        for (file, scope, changed), alike in groupby(unread, attrgetter("path", "scope", "changed"))
        if scope in scopes
        for sizes in [{chunk.id: min(chunk.tokens, _MOST_TOKENS) for chunk in alike}]
    ]
    rest = (each for place in places if readers == ANYONE for each in _unread(db, place, scopes))
    for items in chain(found, (each for each in rest if each.path not in apart)):
        if as_diffs and items.changed:
            chunks = queries.chunks_by_id(db, items.ids)
            offered = _offers(work, chunks, renamed, readers, as_diffs=True, lenient=True)
            tokens = [min(offered[id].handed.tokens, _MOST_TOKENS) for id in items.ids]
            items = items._replace(tokens=tokens)
        yield items


def _unread(db: Database, path: str, scopes: Collection[str]) -> Iterator[Items]:
    place, bounds = under("t.partition", path)
    # No two of our own chunks start on one line, and without ties the index gives the order.
    ties = "" if is_own_index(db) else ", c.end_line DESC, c.id"
    # The totals tell which files have any, so those that were read are not looked at.
    query = f"""SELECT t.partition, t.scope, changed.value, (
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
                ORDER BY t.partition"""
    for file, scope, changed, columns in db.execute(query, (*bounds, among(scopes))):
        yield Items(file, scope, bool(changed), *orjson.loads(columns))


def whole_definitions(db: Database, ids: Sequence[str]) -> list[str]:
    """A long one has several chunks. For text with no symbol, its file."""
    return [
        other.id
        for chunk in queries.chunks_by_id(db, ids)
        for other in queries.chunks_in(db, [chunk.path])
        if not chunk.symbol or f"{other.symbol}.".startswith(f"{chunk.symbol}.")
    ]


def offers(work: Workspace, ids: Sequence[str], readers: Readers, *, as_diffs: bool) -> list[Offer]:
    chunks = queries.chunks_by_id(work.db, ids)
    renamed = overview.renamed(work, sorted({chunk.path for chunk in chunks}))
    found = _offers(work, chunks, renamed, readers, as_diffs=as_diffs)
    return [found[id] for id in ids]


def _offers(
    work: Workspace,
    chunks: list[Chunk],
    renamed: Mapping[Chunk, Sequence[Earlier]],
    readers: Readers,
    *,
    as_diffs: bool,
    lenient: bool = False,
) -> dict[str, Offer]:
    """Unless it is `lenient`, the index must be in step with the source."""
    db, lineage, found = work.db, Lineage(work), {}
    # The reader must have read the old text in person.
    judge = Judge(db, readers if readers == ANYONE else work.as_reader(readers))
    for chunk, entry in credit.whole_reads(db, chunks).items():
        text, is_changed = lineage.sources.text(chunk), chunk.changed or chunk in renamed
        if text is None and is_own_index(db) and not lenient:
            raise Outdated({chunk.path for chunk in chunks})
        if text is not None and (digest := source.digest(text)) != chunk.hash:
            entry = entry._replace(shown=digest)  # another producer's hash may outlive an edit
        printed = None if text is None else source.as_text(text)
        findings = finding_queries.open_findings_on(db, chunk)
        handed = Handed.of_chunk(chunk, printed, findings, encoding_note(text))
        handed = replace(handed, changed=is_changed)
        found[chunk.id] = Offer(handed, entry)
        if as_diffs and is_changed and text is not None and not entry.shown:
            for old in lineage.predecessors(chunk, renamed.get(chunk, ()))[:1]:
                start = Start(old.version.hash, old.version.path, old.version.symbol, old.id)
                if judge.has_read(start):
                    before = lineage.text_of(old) or b""
                    found[chunk.id] = _as_diff(handed, entry, start, before, text)
    return found


def _as_diff(whole: Handed, entry: ReadEntry, start: Start, before: bytes, text: bytes) -> Offer:
    """If that is less than half its size. Both texts must match their hashes, or the diff could
    hide a change."""
    diff = diffs.unified(Text.at(whole.start_line, before), Text.at(whole.start_line, text))
    tokens = estimate_tokens(diff.encode())
    # A copy of what was read has an empty diff, and nobody has seen it in its new place.
    if not diff or tokens * 2 >= whole.tokens or source.digest(before) != start.hash:
        return Offer(whole, entry)
    short = replace(whole, text=diff, tokens=tokens, is_diff=True, note=encoding_note(before, text))
    return Offer(short, entry.built_on([start], "diff"))


def remember(work: Workspace, pieces: Sequence[Handed]) -> None:
    for each in pieces:
        if NOT_UTF8 in (each.note or ""):
            work.warn_of_encoding(each.path)
    unfinished = {each.id for each in pieces if each.chars_after}
    parts: dict[Chunk, Sequence[Span]] = {}
    for chunk in queries.chunks_by_id(work.db, [each.id for each in pieces]):
        # Of an unfinished text, only note where it stands, so that a line number is checked.
        parts |= {chunk: []} if chunk.id in unfinished else shown.whole([chunk])
    shown.remember(work, parts)
    receipts.add(work, map(receipts.Receipt.of, pieces))


def credit_offers(
    work: Workspace, journal: Journal, offered: Sequence[ReadEntry], segment: int | None
) -> ReadResult:
    db, sources = work.db, work.sources()
    current = {chunk.id: chunk for chunk in queries.chunks_by_id(db, [e.at.id for e in offered])}
    # Each read is anchored to the text that was handed out, so it cannot count for other text.
    earned = [entry for entry in offered if _as_shown(entry, current.get(entry.at.id), sources)]
    credit.credit(journal, map(Evidence, earned), via="plan" if segment else None, segment=segment)
    anchored = "c.key IN (SELECT chunk FROM anchors WHERE id = ? AND hash IS ?) AND v.read"
    read = {c for each in earned for c in queries.chunks(db, anchored, each.at.id, each.at.hash)}
    begun = {current[e.at.id] for e in earned if e.part and e.at.id in current} - read
    changed = len({each.at.id for each in offered}) - len(read | begun)
    return ReadResult(len(read | begun), sum(c.tokens for c in read | begun), len(begun), changed)


def _as_shown(entry: ReadEntry, chunk: Chunk | None, sources: Sources) -> bool:
    if chunk is None or chunk.hash != entry.at.hash or entry.shown is None:
        return True
    text = sources.text(chunk)
    return text is not None and source.digest(text) == entry.shown
