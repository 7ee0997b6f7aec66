"""Fitting what is handed out into a result of limited size. What is too long is cut into parts."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from auwai.formats.tokens import estimate_tokens
from auwai.viewing.handed import Handed, joined_notes

HUNK = re.compile(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@")


class Limit(NamedTuple):
    max_bytes: int
    measure: Callable[[list[Handed]], int]  # the whole result that would hold these

    def allows(self, pieces: list[Handed]) -> bool:
        least = sum(len(each.text or "") for each in pieces)
        return least <= self.max_bytes and self.measure(pieces) <= self.max_bytes


def fitting(pieces: Sequence[Handed], limit: Limit | None, start: int = 0) -> list[Handed]:
    """As many as fit, the first from character `start` of its text; or else a part of the first.
    Nothing, if the limit has no room for one character."""
    first, *others = pieces
    left = len(first.text or "") - start
    if limit is None:
        return [_part(first, start, start + left), *others]
    if left <= limit.max_bytes:
        whole = [_part(first, start, start + left), *others]
        if count := most(len(whole), lambda n: limit.allows(whole[:n])):
            return whole[:count]
    bare = _part(replace(first, text=""), 0, 0)
    if (first.findings or first.label) and limit.measure([bare]) > limit.max_bytes // 2:
        why = "its findings are left out for size" if first.findings and not start else ""
        first = replace(first, findings=[], label=None, note=joined_notes(first.note, why))
    if first.is_note or not first.text:
        return [first] if limit.allows([first]) else []
    size = most(min(left, limit.max_bytes), lambda n: limit.allows([_part_within(first, start, n)]))
    return [_part_within(first, start, size)] if size else []


def split(piece: Handed, limit: Limit) -> Iterator[Handed]:
    """All its parts. Where the limit has no room for any, the rest comes as one."""
    start = 0
    while True:
        [part] = fitting([piece], limit, start) or fitting([piece], None, start)
        yield part
        if not part.chars_after:
            return
        start = len(piece.text or "") - part.chars_after


def most(total: int, fits: Callable[[int], bool]) -> int:
    """The largest number up to `total` that fits, or 0. It tries none far above the answer."""
    bound = 1
    while bound < total and fits(bound):
        bound *= 2
    tried = range(bound // 2 + 1, min(bound, total) + 1)
    return bound // 2 + bisect_left(tried, True, key=lambda number: not fits(number))


def _part_within(piece: Handed, start: int, size: int) -> Handed:
    """It ends with a line, unless one line alone is longer."""
    text, end = piece.text or "", start + size
    if end < len(text):
        end = text.rfind("\n", start, end) + 1 or end
    return _part(piece, start, end)


def _part(piece: Handed, start: int, end: int) -> Handed:
    text = piece.text or ""
    if (start, end) == (0, len(text)):
        return piece
    body, after = text[start:end], len(text) - end
    if piece.is_diff:
        body, first, last = _lead_in(text, start) + body, piece.start_line, piece.end_line
    else:
        body = body.removesuffix("\n") if after else body
        first = piece.start_line + text.count("\n", 0, start)
        last = first + body.count("\n")

    def where(offset: int) -> str:
        return "" if text[offset - 1] == "\n" else " in mid-line"

    said = (f"continued{where(start)}" if start else "", f"cut{where(end)}" if after else "")
    return replace(
        piece,
        start_line=first,
        end_line=last,
        text=body,
        tokens=estimate_tokens(body.encode()),
        findings=[] if start else piece.findings,
        note=joined_notes(piece.note, *said),
        chars_before=start,
        chars_after=after,
    )


def _lead_in(diff: str, start: int) -> str:
    """What makes a diff of the text from `start`: a header for the rest of the hunk, and in
    mid-line that line's sign."""
    line_start = diff.rfind("\n", 0, start) + 1
    hunk_start = diff.rfind("\n@@ ", 0, line_start + 3) + 1
    header = HUNK.match(diff, hunk_start)
    if header is None or start == hunk_start:
        return ""
    added, removed, kept = (diff.count(f"\n{sign}", hunk_start, line_start) for sign in "+- ")
    old, old_count, new, new_count = map(int, header.groups())
    olds, news = kept + removed, kept + added
    rest = f"@@ -{old + olds},{old_count - olds} +{new + news},{new_count - news} @@"
    if line_start == hunk_start:
        return f"{rest} "
    return f"{rest}\n{diff[line_start] if start > line_start else ''}"
