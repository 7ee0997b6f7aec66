"""Source and diffs in colour, as lines that are safe to print."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from auwai.cli import output
from auwai.cli.output import Styled, paint
from auwai.formats import colours

_LONGEST = 100_000  # characters; a lexer may be slow on more
_STYLES: dict[str, dict[str, Any]] = {
    "Comment": {"fg": "bright_black", "italic": True},
    "Keyword": {"fg": "magenta"},
    "String": {"fg": "yellow"},
    "Number": {"fg": "cyan"},
    "Function": {"fg": "blue", "bold": True},
    "Class": {"fg": "blue", "bold": True},
    "Decorator": {"fg": "cyan"},
}


def highlighted(path: str, lines: Sequence[str]) -> list[Styled]:
    """The same lines."""
    plain = [Styled(output.plain(line)) for line in lines]
    text = "\n".join(lines)
    if not output.has_colour(sys.stdout) or len(text) > _LONGEST:
        return plain
    if not (found := colours.coloured(path, text)):
        return plain
    return [
        Styled(
            "".join(paint(w, **_STYLES[r]) if r in _STYLES else output.plain(w) for r, w in line)
        )
        for line in found
    ]


def numbered_diff(path: str, lines: Sequence[str]) -> Iterator[str]:
    """Each line with its number, a removed one's in the old file; dots where lines are left out."""
    old = new = 0
    code = highlighted(path, ["" if line[0] in "@-" else line[1:] for line in lines])
    counterparts = _counterparts(lines)
    for position, (line, shown) in enumerate(zip(lines, code, strict=True)):
        if header := re.match(r"@@ -(\d+),\d+ \+(\d+)", line):
            old, new = int(header[1]), int(header[2])
            yield from [paint("  ...", dim=True)] * bool(position)
            continue
        number = paint(f"{old if line[0] == '-' else new:>5}", dim=True)
        text = Styled(f" {shown}") if line[0] == " " else _edited(line, counterparts.get(position))
        yield output.joined(number, text)
        old, new = old + (line[0] != "+"), new + (line[0] != "-")


def _counterparts(lines: Sequence[str]) -> dict[int, str]:
    """By position, where as many lines are added as were removed just before."""
    found = {}
    for run in re.finditer(r"(-+)(\+*)", "".join(line[0] for line in lines)):
        if len(run[1]) == len(run[2]):
            for old, new in zip(range(*run.span(1)), range(*run.span(2)), strict=True):
                found[old], found[new] = lines[new], lines[old]
    return found


def _edited(line: str, counterpart: str | None) -> Styled:
    """The words in which it differs stand out, unless that is most of it."""
    colour = "red" if line[0] == "-" else "green"
    ours, theirs = (re.findall(r"\w+|\W", each[1:]) for each in (line, counterpart or ""))
    start = _shared(ours, theirs)
    end = len(ours) - _shared(ours[start:][::-1], theirs[start:][::-1])
    before, words, after = map("".join, (ours[:start], ours[start:end], ours[end:]))
    if len(words) > 2 * len((before + after).strip()):
        return paint(line, fg=colour)
    stressed = paint(words, fg=colour, reverse=True)
    return Styled(paint(line[0] + before, fg=colour) + stressed + paint(after, fg=colour))


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many words they start with alike."""
    most = min(len(one), len(other))
    return next((n for n in range(most) if one[n] != other[n]), most)
