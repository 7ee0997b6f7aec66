"""Whose reads and reviews count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from auwai.errors import InputError


class Reader(NamedTuple):
    """Who made a read or a review, as far as its event says."""

    author: str | None
    session: str | None
    agent: bool | None

    def is_named(self, names: Iterable[str]) -> bool:
        own = {name.casefold() for name in (self.author, self.session) if name}
        return any(name.strip().casefold() in own for name in names)


@dataclass(frozen=True)
class Readers:
    """A name is an author or a session. What is not known about a reader is not assumed."""

    by: Sequence[str] = ()  # only these
    not_by: Sequence[str] = ()  # someone other than these
    human: bool = False
    at_least: int = 1  # authors

    def __post_init__(self) -> None:
        for field in ("by", "not_by"):
            given = getattr(self, field)
            names = (given,) if isinstance(given, str) else tuple(given)
            if not all(name.strip() for name in names):
                raise InputError("a reader's name is empty; give an author or a session")
            object.__setattr__(self, field, names)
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

    def allow(self, reader: Reader) -> bool:
        if self.human and (reader.agent is None or reader.agent):
            return False
        if self.not_by and (reader.is_named(self.not_by) or not (reader.author or reader.session)):
            return False
        return not self.by or reader.is_named(self.by)

    def are_enough(self, allowed: Iterable[Reader]) -> bool:
        authors = {author_key(reader) for reader in allowed}
        return len(authors if self.at_least == 1 else authors - {""}) >= self.at_least


ANYONE = Readers()


def author_key(reader: Reader) -> str:
    return (reader.author or "").casefold()
