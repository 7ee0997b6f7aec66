"""What a plan hands out: the unread chunks of the tree, or the unreviewed units of a change."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from auwai.ledger.journal import Journal
from auwai.ledger.judge.readers import Readers
from auwai.ledger.log.event_types import HandedUnit, Lease, ReadEntry
from auwai.planning.shelf import Items
from auwai.viewing.handed import Handed
from auwai.workspace import Workspace


class Offer(NamedTuple):
    handed: Handed
    earns: ReadEntry | HandedUnit  # what `done` will credit, once all of it was handed out


class Credited(NamedTuple):
    number: int
    tokens: int


class Material(Protocol):
    def place(self, written: str | None) -> str:
        """The file or folder that a PATH names."""

    def waiting(self, path: str) -> Iterator[Items]:
        """All that is still to be read there, in reading order."""

    def wanted(self, ids: Collection[str]) -> list[str]:
        """Those that are still to be read, and that this reader can add something to."""

    def offers(self, ids: list[str]) -> list[Offer] | set[str]:
        """In that order; or the files that the ledger turns out to be behind on."""

    def remember(self, pieces: list[Handed]) -> None:
        """Note that the session was shown these, of the last offers."""

    def credit(self, journal: Journal, lease: Lease) -> Credited:
        """Mark what was handed out. Counts what is as it was then."""


def of_plan(work: Workspace, base: str | None, diffs: bool, readers: Readers) -> Material:
    """Call it before taking the lock: a change is parsed here."""
    if base is None:
        from auwai.subject.tree.subject import Chunks

        return Chunks(work, diffs, readers)
    from auwai.subject.change.subject import Units

    return Units(work, base, readers)
