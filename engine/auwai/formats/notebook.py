"""A Jupyter notebook as its cells, each on the lines that its source has in the file.

What is written there comes from parsing the whole file, as Jupyter does. Searching the lines only
decides where it is written. Two cells come out alike only if their type and source are alike.
"""

import json
import re
from typing import NamedTuple

_HEADING = re.compile(rb"\[(?:code|markdown|raw) cell(?:, quoted)?\]")
_SOURCE_KEY = re.compile(rb'\s*"source"\s*:')


class _Cell(NamedTuple):
    type: str
    source: str | list[str]


def cell_rows(lines: list[bytes]) -> list[int]:
    """Where cells begin, in the result of `as_cells`."""
    return [row for row, line in enumerate(lines) if _HEADING.match(line)]


def as_cells(lines: list[bytes]) -> list[bytes] | None:
    """As many lines, blank but for the cells. None if it is no notebook, or not laid out as one."""
    cells = _cells(b"\n".join(lines))
    if cells is None:
        return None
    result = [b""] * len(lines)
    filled = [row for row, line in enumerate(lines) if line.strip()]
    if len(filled) == 1:
        result[filled[0]] = b" ".join(map(_on_one_line, cells))
        return result
    rows = (row for row in filled if _SOURCE_KEY.match(lines[row]))
    for cell in cells:
        # An output may have a "source" too.
        for row in rows:
            if placed := _placed(cell, lines, row):
                result[row : row + len(placed)] = placed
                break
        else:
            return None
    return result


def _cells(content: bytes) -> list[_Cell] | None:
    """Those that are not empty."""
    match _parsed(content):
        case {"nbformat": 4, "cells": list(entries)}:
            cells = []
        case _:
            return None
    for entry in entries:
        match entry:
            case {
                "cell_type": "code" | "markdown" | "raw" as type,
                "source": str() | list() as source,
            } if all(isinstance(each, str) for each in source):
                cells.append(_Cell(type, source))
            case _:
                return None
    return [cell for cell in cells if "".join(cell.source).strip()]


def _parsed(content: bytes) -> object:
    """Not with orjson, which refuses the NaN that Jupyter writes into outputs."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _placed(cell: _Cell, lines: list[bytes], row: int) -> list[bytes] | None:
    """The cell's lines, if the "source" in this row is the cell's."""
    value = lines[row].partition(b":")[2].strip().removesuffix(b",")
    if value != b"[" or isinstance(cell.source, str):
        return [_on_one_line(cell)] if _parsed(value) == cell.source else None
    for below, string in enumerate(cell.source, row + 1):
        if below == len(lines) or _parsed(lines[below].rstrip().removesuffix(b",")) != string:
            return None
    plain = [_encoded(each).replace(b"\r\n", b"\n").removesuffix(b"\n") for each in cell.source]
    # Jupyter joins the strings as they are, so one without a line end runs on into the next.
    if all(each.endswith("\n") for each in cell.source[:-1]) and not any(
        b"\n" in line or _HEADING.match(line) for line in plain
    ):
        return [f"[{cell.type} cell]".encode(), *plain]
    return [_quoted_heading(cell), *map(_quoted, cell.source)]


def _on_one_line(cell: _Cell) -> bytes:
    return _quoted_heading(cell) + b" " + _quoted("".join(cell.source))


def _quoted_heading(cell: _Cell) -> bytes:
    return f"[{cell.type} cell, quoted]".encode()


def _quoted(text: str) -> bytes:
    return _encoded(json.dumps(text, ensure_ascii=False))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
