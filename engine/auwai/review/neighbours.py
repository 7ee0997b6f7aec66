"""Items that are too slight to be a step of their own, such as a lone `}` or a banner."""

import re
from collections.abc import Sequence

from auwai.viewing.handed import Handed

_CLOSING = re.compile(r"\s*(?:[\])};,]+|(?:end|fi|done|#\s*endif)\b).*")
_COMMENT = re.compile(r"\s*(?://|/\*|\*|--|#(?![\w\[!])|$)")
_OPENING = re.compile(r".*[:{]\s*")
_MOST_CLOSING_LINES = 4


def grouped(items: Sequence[Handed]) -> list[list[Handed]]:
    """Of one file, in order. What closes a block goes with the item before it, and a comment or
    a line that opens one with the item after."""
    groups: list[list[Handed]] = []
    waiting: list[Handed] = []
    for item in items:
        if _only_closes(item) and groups and not waiting:
            groups[-1].append(item)
        elif is_slight(item):
            waiting.append(item)
        else:
            groups.append([*waiting, item])
            waiting = []
    if waiting:
        groups[-1:] = [[*(groups[-1] if groups else ()), *waiting]]
    return groups


def is_slight(item: Handed) -> bool:
    lines = _lines(item)
    is_prose = item.path.endswith((".md", ".markdown", ".rst", ".txt"))
    code = [line for line in lines if is_prose or not _COMMENT.match(line)]
    only_opens = len(code) == 1 and bool(_OPENING.fullmatch(code[0]))
    return bool(lines) and (not code or only_opens or _only_closes(item))


def _only_closes(item: Handed) -> bool:
    lines = _lines(item)
    return 0 < len(lines) <= _MOST_CLOSING_LINES and all(map(_CLOSING.fullmatch, lines))


def _lines(item: Handed) -> list[str]:
    is_source = not (item.is_diff or item.is_note)
    return list(filter(str.strip, (item.text or "").split("\n"))) if is_source else []
