"""What other tools' files say, in one shape; and taking values out of their JSON.

A wrong value raises ValueError, with the cause for the user.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from auwai.formats.fields import Fields, take_count, take_name, take_text
from auwai.formats.source import digest

Parsed = TypeVar("Parsed")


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


def text(fields: Fields, name: str) -> str:
    value = take_text({name: fields.get(name)}, name)
    return value.encode(errors="replace").decode().replace("\r\n", "\n").strip()


def name(fields: Fields, key: str) -> str:
    """As `text`, for a value that is looked up."""
    return take_name({key: text(fields, key)}, key)


def number(fields: Fields, name: str) -> int | None:
    return take_count({name: fields.get(name)}, name)


def child(fields: Fields, *names: str) -> Fields:
    """The object at the end of this chain of keys; empty if there is none."""
    for name in names:
        fields = fields.get(name) or {}
        if not isinstance(fields, dict):
            raise ValueError(f"{name} must be an object")
    return fields


def children(fields: Fields, name: str) -> list[Fields]:
    values = fields.get(name) or []
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise ValueError(f"{name} must be a list of objects")
    return values


def each(fields: Fields, name: str, parse: Callable[[Fields], Parsed]) -> Iterator[Parsed]:
    """Parse the objects of a list. An error says which one is at fault."""
    for index, value in enumerate(children(fields, name)):
        try:
            yield parse(value)
        except ValueError as error:
            raise ValueError(f"{name}[{index}]: {error}") from None
