"""Writing Markdown in which other people's text stays text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from auwai.formats.phrases import spelt_out

Lines = Iterator[str]

# An underscore inside a word means nothing to Markdown, so names stay readable.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# A host makes these a link, an emoji or a call to a person, however escaped, unless they are code.
_LIVE = re.compile(r"@\w|#\d|://|\bwww\.|:[\w+-]+:|\bGH-\d", re.IGNORECASE)
_STARTS_BLOCK = re.compile(r"^(\d*)([-+=.)])")


def text(words: str) -> str:
    """On one line."""
    return " ".join(map(_word, spelt_out(" ".join(words.split())).split(" ")))


def _word(word: str) -> str:
    if _LIVE.search(word):
        return code(word)
    escaped = _MARKUP.sub(r"\\\g<0>", word)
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
    """With their line breaks. One that has indented lines is taken for code."""
    for paragraph in re.split(r"\n(?:[ \t]*\n)+", body.replace("\r\n", "\n").strip("\n")):
        lines = paragraph.split("\n")
        if any(line[:1] in (" ", "\t") for line in lines):
            yield from block(lines)
        else:
            yield ""
            yield "  \n".join(_STARTS_BLOCK.sub(r"\1\\\2", text(line)) for line in lines)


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
