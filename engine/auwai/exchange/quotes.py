"""What a scanner quotes of the code: it tells where that is now, and what was blanked out."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from auwai.exchange.marks import Spot
from auwai.formats import blanked
from auwai.formats.source import as_text

# What scanners write in place of a secret, or of its end.
_MASK = re.compile(r"(?i)[\[<(]?(?:redacted|masked|hidden)[\]>)]?|[*•█]{3,}|[x#]{6,}|\.\.\.|…")
_MASK_IN_PROSE = re.compile(r"REDACTED|[*•█]{6,}")
_MOST_BLANKED_LINES = 500


class Sighting(NamedTuple):
    spot: Spot
    is_current: bool | None  # whether the tool saw the code that is there; None if nothing tells


def _plain(text: bytes) -> bytes:
    """Tools change the spacing of what they quote, and we do not know the file's encoding."""
    return re.sub(rb"[^!-~]+", b"", text)


def find(spot: Spot, lines: list[bytes]) -> Sighting:
    """Where its quote is: at its lines, or else in just one place."""
    if not spot.line or not lines:
        return Sighting(spot, None)
    visible = max(_MASK.split(spot.snippet), key=len) if is_blanked(spot, lines) else spot.snippet
    if not _plain(visible.encode()):
        return Sighting(spot, None)
    if _plain(visible.encode()) in _quoted_lines(spot, lines):
        return Sighting(spot, True)
    plain = list(map(_plain, lines))
    whole, ends = b"".join(plain), list(accumulate(map(len, plain)))
    above = spot.snippet[: spot.snippet.index(visible.strip())].count("\n")
    first_line = _plain(visible.strip().partition("\n")[0].encode())
    for quote in filter(None, (_plain(visible.encode()), first_line)):
        if quote in b"".join(plain[spot.line - 1 + above : spot.line + above]):
            return Sighting(spot, True)
        if whole.count(quote) == 1:
            line = max(bisect_right(ends, whole.index(quote)) + 1 - above, 1)
            end = spot.end_line and spot.end_line + line - spot.line
            return Sighting(replace(spot, line=line, end_line=end), True)
    return Sighting(spot, False)


def _quoted_lines(spot: Spot, lines: list[bytes]) -> bytes:
    """Where its snippet should be. One that is longer than the spot may begin above it."""
    first, length = spot.line or 1, spot.snippet.strip().count("\n") + 1
    surplus = max(length - ((spot.end_line or first) - first + 1), 0)
    start = first - 1 + spot.snippet[: -len(spot.snippet.lstrip())].count("\n")
    return _plain(b"".join(lines[max(first - 1 - surplus, 0) : start + length]))


def is_blanked(spot: Spot, lines: list[bytes]) -> bool:
    """Its snippet has a mask, which the code itself has not."""
    has_mask = _MASK.search(spot.snippet) or any(each in spot.snippet for each in spot.masks)
    return bool(has_mask) and _plain(spot.snippet.encode()) not in _quoted_lines(spot, lines)


def blanked_digests(spot: Spot, message: str, lines: list[bytes]) -> set[str]:
    """Of the lines that the log does not show. With no snippet, the mask is in the message."""
    if not (is_blanked(spot, lines) if spot.snippet else _MASK_IN_PROSE.search(message)):
        return set()
    first = spot.line or 1
    last = max(spot.end_line or first, first + spot.snippet.strip().count("\n"))
    if spot.snippet.endswith("\n") and not _MASK.fullmatch(spot.snippet.strip()):
        last = first + spot.snippet.count("\n") - 1  # it has whole lines, and so all of them
    shown = _plain(spot.snippet.encode())
    unseen = lines[first - 1 : last if spot.line else None][:_MOST_BLANKED_LINES]
    hidden = (as_text(line) for line in unseen if _plain(line) not in shown)
    return set().union(*(blanked.digests_of(line, spot.snippet) for line in hidden))
