"""What a change does to findings through the functions that their code calls."""

from collections import defaultdict
from functools import cache, cached_property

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
        self._at_head = cache(self._hashes_at_head)

    @cached_property
    def _units(self) -> dict[str, list[Difference]]:
        found = defaultdict(list)
        for unit in self._change.differences:
            for symbol in {row.symbol for side in (unit.old, unit.new) for row in side.chunks}:
                found[symbol].append(unit)
        return found

    def _hashes_at_head(self, path: str, symbol: str) -> tuple[str, ...]:
        work = self._work
        return past.hashes_at(work.cache, work.repo, self._change.span.head, path, symbol)

    def _holds(self, callee: Callee) -> bool:
        """Whether the head has it as the finding knew it, in its file or where it has moved."""
        units = self._units.get(callee.symbol, ())
        paths = [callee.path, *(unit.path for unit in units if callee.path in unit.paths)]
        texts = (self._at_head(path, callee.symbol) for path in paths)
        return next(filter(None, texts), ()) == callee.hashes

    def _unit(self, callee: Callee) -> Difference | None:
        units = self._units.get(callee.symbol, ())
        return next((unit for unit in units if callee.path in unit.paths), None)

    def edited(self, line: Line) -> Difference | None:
        """A unit that leaves one of them other than the finding knew it."""
        units = ((self._unit(each), each) for each in callees.read(line, callees.CALLED))
        return next((unit for unit, each in units if unit and not self._holds(each)), None)

    def affecting(self, line: Line) -> Difference | None:
        """The same, for a finding whose own code is in the head, and no part of the change."""
        unit = None if self._change.is_tree else self.edited(line)
        place = (str(line.get(key, "")) for key in ("path", "symbol"))
        return unit if unit and self._at_head(*place) else None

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
