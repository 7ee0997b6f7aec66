"""The one path from evidence, who was shown which lines of which text, to read events."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from auwai.formats.source import as_text, digest, is_utf8
from auwai.ledger.db.database import Database, among, as_json
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk, Span
from auwai.ledger.index.sources import Sources
from auwai.ledger.journal import Journal, batches
from auwai.ledger.judge.readers import Reader, Readers
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import READ, READ_UNDONE, ReadEntry, Reads, UndoEntry, Undos
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors


@dataclass(frozen=True)
class Sighting:
    """Lines that someone was shown, without their line ends."""

    path: str  # relative to the root
    first_line: int
    lines: Sequence[str]


class Evidence(NamedTuple):
    """What was shown of one chunk."""

    entry: ReadEntry  # the read that all of it would earn
    spans: Sequence[Span] | None = None  # offsets in the chunk; None for all of it
    length: int = 0  # of the chunk, in lines
    text: bytes | None = None  # with it, blank lines need no showing


def credit(
    journal: Journal,
    evidence: Iterable[Evidence],
    *,
    via: str | None = None,
    call: str | None = None,
    segment: int | None = None,
    by: Actor | None = None,
    time: str | None = None,
    repeatable: bool = False,
    settle: bool = True,
) -> None:
    """Log the reads. `repeatable` says that other ledgers may come by the same evidence: then the
    content is the identity, and it counts once when they merge. Without `settle`, coverage is
    added up once, as the transaction ends."""
    for entries in batches(entry for each in evidence for entry in entries_of(each)):
        body = Reads(entries, via, call, segment)
        identity = _identity(body) if repeatable else None
        journal.append(READ, body, time=time, by=by, identity=identity)
    if settle:
        journal.settle()


def _identity(body: Reads) -> str:
    """Without the sizes, which the same event lacks if an earlier release made it."""
    bare = [entry._replace(tokens=None, lines=None) for entry in body.chunks]
    return digest(as_json(codec.encode(body._replace(chunks=bare))).encode())


def was_credited(db: Database, call: str | None) -> bool:
    return bool(db.row("SELECT 1 FROM calls WHERE call = ?", call))


def entries_of(evidence: Evidence) -> list[ReadEntry]:
    """Each span takes in the blank lines beside it, so that adding spans up needs no source."""
    if evidence.spans is None:
        return [evidence.entry]
    lines = [] if evidence.text is None else evidence.text.split(b"\n")
    widened = []
    for first, last in evidence.spans:
        while lines and first > 0 and not lines[first - 1].strip():
            first -= 1
        while last + 1 < len(lines) and not lines[last + 1].strip():
            last += 1
        widened.append((first, last))
    if (runs := joined(widened)) == [(0, evidence.length - 1)]:
        return [evidence.entry]
    return [evidence.entry._replace(part=(*span, evidence.length)) for span in runs]


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order; those that overlap or touch become one."""
    runs: list[Span] = []
    for first, last in sorted(spans):
        if runs and first <= runs[-1][1] + 1:
            runs[-1] = runs[-1][0], max(runs[-1][1], last)
        else:
            runs.append((first, last))
    return runs


def overlap(start_line: int, end_line: int, lines: Span | None) -> Span:
    """The part of a chunk that these lines of its file cover, as offsets; all of it for None."""
    first, last = lines or (start_line, end_line)
    return max(first - start_line, 0), min(last, end_line) - start_line


def whole_reads(db: Database, chunks: Collection[Chunk]) -> dict[Chunk, ReadEntry]:
    """What all of each of these current chunks would earn."""
    return {
        chunk: ReadEntry(anchor, tokens=chunk.tokens, lines=chunk.lines)
        for chunk, anchor in zip(chunks, anchors.of_chunks(db, chunks), strict=True)
    }


def of_chunks(db: Database, sources: Sources, shown: dict[Chunk, list[Span]]) -> Iterator[Evidence]:
    """The evidence that these parts of current chunks were shown."""
    for chunk, entry in whole_reads(db, shown).items():
        if (0, chunk.lines - 1) in shown[chunk]:
            yield Evidence(entry)
        else:
            yield Evidence(entry, shown[chunk], chunk.lines, sources.text(chunk))


def of_files(db: Database, paths: Collection[str], but: Collection[str]) -> list[Evidence]:
    """The evidence that these files were shown whole, `but` for the chunks with these ids. It
    must be credited before the index can change."""
    return [Evidence(entry) for entry in anchors.of_files(db, paths) if entry.at.id not in but]


def matching(
    db: Database, sources: Sources, sightings: Iterable[Sighting]
) -> dict[Chunk, list[Span]]:
    """The parts of current chunks that were sighted. Where any line differs, the chunk has none."""
    shown, shortened = defaultdict(list), set()
    for seen in sightings:
        lines = (seen.first_line, seen.first_line + len(seen.lines) - 1)
        for chunk in queries.overlapping(db, seen.path, *lines) if seen.lines else ():
            first, last = overlap(chunk.start_line, chunk.end_line, lines)
            skip = chunk.start_line + first - seen.first_line
            theirs = list(seen.lines[skip : skip + last - first + 1])
            text = sources.text(chunk) and sources.as_saved(chunk)
            if text is not None and _are_same(text.split(b"\n")[first : last + 1], theirs):
                shown[chunk].append((first, last))
                if _has_lost_an_end(sources, chunk, seen):
                    shortened.add(chunk)
    return {chunk: spans for chunk, spans in shown.items() if chunk not in shortened}


def _are_same(saved: list[bytes], shown: list[str]) -> bool:
    """Bytes that are not UTF-8 all look alike when shown, so an edit to them could not be told."""
    return list(map(as_text, saved)) == shown and all(map(is_utf8, saved))


def _has_lost_an_end(sources: Sources, chunk: Chunk, seen: Sighting) -> bool:
    """Whether text was shown right beside the chunk where there is none now. Without its decorator
    or its last check, a function is other code, though all its lines were seen."""
    for number in (chunk.start_line - 1, chunk.end_line + 1):
        at, now = number - seen.first_line, as_text(sources.line(chunk.path, number))
        was = seen.lines[at] if 0 <= at < len(seen.lines) else now
        if not now.strip() and was.strip(" \t") != now.strip(" \t"):
            return True
    return False


def cancel(
    journal: Journal, chunks: Iterable[Chunk], readers: Readers, *, only_via: Collection[str] = ()
) -> list[Chunk]:
    """Undo these readers' reads. Returns the chunks that had any."""
    by_id = {chunk.id: chunk for chunk in chunks}
    cancelled, undone = defaultdict(set), set()
    query = f"""SELECT c.id, r.event, r.via, r.author, r.session, r.agent, {anchors.COLUMNS}
                FROM json_each(?) CROSS JOIN chunks c ON c.id = value
                JOIN anchors a ON a.chunk = c.key JOIN reads r ON r.anchor = a.key
                WHERE NOT r.undone"""
    for id, event, via, author, session, agent, *columns in journal.db.rows(query, among(by_id)):
        if (not only_via or via in only_via) and readers.allow(Reader(author, session, agent)):
            cancelled[anchors.from_columns(columns)].add(event)
            undone.add(by_id[id])
    for batch in batches(UndoEntry(anchor, sorted(each)) for anchor, each in cancelled.items()):
        journal.append(READ_UNDONE, Undos(batch))
    return list(undone)
