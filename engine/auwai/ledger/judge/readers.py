"""Whose reads and reviews count."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auwai.errors import InputError


class Reader(NamedTuple):
    """Who made a read or a review, as far as its event says."""

    author: str | None
    session: str | None
    agent: bool | None


@dataclass(frozen=True)
class Readers:
    """A name is an author or a session. What is not known about a reader is not assumed."""

    by: Sequence[str] = ()  # only these
    not_by: Sequence[str] = ()  # someone other than these
    human: bool = False
    at_least: int = 1  # authors
    # The ledger sets these two. See `mailmap.people`; a name in there is never a session's.
    people: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    claims: bool = field(default=True, repr=False)  # whether read counts from chunks.jsonl count
    # For a gate: whether the event with this identity counts, as only a signed one may.
    counted: Callable[[str], bool] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for option in ("by", "not_by"):
            given = getattr(self, option)
            names = (given,) if isinstance(given, str) else tuple(given)
            if not all(name.strip() for name in names):
                raise InputError("a reader's name is empty; give an author or a session")
            object.__setattr__(self, option, names)
        if not 1 <= self.at_least <= 2**31:
            raise InputError("the number of readers must be 1 or more")

    def in_words(self) -> str:
        """Such as "by 2 people, other than ann"; "" for anyone."""
        one, many = ("a person", "people") if self.human else ("", "authors")
        parts = [
            f"{self.at_least:,} {many}" if self.at_least > 1 else one,
            " or ".join(self.by),
        ]
        if self.not_by:
            other = "other than" if any(parts) else "someone other than"
            parts.append(f"{other} {' and '.join(self.not_by)}")
        return f"by {', '.join(filter(None, parts))}" if any(parts) else ""

    def person(self, author: str | None) -> str:
        """The same for all of someone's addresses; "" for nobody."""
        key = (author or "").strip().casefold()
        return self.people.get(key, key)

    def allow(self, reader: Reader) -> bool:
        if self.human and (reader.agent is None or reader.agent):
            return False
        for name in self.not_by:
            is_known = reader.author or (reader.session and not self._is_author(name))
            if not is_known or self._is_named(reader, name):
                return False
        return not self.by or any(self._is_named(reader, name) for name in self.by)

    def _is_author(self, name: str) -> bool:
        return is_address(name) or name.strip().casefold() in self.people

    def _is_named(self, reader: Reader, name: str) -> bool:
        if self.person(name) == self.person(reader.author):
            return True
        return self.person(name) == (reader.session or "").casefold() and not self._is_author(name)

    def are_enough(self, allowed: Iterable[Reader]) -> bool:
        authors = {self.person(reader.author) for reader in allowed}
        return len(authors if self.at_least == 1 else authors - {""}) >= self.at_least


ANYONE = Readers()


def author_key(reader: Reader) -> str:
    return (reader.author or "").casefold()


def is_address(name: str) -> bool:
    return bool(re.search(r"@.+\.", name))
