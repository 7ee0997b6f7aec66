"""The units of a change, as the material of a plan."""

from collections.abc import Collection, Iterator

from auwai.ledger.journal import Journal
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.log.event_types import HandedUnit, Lease
from auwai.planning.shelf import Items
from auwai.subject.base import Credited, Offer
from auwai.subject.change import current, found, marking, units
from auwai.subject.change.progress import Progress
from auwai.subject.change.seen import Seen
from auwai.subject.change.steps import Step
from auwai.viewing.handed import Handed
from auwai.workspace import Workspace


class Units:
    def __init__(self, work: Workspace, base: str, readers: Readers) -> None:
        self._work, self._readers = work, readers
        self._change = current.load(work, base)
        self._by_id = {each.id: each for each in self._change.differences}
        self._offered: dict[str, Step] = {}

    def place(self, written: str | None) -> str:
        return current.place(self._work, self._change, written)

    def waiting(self, path: str) -> Iterator[Items]:
        progress = Progress(self._work.db, self._readers)
        chosen = [
            each for each in current.under(self._change, path) if not progress.is_reviewed(each)
        ]
        for step in units.left_for_us(self._work, progress, chosen):
            unit, file = step.difference, step.difference.side.file
            yield Items(
                unit.path, file.scope if file else "source", False, [unit.id], [step.tokens]
            )

    def wanted(self, ids: Collection[str]) -> list[str]:
        db = self._work.db
        progress, chosen = Progress(db, self._readers), set(ids)
        left = [d for id, d in self._by_id.items() if id in chosen and not progress.is_reviewed(d)]
        if self._readers != ANYONE:
            own = Progress(db, self._work.as_reader(self._readers))
            left = [each for each in left if not own.is_reviewed(each)]
        return [each.id for each in left]

    def offers(self, ids: list[str]) -> list[Offer]:
        work, chosen = self._work, [self._by_id[id] for id in ids]
        steps = units.left_for_us(work, Progress(work.db, self._readers), chosen)
        findings = found.by_difference(work.db, chosen)
        self._offered = {step.difference.id: step for step in steps}
        return [
            Offer(step.handed(findings[step.difference]), HandedUnit(id, step.entry()))
            for id, step in self._offered.items()
        ]

    def remember(self, pieces: list[Handed]) -> None:
        ended = [self._offered[each.id] for each in pieces if not each.chars_after]
        Seen(self._work, self._change).remember(ended)

    def credit(self, journal: Journal, lease: Lease) -> Credited:
        # Each review names the two texts that were handed out, so it cannot count for others.
        taken = [marking.Taken(step, self._by_id.get(id)) for id, step in lease.units]
        marking.accept(self._work, journal, taken, "plan")
        progress = Progress(self._work.db)
        done = [each for _, each in taken if each and progress.is_reviewed(each)]
        return Credited(len(done), sum(Step.whole(each).tokens for each in done))
