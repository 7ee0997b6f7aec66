"""What other tools' files say, in one shape."""

import json
import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from auwai.formats.fields import Fields
from auwai.formats.source import digest


@dataclass(frozen=True)
class Reviewed:
    path: str  # as written: it may be absolute, or lie outside the repository
    span: tuple[int, int] | None  # lines from 1, inclusive; None for the whole file
    author: str


class Offsets(NamedTuple):
    start: int
    length: int
    in_bytes: bool  # else in characters


class Counting(NamedTuple):
    """How a tool counts, where that is not as we do."""

    line_ends: tuple[str, ...] = ()
    in_utf16: bool = False
    joins_cells: bool = False  # of a notebook


@dataclass(frozen=True)
class Spot:
    """One of a remark's places."""

    path: str  # as written, with its base; "" if it names none
    line: int | None = None
    end_line: int | None = None
    note: str = ""
    column: int | None = None
    snippet: str = ""  # the code that the tool saw there
    without_base: str = ""  # the path, if it was written from a base
    # Earlier imports are known by their `repr`, so later fields stay out of it.
    offsets: Offsets | None = field(default=None, repr=False)  # in place of lines
    symbol: str = field(default="", repr=False)
    counting: Counting = field(default=Counting(), repr=False)
    file_hash: str = field(default="", repr=False)  # SHA-256 of what the tool saw
    context: "Spot | None" = field(default=None, repr=False)  # a wider quote
    masks: tuple[str, ...] = field(default=(), repr=False)  # what the tool writes for a secret
    is_step: bool = field(default=False, repr=False)  # of a flow


@dataclass(frozen=True)
class Remark:
    id: str  # from what it says and its position; the same in every release
    topic: str  # from what it says alone
    spots: list[Spot]  # at least one
    session: str  # the person or the tool
    text: str
    severity: str
    tags: list[str]
    status: str
    title: str = ""
    recommendation: str = ""
    scanned: bool = False  # a tool made it, and will make it again wherever the code goes
    ours: bool = False  # from `auwai report`: `id` is the finding's own
    reason: str = field(default="", repr=False)  # for its status
    commit: str = field(default="", repr=False)  # that it alone is about


@dataclass(frozen=True)
class Marks:
    """All that was marked on one state of the code."""

    commit: str  # "" if none is named
    remarks: list[Remark]
    reviewed: list[Reviewed] = field(default_factory=list)
    commit_is_hint: bool = False  # it need not be the one that was marked
    findings: list[Fields] = field(default_factory=list)  # whole, from `auwai report`
    folder: str = ""  # in which the tool ran, if it says
    errors: list[str] = field(default_factory=list)  # that the tool met
    unreadable: list[str] = field(default_factory=list)  # results, each with the cause


class Figures(NamedTuple):
    """Digests of the numbers in a message, which its topic lacks. Line numbers are in neither."""

    names: str  # such as CVE-2026-1234 or 1.2.3: with another, it is another result
    counts: str  # such as a length, which may change while the fault stays


_POSITIONS = re.compile(
    r"(?i)\b(?:line|row|col|column)s?:? ?\d+(?:(?:-|:|, | to | and )\d+)*|\.[a-z]\w*[:(][\d:, -]+"
)


def figures_of(words: str) -> Figures:
    tokens = re.findall(r"\w+(?:[-.:/]\w+)*", _POSITIONS.sub(" ", gist(words)))
    figures = [each for each in tokens if re.search(r"\b\d+\b", each)]
    names = [each for each in figures if not each.isdecimal()]
    return Figures(key_of(names)[:6], key_of(figures)[:6])


def topic_of(session: str, rule: str, words: str) -> str:
    """A rule's messages quote line numbers and counts, which change while the fault stays."""
    return key_of(session, rule, re.sub(r"\b\d+\b", "", gist(words)) if rule else gist(words))[:12]


def key_of(*values: object) -> str:
    return digest(json.dumps(values, sort_keys=True).encode())


def gist(words: str) -> str:
    """For ids: the same however an editor spelt the accents and spaces."""
    return " ".join(unicodedata.normalize("NFKC", words).split())
