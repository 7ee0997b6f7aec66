"""The scripts and styles in an HTML, Vue or Svelte file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Each branch ends at the end of the file if it must, so that no text is searched twice.
_ELEMENT = re.compile(
    rb"<!--.*?(?:-->|\Z)"
    rb"""|<(script|style)(?=[\s>])((?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+)>?"""
    rb"(.*?)(?:</\1(?=[\s/>])|\Z)",
    re.IGNORECASE | re.DOTALL,
)
# Not `application/json`, `text/template` or CoffeeScript.
_OTHER_LANGUAGE = re.compile(
    rb"""\s(?:type|lang)\s*=\s*+["']?+(?!["']|[jt]sx?\b|module|(?:\w+/)?(?:java|type)script)""",
    re.IGNORECASE,
)


class _Element(NamedTuple):
    """Rows count from 0."""

    start: int
    inside: int  # the row after the opening tag
    end: int  # the row of the closing tag
    is_script: bool


def elements(lines: list[bytes]) -> list[tuple[int, str, str]]:
    """The row, symbol and kind of each script, definition and style, and of the markup between."""
    marks = [(0, "", "text")]
    for element in _elements(b"\n".join(lines)):
        if element.inside >= element.end:
            continue  # no line is all its own
        marks.append((element.start, "", "code" if element.is_script else "text"))
        if element.is_script:
            from auwai.indexer.outline import outline

            found = outline("script", lines[element.inside : element.end])[1:]
            marks += ((element.inside + row, symbol, kind) for row, symbol, kind in found)
        marks.append((element.end + 1, "", "text"))
    return marks


def _elements(text: bytes) -> Iterator[_Element]:
    row = position = 0
    for match in _ELEMENT.finditer(text):
        if match[1]:
            start = row + text.count(b"\n", position, match.start())
            inside = start + match[2].count(b"\n") + 1
            row, position = start + match[0].count(b"\n"), match.end()
            is_script = match[1].lower() == b"script" and not _OTHER_LANGUAGE.search(match[2])
            yield _Element(start, inside, row, is_script)
