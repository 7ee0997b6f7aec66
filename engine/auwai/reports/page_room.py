"""All source reaches the page through here, which says how much of it there is room for."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from auwai.formats import colours, source
from auwai.formats.blanked import Blanked
from auwai.formats.colours import Word
from auwai.lineage.diffs import Text

MAX_SOURCE_BYTES = 16 * 1024 * 1024
MAX_FILE_BYTES = 512 * 1024
MAX_FILE_LINES = 20_000
MAX_COLOURED_BYTES = 1024 * 1024  # which take a few seconds
MAX_FINDINGS_WITH_CODE = 500  # the old code of each may cost a search of git's history

Refusal = Literal["large", "full"]
# Its text; or its words, each after a letter for its colour, as `page/code.js` reads them.
Line = str | list[str]
Row = tuple[str, int, int, Line]  # a sign, the old number and the new; 0 where there is none

_LETTERS = {"Comment": "c", "Keyword": "k", "String": "s", "Number": "n", "Function": "f"}
_LETTERS |= {"Class": "f", "Decorator": "d", "Tag": "k", "": " "}


class Side(NamedTuple):
    """The text that one side of a diff is from."""

    path: str
    text: Text


class Room:
    """Files, diffs and the code of findings share it, in the order in which they ask."""

    def __init__(self, blanked: Blanked) -> None:
        self._hide = blanked.hide  # before the text is cut into words
        self._left, self._to_colour = MAX_SOURCE_BYTES, MAX_COLOURED_BYTES

    def refusal(self, size: int, lines: int = 0) -> Refusal | None:
        if size > MAX_FILE_BYTES or lines > MAX_FILE_LINES:
            return "large"
        return "full" if size > self._left else None

    def take(self, text: str) -> Refusal | None:
        """None if it fits."""
        size = len(text.encode())
        if not (refused := self.refusal(size, text.count("\n") + 1)):
            self._left -= size
        return refused

    def colours(self, path: str, text: str) -> list[list[Word]] | None:
        if len(text) > self._to_colour:
            return None
        self._to_colour -= len(text)
        return colours.coloured(path, text)

    def lines(self, path: str, text: str) -> list[Line]:
        found = self.colours(path, text := self._hide(text))
        return list(map(_line, found)) if found else list(text.split("\n"))

    def rows(self, patch: str, old: Side | None = None, new: Side | None = None) -> list[Row]:
        """A diff, in the colours that its lines have on their own side."""
        before = self._by_number(old) if "\n-" in patch else {}
        after = self._by_number(new) if "\n+" in patch or "\n " in patch else {}
        rows: list[Row] = []
        was = now = 0
        for line in self._hide(patch).split("\n")[:-1]:
            if header := re.match(r"@@ -(\d+),\d+ \+(\d+)", line):
                was, now = int(header[1]), int(header[2])
                continue
            sign, text = line[0], line[1:]
            known = before.get((was, text)) if sign == "-" else after.get((now, text))
            rows.append((sign, was * (sign != "+"), now * (sign != "-"), known or text))
            was, now = was + (sign != "+"), now + (sign != "-")
        return rows

    def diff(self, path: str, patch: str) -> list[Row]:
        """As `rows`, for a diff that comes without its sides."""
        plain = self.rows(patch)
        old = {number: str(line).encode() for _, number, _, line in plain if number}
        new = {number: str(line).encode() for _, _, number, line in plain if number}
        sides = (Side(path, Text(list(each.values()), list(each))) for each in (old, new))
        return self.rows(patch, *sides)

    def _by_number(self, side: Side | None) -> dict[tuple[int, str], Line]:
        if not side or not side.text.lines:
            return {}
        text = source.as_text(side.text.joined())
        keys = zip(side.text.numbers, self._hide(text).split("\n"), strict=False)
        return dict(zip(keys, self.lines(side.path, text), strict=False))


def _line(words: Sequence[Word]) -> Line:
    if any(word.role for word in words):
        return [_LETTERS[role] + text for role, text in words]
    return "".join(word.text for word in words)
