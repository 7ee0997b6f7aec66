"""Source and diffs in colour, as lines that are safe to print."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from auwai.cli import output
from auwai.cli.output import Styled, paint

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
    """The same lines. If the lexer lost or changed a character, they come without colour."""
    plain = [Styled(output.plain(line)) for line in lines]
    text = "\n".join(lines)
    if not output.has_colour(sys.stdout) or len(text) > _LONGEST:
        return plain
    from pygments.lexers import find_lexer_class_for_filename

    if not (lexer := find_lexer_class_for_filename(path)):
        return plain
    tokens = [(kind, value) for _, kind, value in lexer().get_tokens_unprocessed(text + "\n")]
    if "".join(value for _, value in tokens) != text + "\n":
        return plain
    painted: list[list[str]] = [[]]
    for kind, value in tokens:
        style = next((_STYLES[name] for name in kind if name in _STYLES), None)
        for number, part in enumerate(value.split("\n")):
            painted += [[]] * bool(number)
            painted[-1].append(paint(part, **style) if style else output.plain(part))
    return [Styled("".join(parts)) for parts in painted[:-1]]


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
