"""The tree, as a subject. Most commands pass through here, so what few need is imported late."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from auwai import freshness
from auwai.errors import TargetError
from auwai.formats import mailmap
from auwai.freshness import Extent
from auwai.git import checkout
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk, Span
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import Readers
from auwai.ledger.log.event_types import HandedUnit, ReadEntry
from auwai.subject.base import EVERYWHERE, Items, Offer, Places, ReadResult, Subject
from auwai.subject.tree import overview
from auwai.viewing import targets
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.ledger.journal import Journal
    from auwai.ledger.marks.finding_places import Site
    from auwai.ledger.marks.finding_queries import Finding
    from auwai.ledger.summaries import Partition, Status
    from auwai.viewing.handed import Handed


class Tree(Subject):
    noun, done, extent = "chunk", "read", Extent.EVERYTHING

    def __init__(self, work: Workspace, readers: Readers, *, as_diffs: bool = False) -> None:
        super().__init__(work, readers)
        self._as_diffs = as_diffs

    def _mailmap(self) -> bytes:
        file = (checkout.around(self.work.repo.root) or self.work.repo.root) / mailmap.NAME
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""

    def _place(self, path: str) -> str:
        return targets.place(self.work, path)

    def _findings(self, places: Places, *, closed: bool) -> list[Finding]:
        from auwai.findings import triage

        return triage.by_id(self.work.db, triage.ids_under(self.work.db, places), closed=closed)

    def _not_done(self, ids: Collection[str], readers: Readers) -> list[str]:
        chunks = Judge(self.work.db, readers).chunks(queries.chunks_by_id(self.work.db, ids))
        return [chunk.id for chunk in chunks if not chunk.read]

    def status(self, places: Places, *, as_gate: bool = True) -> Status:
        return overview.status(self.work, places, self.readers, as_gate=as_gate)

    def map(self, places: Places, depth: int | None, rows: int | None) -> list[Partition]:
        return overview.partitions(self.work, places, self.readers, depth, rows)

    def counted_chunks(self) -> Iterator[Chunk]:
        chunks = overview.chunks(self.work, EVERYWHERE, self.readers)(self.work.db)
        return (chunk for chunk in chunks if chunk.scope in self.work.repo.config.counted_scopes)

    def waiting(self, places: Places) -> Iterator[Items]:
        from auwai.subject.tree import handing

        return handing.waiting(self.work, places, self.readers, as_diffs=self._as_diffs)

    def select(self, names: Sequence[str]) -> list[str]:
        freshness.ensure(self.work, targets.paths(self.work, names))
        return [chunk.id for name in names for chunk in targets.select(self.work, name).chunks]

    def to_mark(self, names: Sequence[str]) -> dict[str, list[Span]]:
        from auwai.subject.tree import reading

        return reading.ranges(self.work, names)

    def offers(self, ids: Sequence[str], *, whole: bool = False, bare: bool = False) -> list[Offer]:
        from auwai.subject.tree import handing

        ids = handing.whole_definitions(self.work.db, ids) if whole else ids
        return handing.offers(self.work, ids, self.readers, as_diffs=self._as_diffs and not whole)

    def remember(self, pieces: Sequence[Handed]) -> None:
        from auwai.subject.tree import handing

        handing.remember(self.work, pieces)

    def credit(
        self, journal: Journal, earned: Sequence[ReadEntry | HandedUnit], segment: int | None = None
    ) -> ReadResult:
        from auwai.subject.tree import handing

        reads = [each for each in earned if isinstance(each, ReadEntry)]
        return handing.credit_offers(self.work, journal, reads, segment)

    def mark(self, names: Sequence[str], progress: Callable[[int, int], None] | None) -> ReadResult:
        from auwai.subject.tree import reading

        return reading.read(self.work, names, progress)

    def undo(self, names: Sequence[str], whose: Readers) -> ReadResult:
        from auwai.subject.tree import reading

        return reading.undo(self.work, names, whose)

    def accept_layout(self, names: Sequence[str]) -> ReadResult:
        from auwai.subject.tree import accepting

        return accepting.new_layout(self.work, names)

    def site(self, target: str, offset: int | None = None) -> Site | None:
        if offset is None:
            if re.fullmatch("u[0-9a-f]{15}", target) and not (self.work.base / target).exists():
                raise TargetError(f"{target} looks like a unit's id; name its change with --base")
            return None
        from auwai.findings import placing

        [chunk] = queries.chunks_by_id(self.work.db, self.select([target]))
        return placing.in_chunk(self.work.db, chunk, chunk.start_line + offset)
