"""Keeping out of reports what a scanner blanked out in its log.

The finding keeps short digests of each such line, its oddest words and its values, and takes them
to other clones. Reports hide by content, not by place, so it does not matter where the line has
gone since, or whose excerpt, diff or message it turns up in.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

from auwai.formats.fields import Fields
from auwai.formats.source import digest

FIELD = "blanked"
HIDDEN_LINE = "[hidden: a scanner blanked this line out]"
HIDDEN_WORD = "[hidden]"

_WORD = re.compile(r"""[^\s"'`=,;()\[\]{}<>\\]{8,}""")
_STOPS = ".:"  # which follow a word in a sentence
_UNLIKE_A_NAME = re.compile(r"[^A-Za-z_.]|[a-z][A-Z]{2}")
# An ordinary word is hidden only as a value: a gap in a sentence would give it away.
_VALUES = (
    re.compile(r"(?<=:)[^\s:@/]{4,200}(?=@)"),  # a URL's password
    re.compile(r"""(?<=["'`])[^\s"'`]{4,200}(?=["'`](?!\s*(?::|=>)))"""),  # in quotes, but no key
    re.compile(r"(?:(?<=[=:])|(?<=[=:] ))\w{6,}(?=\s*(?:#|$))"),  # the end of an assignment
)
_MOST_WORDS = 3  # of a line, which may be a whole minified file
# Fields that things are found by. They hold no source.
_KEYS = re.compile(r"(?:.*_)?(?:id|path|uri|hash|commit)|successor|blanked")

Value = TypeVar("Value")


def _digest(text: str) -> str:
    return digest("".join(text.split()).encode(errors="replace"))[:10]


def digests_of(line: str, shown: str) -> set[str]:
    """To know a line again, and its secret in another line. The log has `shown` in its place."""
    if not any(map(str.isalnum, line)):
        return set()
    odd = filter(_UNLIKE_A_NAME.search, (each.rstrip(_STOPS) for each in _WORD.findall(line)))

    def longest(found: Iterable[str]) -> list[str]:
        return sorted((each for each in found if each not in shown), key=len)[-_MOST_WORDS:]

    values = (f"={each}" for kind in _VALUES for each in longest(kind.findall(line)))
    return set(map(_digest, [line, *longest(odd), *values]))


def in_finding(line: Fields) -> set[str]:
    """The name may be another program's."""
    found = line.get(FIELD)
    return {each for each in found if isinstance(each, str)} if isinstance(found, list) else set()


@dataclass(frozen=True)
class Blanked:
    digests: frozenset[str]

    @classmethod
    def of(cls, findings: Iterable[Fields]) -> "Blanked":
        return cls(frozenset().union(*map(in_finding, findings)))

    def hide(self, value: Value) -> Value:
        """In source, a diff or prose, or in any structure of those. Lines keep their numbers.
        Call it before the text is escaped, cut or highlighted."""
        return self._within(value) if self.digests else value

    def _within(self, value: Any) -> Any:
        if isinstance(value, str):
            return "\n".join(map(self._line, value.split("\n")))
        if isinstance(value, dict):
            return {k: v if _KEYS.fullmatch(str(k)) else self._within(v) for k, v in value.items()}
        if isinstance(value, list) or type(value) is tuple:
            return type(value)(map(self._within, value))
        if is_dataclass(value) and not isinstance(value, type):
            own = {field.name: getattr(value, field.name) for field in fields(value)}
            return replace(value, **self._within(own))
        return value

    def _line(self, line: str) -> str:
        sign = line[:1] if line[:1] in "+-" else ""  # it may be a line of a diff
        code = line.removeprefix(sign)
        if _digest(code) in self.digests or (sign and _digest(line) in self.digests):
            return sign + code[: len(code) - len(code.lstrip())] + HIDDEN_LINE
        code = _WORD.sub(self._word, code)
        for kind in _VALUES:
            code = kind.sub(self._value, code)
        return sign + code

    def _value(self, found: re.Match[str]) -> str:
        return HIDDEN_WORD if _digest(f"={found[0]}") in self.digests else found[0]

    def _word(self, found: re.Match[str]) -> str:
        word = found[0].rstrip(_STOPS)
        return found[0].replace(word, HIDDEN_WORD) if _digest(word) in self.digests else found[0]
