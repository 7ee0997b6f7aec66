"""The files of the page, with their chunks and source. `page/pieces.js` reads this shape."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any

from auwai.formats import source
from auwai.formats.fields import time_order
from auwai.ledger.index import queries, uncounted
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.judge.readers import Readers
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage.since_marked import Lineage
from auwai.reports import page_readers
from auwai.reports.page_findings import is_standing
from auwai.reports.page_readers import Roster
from auwai.reports.page_room import Room
from auwai.subject.base import EVERYWHERE, Places, Subject
from auwai.subject.tree import overview
from auwai.workspace import Workspace

_POINTS = 500

Point = tuple[int, int, float]  # milliseconds since 1970; the chunks and tokens read by then


def collect(subject: Subject, found: list[Finding], room: Room, roster: Roster) -> dict[str, Any]:
    work, chunks = subject.work, list(subject.counted_chunks())
    counted = {path: list(group) for path, group in groupby(chunks, lambda chunk: chunk.path)}
    flagged = {each.path for f in filter(is_standing, found) for each in f.locations if each.path}
    # A finding on a deleted or vendored file still belongs to its folder.
    others = {
        path: list(queries.chunks(work.db, "c.path = ?", path))
        for path in flagged - counted.keys()
        if not path.endswith("/")
    }
    files = counted | others

    def priority(path: str) -> tuple[bool, bool, str]:
        return path not in flagged, not any(c.read or c.changed for c in files[path]), path

    contents = {
        path: text_of(work, path, files[path], room) for path in sorted(files, key=priority)
    }
    for file in uncounted.skipped(work.db, "", work.repo.config.counted_scopes):
        if file.hole:
            contents[file.path] = _omitted("hole") | {"hole": file.reason}
    reads = Reads(work, subject.readers, chunks, EVERYWHERE, roster)
    rows = [reads.file(path, counted.get(path, [])) | contents[path] for path in sorted(contents)]
    return {"files": rows, "history": reads.history(), "histories": reads.histories()}


class Reads:
    """Those of these readers, on the chunks of these places."""

    def __init__(
        self, work: Workspace, readers: Readers, chunks: list[Chunk], places: Places, roster: Roster
    ) -> None:
        self._chunks, self._roster = chunks, roster
        self._judge, self._lineage = Judge(work.db, readers), Lineage(work)
        self._renamed = {c.id: old for c, old in overview.renamed(work, places).items()}
        self._reads = read_queries.on_chunks(work.db, (chunk.id for chunk in chunks))
        # A chunk that lacks a second reader is unread, and its first reader is still to be named.
        self._authors = {c.id: self._judge.authors(self._reads[c.id], c.lines) for c in chunks}

    def file(self, path: str, chunks: list[Chunk]) -> dict[str, Any]:
        scope = chunks[0].scope if chunks else None
        return {"path": path, "scope": scope, "chunks": list(map(self._row, chunks))}

    def _row(self, chunk: Chunk) -> list[Any]:
        """A list, cut short where it can be: with keys, a large index would triple in size."""
        judge, authors = self._judge, self._authors[chunk.id]
        state = 1 if chunk.read else 2 if chunk.changed else 0
        row: list[Any] = [chunk.start_line, chunk.end_line, chunk.tokens, state, chunk.symbol]
        if not (self._reads[chunk.id] or chunk.changed or chunk.label):
            return row
        present = partial(page_readers.of_present_text, judge, chunk.lines, authors)
        readings = list(self._roster.readings(self._standing(self._reads[chunk.id]), present))
        if chunk.changed:
            earlier = self._renamed.get(chunk.id) or self._lineage.namesakes(chunk)
            reads = self._standing(read for old in earlier if old.was_read for read in old.reads)
            readings += self._roster.readings(reads, partial(page_readers.of_earlier_text, judge))
        return [*row, self._roster.number(readings, authors), chunk.read_count, chunk.label]

    def _standing(self, reads: Iterable[Read]) -> list[Read]:
        kept = (read for read in reads if not read.undone and self._judge.allows(read.reader))
        return sorted(kept, key=lambda read: time_order(read.time))

    def history(self) -> list[Point]:
        return _growth(self._judge, ((c, self._reads[c.id]) for c in self._chunks if c.read))

    def histories(self) -> list[tuple[str, list[Point]]]:
        """Each author's own."""
        read = defaultdict(list)
        for chunk in self._chunks:
            for author in self._authors[chunk.id]:
                read[author].append((chunk, self._reads[chunk.id]))
        return [(name, _growth(self._judge.alone(name), own)) for name, own in read.items()]


def text_of(work: Workspace, path: str, chunks: list[Chunk], room: Room) -> dict[str, Any]:
    """A file's lines, or why they are left out. Only our own index has hashes to check them by."""
    root, is_ours = work.repo.root, is_own_index(work.db)
    if not chunks:
        return _omitted("unindexed" if os.path.lexists(root / path) else "deleted")
    size = os.path.getsize(root / path) if os.path.isfile(root / path) else 0
    saved = lines = None
    if is_ours and source.is_notebook(path) and (saved := source.read_lines(root, path)):
        lines = source.counted(path, saved)
        size = sum(len(line) + 1 for line in lines)
    if refused := room.refusal(size):
        return _omitted(refused)
    if (lines := lines or source.read_lines(root, path)) is None:
        return _omitted("missing")
    texts = (b"\n".join(lines[chunk.start_line - 1 : chunk.end_line]) for chunk in chunks)
    if is_ours and list(map(source.digest, texts)) != [chunk.hash for chunk in chunks]:
        return _omitted("differs")  # the margin would vouch for code that nobody read
    content = b"\n".join(lines)
    if refused := room.take(text := source.as_text(content)):
        return _omitted(refused)
    notes = {"not_utf8": not source.is_utf8(content), "notebook": saved not in (None, lines)}
    shown = {"lines": room.lines(path, text), "omitted": None}
    return shown | {name: True for name, so in notes.items() if so}


def _omitted(why: str) -> dict[str, Any]:
    return {"lines": None, "omitted": why}


def _growth(judge: Judge, read: Iterable[tuple[Chunk, list[Read]]]) -> list[Point]:
    """Running totals of chunks that count as read now, by when each first did."""
    steps = sorted((_completed(judge, chunk, made), chunk.tokens) for chunk, made in read)
    points, tokens = {}, 0.0  # a float, since absurd token counts overflow JSON integers
    width = (steps[-1][0] - steps[0][0]) // _POINTS + 1 if steps else 1
    for count, (time, more) in enumerate(steps, 1):
        tokens += more
        # The last of each slice of time stands for it; the very first is kept as the start.
        points[-((steps[0][0] - time) // width)] = time, count, tokens
    return list(points.values())


def _completed(judge: Judge, chunk: Chunk, made: list[Read]) -> int:
    made = sorted(made, key=lambda read: (time_order(read.time), not read.claimed))
    ends = range(1, len(made))
    last = bisect_left(ends, True, key=lambda end: judge.is_read(made[:end], chunk.lines))
    return round(datetime.fromisoformat(made[last].time).timestamp() * 1000)
