"""Showing code, marking it as read, taking that back, and labelling it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from auwai import freshness
from auwai.errors import InputError
from auwai.formats.fields import later_than, time_order
from auwai.formats.source import as_text
from auwai.ledger import anchors, credit, finding_queries, queries, texts
from auwai.ledger.credit import Sighting, Span
from auwai.ledger.database import Database, among
from auwai.ledger.event_types import LABEL_SET, READ_UNDONE, LabelEntry, Labels, UndoEntry, Undos
from auwai.ledger.finding_queries import Finding
from auwai.ledger.journal import Journal, batches
from auwai.ledger.queries import Chunk
from auwai.ledger.readers import Reader, Readers
from auwai.ledger.texts import Packed
from auwai.review import shown, targets
from auwai.review.handed import encoding_note
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.indexer.pipeline import Progress

MAX_LABEL = 4096
_CHUNKS_IN_A_STEP = 5000
_STEPS_FOR_A_WORKER = 3  # fewer do not repay its start
_CACHE_MEGABYTES = 120  # ids and hashes are random, so each step writes all over their indexes


@dataclass(frozen=True)
class ReadResult:
    chunks: int  # how many the command touched
    tokens: int
    partial: int = 0  # of those, how many still have unread lines
    changed: int = 0  # more were named, but changed after this session was shown them
    units: int = 0  # of a change


@dataclass(frozen=True)
class Excerpt:
    chunk: Chunk
    first_line: int
    text: str | None  # None if the source is not at hand
    findings: list[Finding]
    note: str | None = None  # what its text does not say


def show(work: Workspace, target: str, *, remember: bool) -> list[Excerpt]:
    freshness.ensure(work, targets.paths(work, [target]))
    with work.db.snapshot():
        selection, tree = targets.select(work, target), work.tree()
        excerpts = []
        for chunk in selection.chunks:
            first, last = credit.overlap(chunk.start_line, chunk.end_line, selection.span)
            text = tree.text(chunk)
            work.warn_unless_utf8(chunk.path, text)
            part = (
                None if text is None else as_text(b"\n".join(text.split(b"\n")[first : last + 1]))
            )
            findings = finding_queries.open_findings_on(work.db, chunk)
            note = encoding_note(text)
            excerpts.append(Excerpt(chunk, chunk.start_line + first, part, findings, note))
        if remember:
            remember_shown(work, excerpts, selection.folder)
        return excerpts


def remember_shown(work: Workspace, excerpts: Sequence[Excerpt], folder: str | None = None) -> None:
    parts = {}
    for each in excerpts:
        first = each.first_line - each.chunk.start_line
        # Without its source, all that there is to know of a chunk was shown.
        last = (
            each.chunk.end_line - each.chunk.start_line
            if each.text is None
            else first + each.text.count("\n")
        )
        parts[each.chunk] = [(first, last)]
    shown.remember(work, parts, folder)


def read(work: Workspace, names: Sequence[str], progress: "Progress | None" = None) -> ReadResult:
    with freshness.writing(work, targets.paths(work, names)) as journal:
        parts: dict[Chunk, list[Span]] = {}
        by_id = set()
        for selection in (targets.to_mark(work, name) for name in names):
            for chunk in selection.chunks:
                span = credit.overlap(chunk.start_line, chunk.end_line, selection.span)
                parts.setdefault(chunk, []).append(span)
                if selection.is_id:
                    by_id.add(chunk)  # an id names one text, and no other
        unseen = shown.unseen(work, parts) - by_id
        for chunk in unseen:
            del parts[chunk]
        _credit_in_steps(work, journal, parts, progress)
        unseen = {chunk for chunk in unseen if not chunk.read}
        result = _result(work.db, parts, len(unseen))
    if unseen:
        first = min(unseen, key=lambda chunk: (chunk.path, chunk.start_line))
        more = f" and {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        work.warn(
            f"{first.path}:{first.start_line}{more} changed after you were shown the code, and "
            f"stays unread; `auwai show {first.path}`, then read it again"
        )
    return result


def _credit_in_steps(
    work: Workspace, journal: Journal, parts: dict[Chunk, list[Span]], progress: "Progress | None"
) -> None:
    steps, done = list(batches(parts, _CHUNKS_IN_A_STEP)), 0
    with work.db.caching(_CACHE_MEGABYTES), _packing_texts(work, steps) as packed:
        evidence = credit.of_chunks(work.db, work.tree(), parts, at_once=True)
        for step in steps:
            credit.credit(journal, islice(evidence, len(step)), settle=False)
            texts.store(work.db, ready := next(packed, []))
            journal.settle(keep_texts=not ready)
            if progress and len(steps) > 1:
                progress(done := done + len(step), len(parts))


@contextmanager
def _packing_texts(work: Workspace, steps: list[list[Chunk]]) -> Iterator[Iterator[list[Packed]]]:
    """Each step's texts, made ready on another core. It ends early if the worker does."""
    if not work.processes or len(steps) < _STEPS_FOR_A_WORKER:
        yield iter(())
        return
    from concurrent.futures import BrokenExecutor

    from auwai import processes

    def while_it_lives(results: Iterator[list[Packed]]) -> Iterator[list[Packed]]:
        with suppress(BrokenExecutor):
            yield from results

    places = ([(c.path, c.start_line, c.end_line, c.hash) for c in step] for step in steps)
    with processes.mapped(partial(texts.pack, work.tree()), places, 1) as packed:
        yield while_it_lives(packed)


def read_seen(work: Workspace, sightings: Sequence[Sighting], call: str | None) -> ReadResult:
    with freshness.writing(work, {sighting.path for sighting in sightings}) as journal:
        if credit.was_credited(work.db, call):
            return ReadResult(0, 0)
        tree = work.tree()
        parts = credit.matching(work.db, tree, sightings)
        shown.remember(work, parts)
        credit.credit(
            journal, credit.of_chunks(work.db, tree, parts), via="hook", call=call or None
        )
        return _result(work.db, parts)


def _result(db: Database, touched: dict[Chunk, list[Span]], changed: int = 0) -> ReadResult:
    in_part = (c.id for c, spans in touched.items() if (0, c.end_line - c.start_line) not in spans)
    unfinished = db.value(
        """SELECT count(*) FROM json_each(?) CROSS JOIN chunks c ON c.id = value
           JOIN coverage v ON v.chunk = c.key WHERE NOT v.read""",
        among(in_part),
    )
    return ReadResult(len(touched), sum(chunk.tokens for chunk in touched), unfinished, changed)


def undo(work: Workspace, names: Sequence[str], readers: Readers) -> ReadResult:
    """Cancel every read of the chunks that are named, whole or in part."""
    with freshness.writing(work, targets.paths(work, names)) as journal:
        chosen = {c: None for name in names for c in targets.to_mark(work, name).chunks}
        undone = cancel_reads(journal, chosen, readers)
    return ReadResult(len(undone), sum(chunk.tokens for chunk in undone))


def cancel_reads(
    journal: Journal, chunks: Iterable[Chunk], readers: Readers, *, only_via: Collection[str] = ()
) -> list[Chunk]:
    """Returns the chunks that had any."""
    entries: list[UndoEntry] = []
    undone = []
    for chunk in chunks:
        cancelled = defaultdict(set)
        for event, via, author, session, agent, *columns in journal.db.rows(
            f"""SELECT r.event, r.via, r.author, r.session, r.agent, {anchors.COLUMNS}
                FROM chunks c JOIN anchors a ON a.chunk = c.key JOIN reads r ON r.anchor = a.key
                WHERE c.id = ? AND NOT r.undone""",
            chunk.id,
        ):
            if (not only_via or via in only_via) and readers.allow(Reader(author, session, agent)):
                cancelled[anchors.from_columns(columns)].add(event)
        entries += (UndoEntry(anchor, sorted(events)) for anchor, events in cancelled.items())
        if cancelled:
            undone.append(chunk)
    for batch in batches(entries):
        journal.append(READ_UNDONE, Undos(batch))
    return undone


def label(work: Workspace, target: str, text: str) -> Chunk:
    if len(text) > MAX_LABEL:
        raise InputError(f"a label has at most {MAX_LABEL:,} characters; use `record` for more")
    with freshness.writing(work, targets.paths(work, [target])) as journal:
        chunk, _ = targets.one_chunk(work, target)
        times = work.db.column(
            """SELECT l.time FROM chunks c JOIN anchors a ON a.chunk = c.key
               JOIN labels l ON l.anchor = a.key WHERE c.id = ?""",
            chunk.id,
        )
        entry = LabelEntry(anchors.of_chunk(work.db, chunk), text.strip())
        time = later_than(max(times, key=time_order, default=""))
        journal.append(LABEL_SET, Labels([entry]), time=time)
        journal.settle()
        return queries.chunks_by_id(work.db, [chunk.id])[0]
