"""From what a tool call showed to lines of the repository's files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from auwai.adapters.adapter import Call, FileText, Output
from auwai.adapters.places import Places

# The hook runs after most tool calls, and most earn nothing: those never import the ledger.
if TYPE_CHECKING:
    from auwai.ledger.credit import Sighting
    from auwai.ledger.shifted_lines import Shifts

_READER = r"(?i)\b(cat|sed|head|tail|nl|get-content|gc|type)\b"
_LAST_LINE = 2**32  # no file has more


def key(session: str, id: str) -> str:
    """The name under which a call counts once, whether the hook or a transcript brings it."""
    return f"{session}:{id}"


def of_call(call: Call, places: Places, shifts: Shifts | None = None) -> list[Sighting]:
    """With `shifts`, also where later edits have pushed the lines."""
    found: list[Sighting] = []
    for shown in call.shown:
        if isinstance(shown, FileText):
            found += _of_file(shown, Path(call.cwd), places, shifts)
        elif any(re.search(_READER, command.script) for command in shown.commands):
            found += _of_output(shown, Path(call.cwd), places, shifts)
    return found


def _of_file(shown: FileText, cwd: Path, places: Places, shifts: Shifts | None) -> list[Sighting]:
    path, lines = places.name(cwd / shown.name), _lines(shown.text)
    if not (path and any(lines)) or shown.first_line > _LAST_LINE:
        return []
    from auwai.ledger.credit import Sighting

    moved = shifts.follow(path, lines) if shifts else []
    return [Sighting(path, max(shown.first_line, 1), lines), *moved]


def _of_output(shown: Output, cwd: Path, places: Places, shifts: Shifts | None) -> list[Sighting]:
    from auwai.adapters import shell

    blocks: list[shell.Block] = []
    for command in shown.commands:
        # A script may print anything between two results.
        blocks += [[]] if blocks else []
        blocks += shell.expected(command.script, places, cwd / command.folder, command.powershell)
    if not (shown.text and any(blocks)):
        return []
    from auwai.adapters import matching

    found = matching.sightings(blocks, shown.text, is_stripped=shown.is_stripped)
    if not shifts:
        return found
    pieces = matching.uncut_pieces(blocks, _lines(shown.text))
    paths = sorted({line.path for block in blocks for line in block})
    lines = blocks[0]
    if len(blocks) == len(paths) == 1 and lines[-1].number - lines[0].number == len(lines) - 1:
        return found + [each for piece in pieces for each in shifts.follow(paths[0], piece)]
    moved = (chunk for piece in pieces for chunk in shifts.find(paths, piece))
    # If a chunk is still in its place, lines that seem to complete it are another range's.
    return found + [chunk for chunk in moved if not any(_agree(chunk, each) for each in found)]


def _agree(one: Sighting, other: Sighting) -> bool:
    """Whether they overlap, with the same text there."""
    start = max(one.first_line, other.first_line)
    lines = (each.lines[start - each.first_line :] for each in (one, other))
    pairs = list(zip(*lines, strict=False)) if one.path == other.path else []
    return bool(pairs) and all(a == b for a, b in pairs)


def _lines(text: str) -> Sequence[str]:
    lines = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
    return [line.removesuffix("\r") for line in lines]
