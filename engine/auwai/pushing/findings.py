"""Which findings may go, and in which words."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import orjson

from auwai.formats import callees, revisions
from auwai.formats.finding_lines import Line
from auwai.ledger.db.database import as_json
from auwai.ledger.log import events
from auwai.ledger.log.event_types import Version
from auwai.ledger.log.events import FINDINGS, Event, Row
from auwai.ledger.marks import finding_places
from auwai.pushing.plan import NOT_PUBLIC, Plan
from auwai.pushing.public import Public
from auwai.sharing import intake
from auwai.sharing.folder import Folder
from auwai.sharing.outbox import fit_to_send
from auwai.sharing.published import Publisher
from auwai.subject.change.found import recorded_lines
from auwai.workspace import Workspace

_CALLEES = (callees.CALLED, callees.FIXED_IN)


class Revision(NamedTuple):
    """An event of a finding: a line of it, or its binding."""

    row: Row
    event: Event
    log: str | None  # of the ledger that made it, if that is not this one

    @property
    def line(self) -> Line:
        return dict(self.event.data.get("finding") or {})


class Unsent:
    """The findings of this clone that stand, and of which something has not been sent."""

    def __init__(
        self,
        work: Workspace,
        place: Folder,
        rows: Iterable[tuple[Row, str | None]],
        publisher: Publisher,
    ) -> None:
        self._work, self._place, self._publisher = work, place, publisher
        self._all: dict[str, list[Revision]] = defaultdict(list)
        self.revisions: dict[str, list[Revision]] = defaultdict(list)
        for row, log in rows:
            each = Revision(row, events.from_row(row), log)
            id = each.event.data.get("finding", each.event.data)["id"]
            self._all[id].append(each)
            self.revisions[id] += [each] * (publisher.parts_of(row) == [])
        unsent = {id for id, some in self.revisions.items() if some}
        # With the code that each is tied to.
        every = {
            n["id"]: n for n in (recorded_lines(work.db) if unsent else ()) if n["id"] in unsent
        }
        gone = set(work.db.column("SELECT id FROM findings WHERE status = 'withdrawn'"))
        self.withdrawn = {
            id: n for id, n in every.items() if id in gone or self._is_withdrawn_elsewhere(id)
        }
        self.placed = {id: line for id, line in every.items() if id not in self.withdrawn}

    def _is_withdrawn_elsewhere(self, id: str) -> bool:
        """By each worktree that had it."""
        if all(each.log is None for each in self._all[id]):
            return False
        said = [checkout[id] for checkout in self._checkouts if id in checkout]
        return bool(said) and not any(said)

    @cached_property
    def _checkouts(self) -> list[dict[str, bool]]:
        return list(map(intake.standing_in, {each.parent for each in self._place.histories()}))

    def current(self, id: str) -> Line:
        return dict(
            orjson.loads(self._work.db.value("SELECT record FROM findings WHERE id = ?", id))
        )

    def published(self, id: str) -> list[Line]:
        return self._publisher.findings.get(id, [])

    def choose(self, public: Public, plan: Plan) -> set[str]:
        """Add those that may go to the plan, and return their ids. Each revision goes, since
        the gate asks who closed or softened a finding; but in the words that stand now."""
        every = [self.placed[id] for id in self.placed] + list(map(self.current, self.placed))
        every += (each.line for id in self.placed for each in self.revisions[id])
        known = public.among({n for line in every for n in (*names_of(line), *_called(line))})
        going = set()
        for id, placed in self.placed.items():
            current, unsent = self.current(id), self.revisions[id]
            private = {*names_of(placed), *names_of(current)} - known
            # One on a draft that was rewritten since still stands against what became of that.
            if private and not public.is_rewritten(private, current):
                where = "::".join(filter(None, min(private)))
                self._work.warn(
                    f"finding {id} waits, as {where} is not committed here, or pushed; if it is "
                    f"not going to be, move the finding with `auwai edit {id}`"
                )
                for each in unsent:
                    plan.note(each.event, min(private).path, NOT_PUBLIC, id)
                continue
            going.add(id)
            deleted = self._deleted_comments(id)
            for row, event, _ in unsent:
                if line := event.data.get("finding"):
                    line = (
                        line
                        if known.issuperset(names_of(line))
                        else revisions.placed_as(line, current)
                    )
                    line = _without(revisions.worded_as(line, current, self.published(id)), deleted)
                    line = _calling_only(line, known)
                    row = row._replace(data=as_json(event.data | {"finding": fit_to_send(line)}))
                elif event.data["anchor"]["hash"] != placed.get("hash"):
                    continue  # a binding to where it was
                plan.rows[FINDINGS].append(row)
                plan.note(event, placed.get("path", ""), None, id)
        return going

    def _deleted_comments(self, id: str) -> list[object]:
        """Merging revisions keeps every comment, so ask the ledger in whose file each stood."""
        lines = [each for each in self._all[id] if each.line]
        last = {each.log: revisions.comments(each.line) for each in lines}
        return [
            c for each in lines for c in revisions.comments(each.line) if c not in last[each.log]
        ]


def names_of(line: Line) -> Iterator[Version]:
    for place in (line, *finding_places.others(line)):
        if path := place.get("path"):
            yield Version(str(path), str(place.get("symbol") or ""))


def _called(line: Line) -> Iterator[Version]:
    return (Version(*each[:2]) for field in _CALLEES for each in callees.read(line, field))


def _calling_only(line: Line, public: Container[Version]) -> Line:
    for field in _CALLEES:
        noted = list(callees.read(line, field))
        if (kept := [each for each in noted if Version(*each[:2]) in public]) != noted:
            line = revisions.with_value(line, field, callees.written(kept))
    return line


def _without(line: Line, deleted: list[object]) -> Line:
    kept = [each for each in revisions.comments(line) if each not in deleted]
    rest = {key: value for key, value in line.items() if key != "comments"}
    return rest | {"comments": kept} if kept else rest
