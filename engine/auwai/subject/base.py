"""What the tree and a change have in common: each lists, shows, marks and sums."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from auwai import freshness
from auwai.errors import TargetError
from auwai.freshness import Extent
from auwai.git.snapshot import is_within
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.viewing import targets
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.calls.definitions import Definition
    from auwai.calls.graph import Graph
    from auwai.calls.listing import Call, Listing
    from auwai.findings.filters import Filter
    from auwai.formats.blanked import Blanked
    from auwai.ledger.index.queries import Chunk, Span
    from auwai.ledger.index.sources import Sources
    from auwai.ledger.journal import Journal
    from auwai.ledger.log.event_types import HandedUnit, ReadEntry
    from auwai.ledger.marks.finding_places import Site
    from auwai.ledger.marks.finding_queries import Finding
    from auwai.ledger.summaries import ChangeStatus, Partition, Status
    from auwai.lineage.differences import Difference
    from auwai.subject.reach import Reach
    from auwai.viewing.handed import Handed

Places = Sequence[str]  # files and folders from the root, none inside another
EVERYWHERE = ("",)
_NOBODY = Readers(at_least=2**31)


@dataclass(frozen=True)
class ReadResult:
    chunks: int  # how many the command touched
    tokens: int
    partial: int = 0  # of those, how many still have unread lines
    changed: int = 0  # more were named, but changed after this session was shown them
    units: int = 0  # of a change
    # Only for an agent, which marks nothing that it was not handed:
    handed: list[Handed] = field(default_factory=list, hash=False)  # what it had not seen
    left: int = 0  # so many were named, and wait for another call
    hint: str = ""  # what it should do now


class Items(NamedTuple):
    """Chunks or units of one file, in reading order. An object for each would be most of the
    time that a large plan takes."""

    path: str
    scope: str
    changed: bool
    ids: list[str]
    tokens: list[int]  # of each
    turn: int = 0  # from 1, if calls decide the order and not folders

    def without(self, ids: Set[str]) -> Items:
        if ids.isdisjoint(self.ids):
            return self
        kept = [id not in ids for id in self.ids]
        return self._replace(
            ids=list(compress(self.ids, kept)), tokens=list(compress(self.tokens, kept))
        )


class Offer(NamedTuple):
    handed: Handed
    earns: ReadEntry | HandedUnit  # once all of it was shown


class Outdated(TargetError):
    """These files changed after the ledger last looked at them."""

    def __init__(self, paths: set[str]) -> None:
        super().__init__(f"{min(paths)} has just changed; try again", "changed")
        self.paths = paths


class Subject(ABC):
    """Its items are chunks, which are read, or units, which are reviewed."""

    noun: ClassVar[str]
    done: ClassVar[str]
    extent: ClassVar[Extent]  # the source to look at, for an answer that misses nothing

    def __init__(self, work: Workspace, readers: Readers) -> None:
        self.work, self.readers = work, readers
        self.reach: Reach | None = None  # if it holds only what that has
        if readers.by or readers.not_by or readers.at_least > 1:
            from auwai.ledger.judge.reader_names import identified

            freshness.ensure(work)  # teammates' logs tell who is an author
            self.readers = identified(work.db, readers, self._mailmap())

    @abstractmethod
    def _mailmap(self) -> bytes: ...

    @cached_property
    def sources(self) -> Sources:
        """Shared, so that a file is not read again for each of its findings."""
        return self.work.sources()

    @cached_property
    def blanked(self) -> Blanked:
        """Every report passes its code and its findings through `blanked.hide`."""
        from auwai.ledger.marks.finding_queries import blanked

        return blanked(self.work.db)

    @contextmanager
    def viewing(self, paths: Sequence[str] = (), *, marks_only: bool = False) -> Iterator[Places]:
        """One state to answer from, which agrees with the disk. With `marks_only` it is quicker,
        and may lack code that nobody has marked."""
        freshness.ensure(self.work, Extent.MARKED if marks_only else self.extent)
        if new := targets.unindexed(self.work, paths):
            freshness.ensure(self.work, new)
        with self.work.db.snapshot():
            yield self.places(paths)

    def places(self, paths: Sequence[str]) -> Places:
        named = set(map(self._place, paths)) or {""}
        return sorted(p for p in named if not (p and is_within(p.rpartition("/")[0], named)))

    def findings(
        self, places: Places, wanted: Filter, doubt: Callable[[str], None] | None = None
    ) -> list[Finding]:
        """The stale ones with their successors. A name that nearly matches is a `doubt`, by
        default a warning."""
        from auwai.findings.triage import with_successors

        found = self._findings(places, closed=wanted.all)
        found = [
            each
            for each in found
            if each.stale or each.affected or each.regressed or not wanted.stale
        ]
        for each in wanted.doubts(found):
            (doubt or self.work.warn)(each)
        return with_successors(self.work, wanted.apply(found))

    def calls(self, target: str, listing: Listing) -> list[Call]:
        from auwai.calls.asking import ask, paths_of

        paths = paths_of(self.work, [target])

        def question(graph: Graph) -> list[Call]:
            return listing(*self._definitions(graph, target), self._unread)

        return ask(self.work, paths, question)

    def _definitions(self, graph: Graph, target: str) -> tuple[Graph, list[Definition]]:
        """Those that it names, and the graph that has them."""
        from auwai.calls.asking import definitions

        return graph, definitions(graph, targets.select(self.work, target).chunks)

    def related_together(self, items: Iterable[Items]) -> Iterable[Items]:
        """What is `waiting`, with what calls each other together. It follows `note_callers`."""
        return items

    def note_callers(self, *, quickly: bool = False) -> None:  # noqa: B027
        """Let later offers say who calls them, where that matters. Call it without the lock. See
        `calls.asking.ask` for `quickly`."""

    def _unread(self, chunks: Collection[Chunk]) -> set[str]:
        judged = Judge(self.work.db, self.readers).chunks(chunks)
        return {chunk.id for chunk in judged if not chunk.read}

    def overlaps(self, places: Places) -> Sequence[Difference]:
        """The units whose code their base has edited too."""
        return ()

    def wanted(self, ids: Collection[str]) -> list[str]:
        """Those that are still to be done, and that whoever acts can add something to."""
        left = self._not_done(ids, self.readers)
        is_for_anyone = self.readers == ANYONE
        return left if is_for_anyone else self._not_done(left, self.work.as_reader(self.readers))

    def present(self, ids: Collection[str]) -> list[str]:
        """Those that still exist."""
        return self._not_done(ids, _NOBODY)

    def new_to_actor(self, ids: Collection[str]) -> list[str]:
        """Those that whoever acts has not done: as this session, or as this author."""
        choices = {self.work.own_marks(), self.work.as_reader(Readers(at_least=2))}
        left = {id for readers in choices for id in self._not_done(ids, readers)}
        return [id for id in ids if id in left]

    @abstractmethod
    def _place(self, path: str) -> str: ...

    @abstractmethod
    def _findings(self, places: Places, *, closed: bool) -> list[Finding]: ...

    @abstractmethod
    def _not_done(self, ids: Collection[str], readers: Readers) -> list[str]:
        """In reading order."""

    # Summing and listing

    @abstractmethod
    def status(self, places: Places, *, as_gate: bool = True) -> Status | ChangeStatus: ...

    @abstractmethod
    def map(self, places: Places, depth: int | None, rows: int | None) -> list[Partition]: ...

    @abstractmethod
    def counted_chunks(self) -> Iterator[Chunk]:
        """Those that make up its total, each `read` if it is done."""

    @abstractmethod
    def waiting(self, places: Places) -> Iterator[Items]: ...

    # Showing

    @abstractmethod
    def select(self, names: Sequence[str]) -> list[str]:
        """The ids that these targets name."""

    def to_mark(self, names: Sequence[str]) -> dict[str, list[Span]]:
        """As `select`; each with the ranges of it that are named, as offsets, unless all is."""
        return {id: [] for id in self.select(names)}

    @abstractmethod
    def offers(self, ids: Sequence[str], *, whole: bool = False, bare: bool = False) -> list[Offer]:
        """What is left to do of each; or each amid its `whole` definition. A `bare` one may
        lack its findings, which take a while to place."""

    @abstractmethod
    def remember(self, pieces: Sequence[Handed]) -> None:
        """Note that the session was shown these, of the last offers."""

    # Marking

    @abstractmethod
    def credit(
        self, journal: Journal, earned: Sequence[ReadEntry | HandedUnit], segment: int | None = None
    ) -> ReadResult:
        """Mark what was offered. The result counts what is still as it was then."""

    @abstractmethod
    def mark(self, names: Sequence[str], progress: Callable[[int, int], None] | None) -> ReadResult:
        """All that these targets name, but for what changed after the session was shown it."""

    @abstractmethod
    def undo(self, names: Sequence[str], whose: Readers) -> ReadResult: ...

    @abstractmethod
    def accept_layout(self, names: Sequence[str]) -> ReadResult: ...

    @abstractmethod
    def site(self, target: str, offset: int | None = None) -> Site | None:
        """Where a finding on an item goes, `offset` lines into it if that is given. None for a
        target that `findings/placing.py` can place by itself."""
