"""Cutting a long run of lines at places that its content chooses.

Cuts prefer a line after a blank one, then the least indented, and a hash of the line breaks ties.
Position plays no part, so an edit leaves distant cuts where they were.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from zlib import crc32

from auwai.formats.tokens import estimate_tokens

MAX_TOKENS = 1500
# Beyond these sizes a whole run, or a part of one, is cut without estimating its tokens.
_MAX_RUN_BYTES = 16 * MAX_TOKENS
_MAX_PART_BYTES = 6 * MAX_TOKENS
_MARGIN_BYTES = 800
_CLOSERS = (b"}", b")", b"]", b"end", b"else", b"elif", b"except", b"#e", b"</", b"*")


def parts(lines: list[bytes], start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """(start, stop, tokens) of each part of `lines[start:stop]`, with no blank first or last."""
    start, stop = _trimmed(lines, start, stop)
    if start == stop:
        return
    if (tokens := _tokens_if_short(lines, start, stop)) is not None:
        yield start, stop, tokens
        return
    run = lines[start:stop]
    for first, (end, tokens) in sorted(_cut(run).items()):
        yield start + first, start + end, tokens


def _trimmed(lines: list[bytes], start: int, stop: int) -> tuple[int, int]:
    while start < stop and not lines[start].strip():
        start += 1
    while start < stop and not lines[stop - 1].strip():
        stop -= 1
    return start, stop


def _tokens_if_short(lines: list[bytes], start: int, stop: int) -> int | None:
    text = b"\n".join(lines[start:stop])
    if stop - start == 1:
        return estimate_tokens(text)
    if len(text) > _MAX_RUN_BYTES:
        return None
    tokens = estimate_tokens(text)
    return tokens if tokens <= MAX_TOKENS else None


def _cut(lines: list[bytes]) -> dict[int, tuple[int, int]]:
    """Cut before the best line, then before the best of each half that is still too long, etc.

    A line's rank depends on it and the line before, not on its position. So an edit can move the
    cuts next to it, and the others stay.
    """
    offsets = [0, *accumulate(map(len, lines))]
    ranked = _ranked(lines)
    cuts = [0, len(lines)]
    done: dict[int, tuple[int, int]] = {}
    settled = bytearray(len(lines))
    # The second round is for parts in which long lines leave no cut clear of the margins.
    for margin in (_MARGIN_BYTES, 0):
        for row in ranked:
            if settled[row]:
                continue
            index = bisect_right(cuts, row)
            start, stop = cuts[index - 1], cuts[index]
            smaller = min(offsets[row] - offsets[start], offsets[stop] - offsets[row])
            if row == start or smaller < margin:
                continue
            cuts.insert(index, row)
            for first, after in ((start, row), (row, stop)):
                end = _trimmed(lines, first, after)[1]
                if end - first > 1 and offsets[end] - offsets[first] > _MAX_PART_BYTES:
                    continue
                if (tokens := _tokens_if_short(lines, first, end)) is not None:
                    done[first] = end, tokens
                    settled[first:after] = b"\1" * (after - first)
        if 0 not in settled:
            break
    return done


def _ranked(lines: list[bytes]) -> list[int]:
    """The non-blank rows, best place for a cut first: after a blank line, and least indented."""
    ranks = {}
    previous = b""
    after_blank = False
    for row, line in enumerate(lines):
        text = line.lstrip()
        if text:
            grade = 2 if text.startswith(_CLOSERS) else 0 if after_blank else 1
            ranks[row] = grade << 56 | (len(line) - len(text)) << 32 | crc32(previous + text)
            previous = text
        after_blank = not text
    return sorted(ranks, key=ranks.__getitem__)
