"""Carrying marks over by their lines, when a release cuts unchanged text differently."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.formats import source
from auwai.formats.finding_lines import binding_key
from auwai.formats.source import digest
from auwai.indexer.chunker import chunk_source
from auwai.indexer.languages import language_of, set_of
from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.db.database import Database
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk, Span
from auwai.ledger.index.sources import Sources
from auwai.ledger.journal import Journal
from auwai.ledger.judge.read_counts import COLUMNS, Read
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import Anchor, Binding, LabelEntry, Labels, UndoEntry, Undos
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors
from auwai.ledger.marks.anchors import Loose

_ONCE_PLAIN_TEXT = set_of("solidity swift scala lua elixir zig hcl sql html vue svelte jupyter")


class Marked(NamedTuple):
    """An anchor, and the lines that it stood for under the old cuts."""

    key: int
    path: str
    start_line: int
    end_line: int


def marked(db: Database, sources: Sources) -> list[Marked]:
    """The anchors in the files whose text is still what the index says."""
    rows = db.rows(
        """SELECT a.key, c.path, c.start_line, c.end_line
           FROM anchors a CROSS JOIN chunks c ON c.key = a.chunk ORDER BY c.path, a.key"""
    )
    return [
        each
        for path, in_file in groupby(map(Marked._make, rows), lambda each: each.path)
        if all(_is_unchanged(sources, chunk) for chunk in queries.chunks(db, "c.path = ?", path))
        for each in in_file
    ]


def carry_late(journal: Journal, root: Path, loose: Sequence[Loose]) -> None:
    """Marks can arrive after the upgrade, from a log or in `findings.jsonl`. Where the file was
    cut as plain text then, cutting it so again finds their lines."""
    db, found = journal.db, []
    for old_path, in_file in groupby(loose, lambda each: each.path):
        path = anchors.present_path(db, old_path)
        if language_of(path) not in _ONCE_PLAIN_TEXT:
            continue
        lines, places = source.read_lines(root, path) or [], defaultdict(list)
        for cut in chunk_source("plain.txt", lines):
            text = b"\n".join(lines[cut.start_line - 1 : cut.end_line])
            places[digest(text)].append((cut.start_line, cut.end_line))
        for chunk in queries.chunks(db, "c.path = ? AND c.symbol = ''", path):
            places.pop(chunk.hash or "", None)  # the cuts agree, so the anchor is in doubt
        found += [
            Marked(each.key, path, *places[each.hash][0])
            for each in in_file
            if len(places[each.hash]) == 1
        ]
    carry(journal, Sources(db, root), found)


def _is_unchanged(sources: Sources, chunk: Chunk) -> bool:
    """Earlier releases cut a notebook as it is saved."""
    return sources.text(chunk) is not None or digest(sources.as_saved(chunk) or b"") == chunk.hash


def carry(journal: Journal, sources: Sources, before: list[Marked]) -> None:
    """Anchor again what the new cuts have cut loose. So too a mark on a twin that was made before
    anchors counted twins: it would follow its position to whichever twin came there."""
    db = journal.db
    for old, anchor, chunk_id in [(old, *_state(db, old)) for old in before]:
        if chunk_id and (anchor.twins or anchor.unique or _has_no_twin(db, chunk_id)):
            continue
        chunks = queries.overlapping(db, old.path, old.start_line, old.end_line)
        # Lines that no longer count, as a notebook's outputs, leave their notes to a neighbour.
        chunks = chunks or list(queries.chunks(db, "c.path = ?", old.path))
        if chunks and all(sources.text(chunk) is not None for chunk in chunks):
            _carry_reads(journal, sources, old, anchor, chunks)
            _carry_notes(journal, old, chunks)


def _state(db: Database, old: Marked) -> tuple[Anchor, str | None]:
    """The anchor, and the id of the chunk that it resolves to if that has the same lines."""
    query = f"""SELECT c.id, {anchors.COLUMNS} FROM anchors a
                LEFT JOIN chunks c ON c.key = a.chunk
                                  AND (c.path, c.start_line, c.end_line) = (?2, ?3, ?4)
                WHERE a.key = ?1"""
    chunk_id, *columns = db.row(query, *old)
    return anchors.from_columns(columns), chunk_id


def _carry_reads(
    journal: Journal, sources: Sources, old: Marked, anchor: Anchor, chunks: list[Chunk]
) -> None:
    db, replaced = journal.db, []
    standing = f"SELECT {COLUMNS} FROM reads r WHERE anchor = ? AND NOT undone"
    for columns in db.rows(standing, old.key):
        read = Read._make(columns)
        last = old.end_line if read.first is None else old.start_line + read.last
        lines = old.start_line + (read.first or 0), last
        evidence = []
        for each in _evidence(db, sources, chunks, lines):
            entry = each.entry._replace(times=read.times, claimed=read.claimed)
            evidence.append(each._replace(entry=entry.built_on(read.built_on(), None)))
        call = f"recut:{read.event}:{anchor.id}"
        by = Actor(read.session, read.turn, bool(read.agent), read.author or "")
        credit.credit(
            journal, evidence, via="recut", call=call, by=by, time=read.time, repeatable=True
        )
        replaced.append(read.event)
    if replaced:
        undo = UndoEntry(anchor, sorted(set(replaced)))
        journal.append(types.READ_UNDONE, Undos([undo], "recut"))


def _has_no_twin(db: Database, chunk_id: str) -> bool:
    return anchors.of_chunk(db, *queries.chunks_by_id(db, [chunk_id])).twins == 1


def _evidence(
    db: Database, sources: Sources, chunks: list[Chunk], lines: Span
) -> Iterator[Evidence]:
    spans = {chunk: credit.overlap(chunk.start_line, chunk.end_line, lines) for chunk in chunks}
    shown = {chunk: [(first, last)] for chunk, (first, last) in spans.items() if first <= last}
    return credit.of_chunks(db, sources, shown)


def _carry_notes(journal: Journal, old: Marked, chunks: list[Chunk]) -> None:
    db = journal.db
    on_it = "SELECT id, offset, coalesce(filed, record), stale FROM findings WHERE anchor = ?"
    for id, offset, record, stale in db.rows(on_it, old.key):
        if stale and journal.counts["went_stale"]:
            journal.counts["went_stale"] -= 1  # nobody ever saw it stale
        line = min(old.start_line + (offset or 0), old.end_line)
        chunk = next((each for each in chunks if line <= each.end_line), chunks[-1])
        line = min(max(line, chunk.start_line), chunk.end_line)
        anchor = anchors.of_chunk(db, chunk)
        key = binding_key(orjson.loads(record))
        journal.append(types.BOUND, Binding(id, anchor, line, line - chunk.start_line, key))
    for time, text in db.rows("SELECT time, text FROM labels WHERE anchor = ?", old.key):
        label = LabelEntry(anchors.of_chunk(db, chunks[0]), text)
        journal.append(types.LABEL_SET, Labels([label]), time=time)
