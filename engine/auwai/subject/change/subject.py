"""A change, as a subject."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.formats import mailmap
from auwai.freshness import Extent
from auwai.git import commits
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.journal import Journal
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import Readers
from auwai.ledger.log import events
from auwai.ledger.log.event_types import HandedUnit, ReadEntry
from auwai.ledger.marks.finding_places import Site
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.summaries import ChangeStatus, Partition
from auwai.lineage import overlaps
from auwai.lineage.differences import Difference
from auwai.subject.base import Items, Offer, Places, ReadResult, Subject
from auwai.subject.change import division, found, marking, seen, steps, summary, units
from auwai.subject.change.steps import Step
from auwai.subject.change.summary import Judged
from auwai.subject.change.units import Callers, Unit
from auwai.viewing import receipts
from auwai.viewing.handed import Handed, joined_notes
from auwai.viewing.receipts import Receipt
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.calls.definitions import Definition
    from auwai.calls.graph import Graph


class Change(Subject):
    noun, done, extent = "unit", "reviewed", Extent.MARKED

    def __init__(self, work: Workspace, readers: Readers, base: str) -> None:
        self.division = division.load(work, base)
        super().__init__(work, readers)
        self._by_id = {each.id: each for each in self.division.differences}
        self._callers: dict[str, Callers] = {}
        self._offered: dict[str, Step] = {}
        self._found: dict[object, defaultdict[Difference, list[Finding]]] = {}

    def _mailmap(self) -> bytes:
        return commits.file_at(self.work.repo.root, self.division.span.tip, mailmap.NAME)

    def _under(self, places: Places) -> list[Difference]:
        units = self.division.under(places)
        if not (reach := self.reach):
            return units
        return [d for d in units if any((r.path, r.symbol) in reach.turns for r in d.new.chunks)]

    def judge(self) -> Judge:
        return self.division.judge(self.work.db, self.readers)

    def findings_by_unit(self, *, closed: bool = False) -> defaultdict[Difference, list[Finding]]:
        """Kept while the log stands still, since placing them may run git."""
        if (key := (events.head(self.work.db), closed)) not in self._found:
            self._found[key] = found.by_difference(self.work, self.division, closed=closed)
        return self._found[key]

    def judged(self, places: Places) -> list[Judged]:
        judge, on = self.judge(), self.findings_by_unit()
        people = judge.of_people()
        return [
            Judged(d, reviewed := judge.is_reviewed(d), on[d], reviewed and people.is_reviewed(d))
            for d in self._under(places)
        ]

    def overlaps(self, places: Places) -> list[Difference]:
        change = self.division
        return overlaps.with_base(self.work, change.span, change.config, change.under(places))

    def _definitions(self, graph: "Graph", target: str) -> "tuple[Graph, list[Definition]]":
        from auwai.calls.asking import definitions
        from auwai.subject.change import calling

        with suppress(TargetError):
            return super()._definitions(graph, target)
        named = self._named([target])
        ids = [row.id for unit in named for row in unit.new.chunks]
        found = definitions(graph, queries.chunks_by_id(self.work.db, ids))
        gone = list(filter(None, map(calling.gone, named)))
        if not (found or gone):
            raise InputError(
                f"calls are not known for {target}, which is no definition", "calls_unknown"
            )
        graph = graph.with_gone(calling.all_gone(self.division)) if gone else graph
        return graph, [*found, *(graph.code.definition(*each[:2]) or each for each in gone)]

    def related_together(self, items: Iterable[Items]) -> Iterable[Items]:
        from auwai.subject.change import calling

        by_unit = {self._by_id[each.ids[0]]: each for each in items}
        units = calling.in_order(self.work, list(by_unit), self.reach)
        if units == list(by_unit):
            return by_unit.values()
        return (by_unit[unit]._replace(turn=n) for n, unit in enumerate(units, 1))

    def note_callers(self, *, quickly: bool = False) -> None:
        from auwai.subject.change import calling

        self._callers = calling.outside(self.work, self.division, quickly=quickly)

    def _unread(self, chunks: Collection[Chunk]) -> set[str]:
        judge, ids = self.judge(), {chunk.id for chunk in chunks}
        units = {row.id: d for d in self._by_id.values() for row in d.new.chunks if row.id in ids}
        left = {id for id, unit in units.items() if not judge.is_reviewed(unit)}
        return left | super()._unread([chunk for chunk in chunks if chunk.id not in units])

    def _place(self, path: str) -> str:
        return division.place(self.work, self.division, path)

    def _findings(self, places: Places, *, closed: bool) -> list[Finding]:
        on = self.findings_by_unit(closed=closed)
        listed = (finding for each in self._under(places) for finding in on[each])
        return sorted(listed, key=lambda each: (each.path or "", each.line or 0, each.id))

    def _not_done(self, ids: Collection[str], readers: Readers) -> list[str]:
        judge, chosen = self.division.judge(self.work.db, readers), set(ids)
        return [id for id, d in self._by_id.items() if id in chosen and not judge.is_reviewed(d)]

    def status(self, places: Places, *, as_gate: bool = True) -> ChangeStatus:
        return summary.status(
            self.division, places, self.judged(places), freshness.doubts(self.work)
        )

    def map(self, places: Places, depth: int | None, rows: int | None) -> list[Partition]:
        return [row for p in places for row in summary.tree(p, self.judged([p]), depth, rows)]

    def counted_chunks(self) -> Iterator[Chunk]:
        done = {
            r.id: each.reviewed for each in self.judged([""]) for r in each.difference.new.chunks
        }
        for chunk in queries.chunks_by_id(self.work.db, done):
            yield replace(chunk, read=done[chunk.id], read_count=int(done[chunk.id]))

    def units(self, places: Places, *, unreviewed: bool, patch: bool) -> list[Unit]:
        judge = self.judge()
        states = {each: judge.is_reviewed(each) for each in self._under(places)}
        chosen = [each for each, reviewed in states.items() if not (reviewed and unreviewed)]
        shown = self._steps(chosen, whole=not unreviewed) if patch else []
        texts = {step.difference: units.patch_of(step) for step in shown}
        sizes = units.sizes(self.work.cache, chosen)
        return [
            units.describe(d, sizes[d], states[d], texts.get(d), self._callers.get(d.id))
            for d in chosen
        ]

    def remember_patch(self, places: Places) -> None:
        seen.remember(self.work, self.division, list(self._offered.values()), places)
        receipts.add(self.work, (Receipt.of_text(id, s.text) for id, s in self._offered.items()))

    def waiting(self, places: Places) -> Iterator[Items]:
        ids = self._not_done([each.id for each in self._under(places)], self.readers)
        for step in self._steps([self._by_id[id] for id in ids], whole=False):
            unit, file = step.difference, step.difference.side.file
            yield Items(
                unit.path, file.scope if file else "source", False, [unit.id], [step.tokens]
            )

    def _steps(self, chosen: Sequence[Difference], *, whole: bool) -> list[Step]:
        """Where several readers are asked for, each goes on from their own last review."""
        judge = self.judge()
        if self.readers.at_least > 1:
            judge = judge.alone(self.work.author() or "")
        left = list(map(Step.whole, chosen)) if whole else steps.remaining(self.work, judge, chosen)
        self._offered = {step.difference.id: step for step in left}
        return left

    def _named(self, names: Sequence[str]) -> list[Difference]:
        return division.select(self.work, self.division, names)

    def select(self, names: Sequence[str]) -> list[str]:
        return [each.id for each in self._named(names)]

    def offers(self, ids: Sequence[str], *, whole: bool = False, bare: bool = False) -> list[Offer]:
        chosen = [self._by_id[id] for id in ids]
        findings, offers = defaultdict(list) if bare else self.findings_by_unit(), []
        for step in self._steps(chosen, whole=whole):
            handed = step.handed(findings[step.difference])
            handed = units.in_full(handed, step.difference) if whole else handed
            if callers := self._callers.get(handed.id):
                handed = replace(handed, note=joined_notes(handed.note, callers.note()))
            offers.append(Offer(handed, HandedUnit(handed.id, step.entry())))
        return offers

    def remember(self, pieces: Sequence[Handed]) -> None:
        ended = [self._offered[each.id] for each in pieces if not each.chars_after]
        seen.remember(self.work, self.division, ended)
        receipts.add(self.work, map(Receipt.of, pieces))

    def credit(
        self, journal: Journal, earned: Sequence[ReadEntry | HandedUnit], segment: int | None = None
    ) -> ReadResult:
        # Each review names the two texts that were handed out, so it cannot count for others.
        handed = (each for each in earned if isinstance(each, HandedUnit))
        taken = [marking.Taken(step, self._by_id.get(id)) for id, step in handed]
        marking.accept(self.work, journal, taken, self.division, "plan" if segment else None)
        judge = self.division.judge(self.work.db)
        done = [each for _, each in taken if each and judge.is_reviewed(each)]
        tokens = sum(Step.whole(each).tokens for each in done)
        return ReadResult(len(done), tokens, changed=len(taken) - len(done), units=len(done))

    def mark(self, names: Sequence[str], progress: Callable[[int, int], None] | None) -> ReadResult:
        return marking.review(self.work, self.division, self._named(names), by_id=set(names))

    def undo(self, names: Sequence[str], whose: Readers) -> ReadResult:
        return marking.undo(self.work, self.division, self._named(names), whose)

    def accept_layout(self, names: Sequence[str]) -> ReadResult:
        layouts = [each.id for each in self._named(names) if each.kind == "layout"]
        left = self._not_done(layouts, self.work.own_marks())
        return marking.accept_layout(self.work, [self._by_id[id] for id in left], self.division)

    def site(self, target: str, offset: int | None = None) -> Site | None:
        return found.site(self.work, self.division, target, offset)
