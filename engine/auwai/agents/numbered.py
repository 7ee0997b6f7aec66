"""Source as plain text with line numbers: the form that costs a model the fewest tokens.

A heading for every chunk would cost a tenth more, so there is one only where it has news. Each line
of source starts with its number or a diff's sign, so none can pass for a heading.
"""

from collections.abc import Iterator, Sequence

from auwai.formats.phrases import spelt_out
from auwai.store import Finding, Handed
from auwai.viewing.fitting import HUNK

_FINDING_LENGTH = 300


def text(opening: str, pieces: Sequence[Handed], *, with_ids: bool = False) -> str:
    lines, above = [opening], None
    for piece in pieces:
        heading = _heading(piece, with_ids)
        if heading != above or piece.kind or heading != _one_line(f"## {piece.path}"):
            lines.append(heading)
        lines += [*map(spelt_out, _body(piece)), *map(_finding, piece.findings)]
        above = heading
    return "\n".join(lines)


def _heading(piece: Handed, with_id: bool) -> str:
    done = "reviewed" if piece.kind else "read"
    change = f"diff from what was {done}" if piece.is_diff else f"changed since it was {done}"
    notes = [
        piece.kind,
        # A finding on these has no line to go on.
        f"id {piece.id}" if with_id or piece.kind in ("removed", "file") else None,
        change if piece.changed and not piece.is_note else None,
        piece.note,
        piece.label,
        f"lines {piece.start_line}-{piece.end_line} are not at hand" * (piece.text is None),
    ]
    said = "; ".join(filter(None, notes))
    symbol = f"::{piece.symbol}" if piece.symbol and said else ""
    return _one_line(f"## {piece.path}{symbol}{f' ({said})' if said else ''}")


def _body(piece: Handed) -> Iterator[str]:
    if piece.text is None or piece.is_note:
        return
    if not piece.is_diff:
        sign = "-" if piece.kind == "removed" else ""
        for number, line in enumerate(piece.text.split("\n"), piece.start_line):
            yield f"{sign}{number} {line}" if line else f"{sign}{number}"
        return
    number = 0
    for line in piece.text.removesuffix("\n").split("\n"):
        if header := HUNK.match(line):
            number = int(header[3])
            yield line
        elif line.startswith("-"):
            yield line  # it has no number in the file as it is
        else:
            yield f"{number}{line}"
            number += 1


def _finding(found: Finding) -> str:
    said = found.title or found.text
    said = said if len(said) <= _FINDING_LENGTH else f"{said[:_FINDING_LENGTH]}..."
    marks = (f"line {found.line}" if found.line else None, found.severity, found.stale and "stale")
    return _one_line(f"! finding {found.id} ({', '.join(each for each in marks if each)}): {said}")


def _one_line(text: str) -> str:
    return spelt_out(" ".join(text.splitlines()))
