"""Showing code, marking it as read, taking that back, and labelling it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from auwai import freshness
from auwai.errors import InputError
from auwai.formats.fields import later_than, time_order
from auwai.formats.source import as_text
from auwai.ledger import credit
from auwai.ledger.credit import Sighting
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.index.partitions import NOTHING, Size, tokens_of
from auwai.ledger.index.queries import Chunk, Span
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import Readers
from auwai.ledger.log.event_types import LABEL_SET, LabelEntry, Labels
from auwai.ledger.marks import anchors, finding_queries
from auwai.ledger.marks.finding_queries import Finding
from auwai.subject.base import ReadResult
from auwai.subject.tree import file_reads, overview
from auwai.trace import Progress
from auwai.viewing import receipts, shown, targets
from auwai.viewing.handed import encoding_note
from auwai.viewing.receipts import Receipt
from auwai.workspace import Workspace

MAX_LABEL = 4096


@dataclass(frozen=True)
class Excerpt:
    chunk: Chunk
    first_line: int
    text: str | None  # None if the source is not at hand
    findings: list[Finding]
    note: str | None = None  # what its text does not say


def show(work: Workspace, target: str) -> tuple[list[Excerpt], str | None]:
    """And the folder, if the target is one."""
    freshness.ensure(work, targets.paths(work, [target]))
    with work.db.snapshot():
        selection, sources = targets.select(work, target), work.sources()
        excerpts = []
        for chunk in overview.with_renames(work, selection.chunks):
            first, last = credit.overlap(chunk.start_line, chunk.end_line, selection.span)
            text = sources.text(chunk)
            work.warn_unless_utf8(chunk.path, text)
            lines = (text or b"").split(b"\n")[first : last + 1]
            part = None if text is None else as_text(b"\n".join(lines))
            findings = finding_queries.open_findings_on(work.db, chunk)
            note = encoding_note(text)
            excerpts.append(Excerpt(chunk, chunk.start_line + first, part, findings, note))
        return excerpts, selection.folder


def remember_shown(work: Workspace, excerpts: Sequence[Excerpt], folder: str | None = None) -> None:
    parts = {}
    for each in excerpts:
        first = each.first_line - each.chunk.start_line
        # Without its source, all that there is to know of a chunk was shown.
        end = each.chunk.end_line - each.chunk.start_line
        last = end if each.text is None else first + each.text.count("\n")
        parts[each.chunk] = [(first, last)]
    shown.remember(work, parts, folder)
    receipts.add(work, (Receipt.of_text(each.chunk.id, each.text) for each in excerpts))


def read(work: Workspace, names: Sequence[str], progress: Progress | None = None) -> ReadResult:
    with freshness.writing(work, targets.paths(work, names)) as journal:
        files, parts, by_id = _named(work, names)
        in_view = queries.chunks_in(work.db, shown.views(work, files))
        unseen = shown.unseen(work, {**parts, **shown.whole(in_view)}) - by_id
        parts = {c: spans for c, spans in parts.items() if c.path not in files and c not in unseen}
        but = {chunk.id for chunk in unseen}
        also = list(credit.of_chunks(work.db, work.sources(), parts))
        file_reads.read(work, journal, files, but=but, also=also, progress=progress)
        whole = _size(files, but=[chunk for chunk in unseen if chunk.path in files])
        unseen = {c for c in Judge(work.db, work.own_marks()).chunks(unseen) if not c.read}
        result = _result(work.db, parts, len(unseen), whole)
    if unseen:
        first = min(unseen, key=lambda chunk: (chunk.path, chunk.start_line))
        more = f" and {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        work.warn(
            f"{first.path}:{first.start_line}{more} changed after you were shown the code, and "
            f"stays unread; `auwai show {first.path}`, then read it again"
        )
    return result


class _Named(NamedTuple):
    files: dict[str, Size]  # whole; a folder may have too many chunks to hold
    parts: dict[Chunk, list[Span]]
    by_id: set[Chunk]  # an id names one text, and no other


def _named(work: Workspace, names: Sequence[str]) -> _Named:
    named = _Named({}, {}, set())
    for name in names:
        if files := targets.whole_files(work, name):
            named.files.update(files)
            continue
        selection = targets.to_mark(work, name)
        for chunk in selection.chunks:
            span = credit.overlap(chunk.start_line, chunk.end_line, selection.span)
            named.parts.setdefault(chunk, []).append(span)
        if selection.is_id:
            named.by_id.update(selection.chunks)
    return named


def ranges(work: Workspace, names: Sequence[str]) -> dict[str, list[Span]]:
    freshness.ensure(work, targets.paths(work, names))
    named: dict[Chunk, list[Span]] = {}
    for selection in (targets.to_mark(work, name) for name in names):
        for chunk in selection.chunks:
            span = credit.overlap(chunk.start_line, chunk.end_line, selection.span)
            named[chunk] = credit.joined([*named.get(chunk, ()), span])
    return {c.id: [] if spans == [(0, c.lines - 1)] else spans for c, spans in named.items()}


def _size(files: dict[str, Size], but: list[Chunk]) -> Size:
    return Size(
        sum(size.chunks for size in files.values()) - len(but),
        sum(size.tokens for size in files.values()) - sum(tokens_of(chunk) for chunk in but),
    )


def read_seen(work: Workspace, sightings: Sequence[Sighting], call: str | None) -> ReadResult:
    with freshness.writing(work, {sighting.path for sighting in sightings}) as journal:
        if credit.was_credited(work.db, call):
            return ReadResult(0, 0)
        sources = work.sources()
        parts = credit.matching(work.db, sources, sightings)
        shown.remember(work, parts)
        evidence = credit.of_chunks(work.db, sources, parts)
        credit.credit(journal, evidence, via="hook", call=call or None)
        return _result(work.db, parts)


def _result(
    db: Database, touched: dict[Chunk, list[Span]], changed: int = 0, more: Size = NOTHING
) -> ReadResult:
    in_part = (c.id for c, spans in touched.items() if (0, c.end_line - c.start_line) not in spans)
    query = """SELECT count(*) FROM json_each(?) CROSS JOIN chunks c ON c.id = value
               JOIN coverage v ON v.chunk = c.key WHERE NOT v.read"""
    unfinished = db.value(query, among(in_part))
    tokens = sum(chunk.tokens for chunk in touched)
    return ReadResult(len(touched) + more.chunks, tokens + more.tokens, unfinished, changed)


def undo(work: Workspace, names: Sequence[str], readers: Readers) -> ReadResult:
    """Cancel every read of the chunks that are named, whole or in part."""
    with freshness.writing(work, targets.paths(work, names)) as journal:
        chosen = {c: None for name in names for c in targets.to_mark(work, name).chunks}
        undone = credit.cancel(journal, chosen, readers)
    return ReadResult(len(undone), sum(chunk.tokens for chunk in undone))


def label(work: Workspace, target: str, text: str) -> Chunk:
    if len(text) > MAX_LABEL:
        raise InputError(f"a label has at most {MAX_LABEL:,} characters; use `record` for more")
    with freshness.writing(work, targets.paths(work, [target])) as journal:
        chunk, _ = targets.one_chunk(work, target)
        query = """SELECT l.time FROM chunks c JOIN anchors a ON a.chunk = c.key
                   JOIN labels l ON l.anchor = a.key WHERE c.id = ?"""
        times = work.db.column(query, chunk.id)
        entry = LabelEntry(anchors.of_chunk(work.db, chunk), text.strip())
        time = later_than(max(times, key=time_order, default=""))
        journal.append(LABEL_SET, Labels([entry]), time=time)
        journal.settle()
        return queries.chunks_by_id(work.db, [chunk.id])[0]
