"""Where a route can lead."""

from dataclasses import dataclass
from enum import Enum

from auwai.calls.definitions import Definition


class Vague(Enum):
    UNKNOWN = "any value"
    LOST = "a module that was not found, and may be the repository's"
    FOREIGN = "something that is not the repository's"


@dataclass(frozen=True)
class Found:
    definitions: tuple[Definition, ...]
    is_certain: bool = True
    receiver: Definition | None = None  # the type of the value that it is a method of


@dataclass(frozen=True)
class Instance:
    of: Definition  # or of a type that inherits from it


@dataclass(frozen=True)
class Parents:
    """What `super` means."""

    of: Definition


@dataclass(frozen=True)
class Module:
    """A file, or a folder of them."""

    stem: str  # its path, without an ending


@dataclass(frozen=True)
class Namespace:
    """A name that many files can add to."""

    name: str


Value = Vague | Found | Instance | Parents | Module | Namespace
