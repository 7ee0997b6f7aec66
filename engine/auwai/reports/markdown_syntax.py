"""Writing Markdown in which other people's text stays text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from auwai.formats.phrases import spelt_out

Lines = Iterator[str]

# An underscore inside a word means nothing to Markdown, so names stay readable.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# A host makes these a link, an emoji or a call to a person, however escaped, unless they are code.
_LIVE = re.compile(r"@\w|#\d|://|\bwww\.|:[\w+-]+:|\bGH-\d", re.IGNORECASE)
_STARTS_BLOCK = re.compile(r"^(\d*)([-+=.)])")
_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_FENCED = re.compile(
    r"^ {0,3}(`{3,})(?P<info>[^`\n]*)\n(?P<code>(?s:.*?))(?:^ {0,3}\1`*[ \t]*$|\Z)", re.MULTILINE
)


class _Run(NamedTuple):
    text: str
    is_code: bool


def text(words: str) -> str:
    """On one line."""
    return _inline([_Run(words, False)])


def prose(words: str) -> str:
    """As `text`, but what is between backticks is code."""
    parts = _SPAN.split(words)
    del parts[1::3]  # the backticks
    return _inline(_Run(part, bool(number % 2)) for number, part in enumerate(parts))


def _inline(runs: Iterable[_Run]) -> str:
    pieces = []
    for run in runs:
        words = [run.text] if run.is_code else re.split("( )", re.sub(r"\s+", " ", run.text))
        pieces += [_Run(word, run.is_code or bool(_LIVE.search(word))) for word in words if word]
    # Two code spans that touch would be read as a longer fence.
    joined = groupby(pieces, lambda piece: piece.is_code)
    return "".join(
        (code if is_code else _escaped)("".join(piece.text for piece in some))
        for is_code, some in joined
    ).strip(" ")


def _escaped(words: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", spelt_out(words))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def code(words: str) -> str:
    words = spelt_out(words)
    ticks = _ticks(words, 1)
    pad = " " if "`" in words or words != words.strip() else ""
    return words and f"{ticks}{pad}{words}{pad}{ticks}"


def _ticks(inside: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", inside))])


def block(lines: Iterable[str], language: str = "text") -> Lines:
    shown = list(map(spelt_out, lines))
    fence = _ticks("\n".join(shown), 3)
    yield from ("", fence + language, *shown, fence)


def paragraphs(body: str) -> Lines:
    """With their line breaks and indents. Backticks and fenced blocks are code; nothing else is
    markup."""
    body, end = body.replace("\r\n", "\n"), 0
    for fenced in _FENCED.finditer(body):
        yield from _plain_paragraphs(body[end : fenced.start()])
        yield from block(fenced["code"].removesuffix("\n").split("\n"), _language(fenced["info"]))
        end = fenced.end()
    yield from _plain_paragraphs(body[end:])


def _language(info: str) -> str:
    """Only one that is coloured: a host draws `mermaid` and `math`, and offers a `suggestion`."""
    from auwai.indexer.languages import LANGUAGES, language_of

    word = info.strip().casefold()
    is_named = word in (*LANGUAGES, "console", "diff", "http", "shell")
    return word if is_named else language_of(f".{word}") or "text"


def _plain_paragraphs(body: str) -> Lines:
    for has_words, lines in groupby(body.split("\n"), lambda line: bool(line.strip())):
        if has_words:
            yield from ("", "  \n".join(map(_line, lines)))


def _line(line: str) -> str:
    indent = len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))
    return "&nbsp;" * indent + _STARTS_BLOCK.sub(r"\1\\\2", prose(line))


def heading(level: int, words: str) -> Lines:
    yield from ("", f"{'#' * level} {words}")


def table(
    names: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = ()
) -> Lines:
    """The cells are Markdown already."""
    rule = ["--:" if column in right else "---" for column in range(len(names))]
    yield ""
    for row in (names, rule, *rows):
        yield f"| {' | '.join(map(_cell, row))} |"


def _cell(markdown: str) -> str:
    """A bar ends a cell even inside a code span. Outside one it is escaped already."""
    return re.sub(
        r"\\.|(`+).+?(?<!`)\1(?!`)", lambda m: m[0].replace("|", "\\|") if m[1] else m[0], markdown
    )


def page(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
