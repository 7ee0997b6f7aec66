"""What a change does to findings through the functions that their code calls."""

from collections import defaultdict
from functools import cached_property

from auwai.formats import callees
from auwai.formats.callees import Callee
from auwai.formats.finding_lines import Line
from auwai.indexer import past
from auwai.lineage.differences import Difference
from auwai.subject.change.division import Division
from auwai.workspace import Workspace


class Callees:
    def __init__(self, work: Workspace, change: Division) -> None:
        self._work, self._change = work, change

    @cached_property
    def _units(self) -> dict[str, list[Difference]]:
        found = defaultdict(list)
        for unit in self._change.differences:
            for symbol in {row.symbol for side in (unit.old, unit.new) for row in side.chunks}:
                found[symbol].append(unit)
        return found

    def _holds(self, callee: Callee) -> bool:
        """Whether the head has it as the finding knew it."""
        work, head = self._work, self._change.span.head
        moved = (
            unit.path for unit in self._units.get(callee.symbol, ()) if callee.path in unit.paths
        )
        texts = (
            past.hashes_at(work.cache, work.repo, head, path, callee.symbol)
            for path in (callee.path, *moved)
        )
        return next(filter(None, texts), ()) == callee.hashes

    def _unit(self, callee: Callee) -> Difference | None:
        units = self._units.get(callee.symbol, ())
        return next((unit for unit in units if callee.path in unit.paths), None)

    def edited(self, line: Line) -> Difference | None:
        """A unit that leaves one of them other than the finding knew it."""
        units = ((self._unit(each), each) for each in callees.read(line, callees.CALLED))
        return next((unit for unit, each in units if unit and not self._holds(each)), None)

    def is_undone(self, line: Line) -> bool:
        """Whether the head has one of them as it was before the fix."""
        return any(map(self._holds, callees.read(line, callees.FIXED_IN)))

    def undoing(self, line: Line) -> Difference | None:
        """The unit that makes it so."""
        for each in callees.read(line, callees.FIXED_IN):
            unit = self._unit(each)
            if unit and unit.kind != "moved" and self._holds(each):
                return unit
        return None
