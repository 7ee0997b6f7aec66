"""Turning the positions of a tool that does not count lines as we do into our lines."""

import re
from bisect import bisect_right
from dataclasses import replace

from auwai.exchange import joined_cells
from auwai.exchange.marks import Offsets, Spot
from auwai.exchange.versions import File
from auwai.formats import source
from auwai.formats.fields import BOM


def on_our_lines(spot: Spot, file: File) -> Spot | None:
    """None if the file has no such position."""
    if spot.offsets:
        lines = _of_offsets(spot.offsets, file.content(), in_utf16=spot.counting.in_utf16)
    elif spot.line and spot.counting.joins_cells and source.is_notebook(spot.path):
        lines = joined_cells.in_file(file.content(), spot.line, spot.end_line or spot.line)
    elif spot.line and set(spot.counting.line_ends) - {"\r\n", "\n"}:
        lines = _of_other_lines(spot, source.as_text(file.content()))
    else:
        return spot
    return lines and replace(spot, line=lines[0], end_line=lines[1], column=None, offsets=None)


def _of_offsets(offsets: Offsets, content: bytes, *, in_utf16: bool) -> tuple[int, int] | None:
    encoding, width = ("utf-16-le", 2) if in_utf16 else ("utf-32-le", 4)
    if offsets.in_bytes:
        encoding, width = "latin-1", 1
    else:
        content = source.as_text(content.removeprefix(BOM)).encode(encoding)
    if (offsets.start + offsets.length) * width > len(content):
        return None
    first, last = (
        content[: at * width].decode(encoding, errors="replace").count("\n") + 1
        for at in (offsets.start, offsets.start + max(offsets.length - 1, 0))
    )
    return first, last


def _of_other_lines(spot: Spot, text: str) -> tuple[int, int] | None:
    """Such as those that also end at U+2028."""
    ends = re.finditer("|".join(map(re.escape, spot.counting.line_ends)), text)
    theirs = [0, *(each.end() for each in ends)]
    ours = [0, *(each.end() for each in re.finditer("\n", text))]
    first, last = spot.line or 1, max(spot.end_line or 1, spot.line or 1)
    if last > len(theirs):
        return None
    return bisect_right(ours, theirs[first - 1]), bisect_right(ours, theirs[last - 1])
