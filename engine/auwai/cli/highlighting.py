"""Source and diffs in colour, as lines that are safe to print."""

import sys
from collections.abc import Sequence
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
