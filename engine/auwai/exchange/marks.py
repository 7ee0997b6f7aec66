"""What other tools' files say, in one shape."""

import json
import re
import unicodedata
from dataclasses import dataclass, field

from auwai.formats.fields import Fields
from auwai.formats.source import digest


@dataclass(frozen=True)
class Reviewed:
    path: str  # as written: it may be absolute, or lie outside the repository
    span: tuple[int, int] | None  # lines from 1, inclusive; None for the whole file
    author: str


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


@dataclass(frozen=True)
class Marks:
    """All that was marked on one state of the code."""

    commit: str  # "" if none is named
    remarks: list[Remark]
    reviewed: list[Reviewed] = field(default_factory=list)
    commit_is_hint: bool = False  # it need not be the one that was marked
    findings: list[Fields] = field(default_factory=list)  # whole, from `auwai report`


def topic_of(session: str, rule: str, words: str) -> str:
    """A rule's messages quote line numbers and counts, which change while the fault stays."""
    return key_of(session, rule, re.sub(r"\b\d+\b", "", gist(words)) if rule else gist(words))[:12]


def key_of(*values: object) -> str:
    return digest(json.dumps(values, sort_keys=True).encode())


def gist(words: str) -> str:
    """For ids: the same however an editor spelt the accents and spaces."""
    return " ".join(unicodedata.normalize("NFKC", words).split())
