"""One state of a repository's files: the working tree, or a commit."""

from collections.abc import Collection
from typing import Protocol

# A file's name, and why the snapshot has no content for it; None if it has.
Names = dict[str, str | None]


class Snapshot(Protocol):
    def names(self, only: Collection[str] | None = None) -> Names:
        """The files that git sees; with `only`, those at or under these paths."""

    def read(self, name: str, most: int) -> bytes:
        """The first `most` bytes of a file that has content."""


def way_to(path: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    parts = path.split("/") if path else []
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


def is_within(path: str, wanted: set[str]) -> bool:
    """Whether `path` is one of `wanted`, or lies under one; "" is the root."""
    return "" in wanted or not wanted.isdisjoint(way_to(path))
