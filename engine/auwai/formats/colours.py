"""Source cut into comments, keywords, strings and the like, for the terminal and the page."""

import posixpath
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_ROLES = ("Comment", "Keyword", "String", "Number", "Function", "Class", "Decorator", "Tag")
_LONGEST_LINE = 2000  # a lexer may be very slow on minified code


class Word(NamedTuple):
    role: str  # "" for none
    text: str


def coloured(path: str, text: str) -> list[list[Word]] | None:
    """Line by line. None if no lexer knows the file, or if it lost or changed a character."""
    name = posixpath.basename(path)
    lexer = _lexer(f"_{suffix}" if (suffix := posixpath.splitext(name)[1]) else name)
    if not lexer or max(map(len, text.split("\n"))) > _LONGEST_LINE:
        return None
    tokens = [(kind, value) for _, kind, value in lexer.get_tokens_unprocessed(text + "\n")]
    if "".join(value for _, value in tokens) != text + "\n":
        return None
    lines: list[list[Word]] = [[]]
    for kind, value in tokens:
        role = _role(kind)
        for number, part in enumerate(value.split("\n")):
            if number:
                lines.append([])
            if (line := lines[-1]) and line[-1].role == role:
                line[-1] = Word(role, line[-1].text + part)
            elif part:
                line.append(Word(role, part))
    return lines[:-1]


@cache
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(name)
    return found() if found else None


@cache
def _role(kind: tuple[str, ...]) -> str:
    """Pygments calls C's `#define` a comment, and Python's `not` an operator."""
    if {"Preproc", "PreprocFile"}.intersection(kind):
        return "Decorator"
    return "Keyword" if "Word" in kind else next((name for name in kind if name in _ROLES), "")
