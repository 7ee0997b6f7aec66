"""What a plan hands out: the unread chunks of the tree, or the unreviewed units of a change."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from auwai.ledger.event_types import Lease
from auwai.ledger.journal import Journal
from auwai.ledger.readers import Readers
from auwai.planning.packing import Item
from auwai.review.handed import Handed
from auwai.workspace import Workspace


class Handout(NamedTuple):
    handed: list[Handed]
    lease: Lease  # what `done` will credit; its segment and time are still to be filled in


class Credited(NamedTuple):
    number: int
    tokens: int


class Material(Protocol):
    def place(self, written: str | None) -> str:
        """The file or folder that a PATH names."""

    def waiting(self, path: str) -> Iterator[Item]:
        """All that is still to be read there, in reading order."""

    def wanted(self, ids: Collection[str]) -> list[str]:
        """Those that are still to be read, and that this reader can add something to."""

    def hand_out(self, ids: list[str], max_bytes: int | None) -> Handout | set[str]:
        """Or the files that the ledger turns out to be behind on."""

    def credit(self, journal: Journal, lease: Lease) -> Credited:
        """Mark what was handed out. Counts what is as it was then."""


def of_plan(work: Workspace, base: str | None, diffs: bool, readers: Readers) -> Material:
    """Call it before taking the lock: a change is parsed here."""
    if base is None:
        from auwai.planning.chunks import Chunks

        return Chunks(work, diffs, readers)
    from auwai.planning.units import Units

    return Units(work, base, readers)
