"""An LCOV tracefile, in which a line's hit count is how often its chunk was read."""

import re
from collections.abc import Iterator
from itertools import groupby

from auwai.formats import source
from auwai.ledger.index.queries import Chunk
from auwai.subject.base import Subject

# Each line costs a record, and with no source nothing else bounds what a producer claims.
_LONGEST_UNSEEN = 10_000
_LAST_UNSEEN = 1_000_000
_CONTROL = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]")


def render(subject: Subject) -> bytes:
    work = subject.work
    counted = subject.counted_chunks()
    records, left_out, unseen = [], 0, 0
    for path, group in groupby(counted, lambda chunk: chunk.path):
        chunks, lines = list(group), source.read_lines(work.repo.root, path)
        chunks = subject.blanked.hide(chunks)  # a heading's text is its symbol
        placed = [] if _CONTROL.search(path) else [c for c in chunks if _has_place(c, lines)]
        left_out += len(chunks) - len(placed)
        if hits := _hits(placed, lines):
            unseen += lines is None
            records.append("\n".join(_record(path, placed, hits)))
    if left_out:
        work.warn(f"chunks left out, as LCOV cannot give their path or lines: {left_out:,}")
    if unseen:
        work.warn(f"files with no source here: {unseen:,}; genhtml needs --no-source for them")
    return "".join(records).encode()


def _has_place(chunk: Chunk, lines: list[bytes] | None) -> bool:
    if lines is not None:
        return 1 <= chunk.start_line <= len(lines)
    short = chunk.end_line - chunk.start_line < _LONGEST_UNSEEN
    return short and chunk.start_line >= 1 and chunk.end_line <= _LAST_UNSEEN


def _hits(chunks: list[Chunk], lines: list[bytes] | None) -> dict[int, int]:
    """Read counts of the lines that are not blank. Where chunks overlap, the shortest decides."""
    hits: dict[int, int] = {}
    for chunk in sorted(chunks, key=lambda c: (c.start_line - c.end_line, -c.read_count)):
        last = chunk.end_line if lines is None else min(chunk.end_line, len(lines))
        hits.update(dict.fromkeys(range(chunk.start_line, last + 1), chunk.read_count))
    return {line: hits[line] for line in sorted(hits) if lines is None or lines[line - 1].strip()}


def _functions(chunks: list[Chunk]) -> dict[str, Chunk]:
    """Chunks by symbol. Readers of LCOV end a name at a comma, and add up equal names."""
    named: dict[str, Chunk] = {}
    for chunk in chunks:
        if name := _CONTROL.sub(" ", chunk.symbol).replace(",", ";").strip():
            if name in named:
                name = f"{name}:{chunk.start_line}"
            named[f"{name}:{len(named)}" if name in named else name] = chunk
    return named


def _record(path: str, chunks: list[Chunk], hits: dict[int, int]) -> Iterator[str]:
    functions = _functions([chunk for chunk in chunks if chunk.start_line in hits])
    yield f"TN:\nSF:{path}"
    yield from (f"FN:{chunk.start_line},{name}" for name, chunk in functions.items())
    yield from (f"FNDA:{chunk.read_count},{name}" for name, chunk in functions.items())
    yield f"FNF:{len(functions)}\nFNH:{sum(chunk.read for chunk in functions.values())}"
    yield from (f"DA:{line},{count}" for line, count in hits.items())
    yield f"LF:{len(hits)}\nLH:{sum(map(bool, hits.values()))}\nend_of_record\n"
