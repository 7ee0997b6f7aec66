"""What the live page may ask for and do. It is all for one thread, as a `Ledger` is."""

from collections.abc import Callable, Collection
from typing import Any

from auwai import freshness
from auwai.errors import TargetError
from auwai.findings.recording import Said, find
from auwai.formats import colours, source
from auwai.ledger.log import events
from auwai.lineage.differences import Difference
from auwai.reports import html, page_findings
from auwai.review import alike
from auwai.store import Call, Ledger
from auwai.subject.base import EVERYWHERE, Subject
from auwai.subject.change.subject import Change
from auwai.web import files, sums
from auwai.web.palette import Palette

Answer = dict[str, Any]


class Desk:
    """`changed` is called whenever the page should look again. `web/server.py` checks a
    request's arguments by the annotations of its method."""

    def __init__(self, ledger: Ledger, base: str | None, changed: Callable[[], None]) -> None:
        self._ledger, self._changed, self.root = ledger, changed, ledger.root
        try:
            self._sitting = ledger.sitting(base=base, diffs=True)
        except BaseException:
            ledger.close()
            raise
        self._palette = Palette(changed)
        self._rows: dict[str, sums.Row] = {}
        self._editions: dict[str, int] = {}  # in which each file's row last changed
        self._edition = 0
        self._to_sum: set[str] = {""}
        self._paths: dict[str, str] = {}  # of the pieces that were offered
        self._is_behind = False
        self._mark = self._sitting.state()

    def close(self) -> None:
        self._palette.close()
        self._ledger.close()

    def warm_up(self) -> None:
        """The first sums, and the lexer that is most likely to be needed first."""
        self.overview()
        paths = [path for path, row in self._rows.items() if row[0] == "source"]
        for path in paths[:1]:
            colours.coloured(path, "")

    def attached(self) -> "Desk":
        """`git clean` may have deleted the ledger. A new one takes in the logs, and goes on."""
        work = self._sitting.work
        if work.db.is_detached():
            work.disconnect()
            freshness.index_if_none(work)
            self._fall_behind()
        return self

    # Following what happens elsewhere

    def catch_up(self, sources: Collection[str] | None, *, ask_git: bool) -> None:
        """These files may have been saved; None for any."""
        try:
            self._ledger.catch_up(sources)
            before, self._mark = self._mark, self._sitting.state(None if ask_git else self._mark[1])
        except Exception:
            self._fall_behind()  # the page asks, and is told what is wrong
            raise
        if self._mark != before or (self._sitting.base and sources != set()):
            self._fall_behind()

    def _fall_behind(self, places: Collection[str] = EVERYWHERE) -> None:
        self._is_behind = True
        self._to_sum.update(places)
        self._changed()

    def _look_again(self) -> None:
        if self._is_behind:
            with self._sitting.looking(afresh=True):
                self._is_behind = False

    def _act(self, action: Callable[[], object], ids: Collection[str] = ()) -> None:
        """On a large tree, only the files of these ids are summed again."""
        was_known = self._sitting.state(self._mark[1]) == self._mark
        start = events.head(self._sitting.work.db)[0]
        try:
            action()
        finally:
            self._mark = self._sitting.state(self._mark[1])
            is_all = was_known and events.head(self._sitting.work.db)[0] <= start + 1
            self._fall_behind([self._paths.get(id, "") for id in ids] if is_all else EVERYWHERE)

    # Looking

    def overview(self, since: int = 0) -> Answer:
        """Of the files, only those whose rows changed after the edition `since`."""
        self._look_again()
        with self._sitting.looking() as subject, subject.work.db.snapshot():
            places = EVERYWHERE if self._sitting.base or "" in self._to_sum else list(self._to_sum)
            self._take(sums.of_files(subject, places), places)
            self._to_sum.clear()
            work, new = subject.work, (path for path, n in self._editions.items() if n > since)
            start = subject.division.commit if isinstance(subject, Change) else None
            ids = "".join(unit.id for unit in _units(subject))
            status = {"base": self._sitting.base, "merge_base": start}
            return html.about(subject) | {
                "edition": self._edition,
                "units": source.digest(ids.encode()),
                "rows": [(path, self._rows.get(path)) for path in new],
                "status": status | {"doubts": freshness.doubts(work)},
                "you": work.author(),
                "agent": bool(work.actor.agent),
            }

    def _take(self, rows: dict[str, sums.Row], places: Collection[str]) -> None:
        self._edition += 1
        for path in self._rows.keys() - rows.keys() if "" in places else set(places) - rows.keys():
            self._rows.pop(path, None)
            self._editions[path] = self._edition
        self._editions |= {p: self._edition for p, row in rows.items() if self._rows.get(p) != row}
        self._rows |= rows

    def file(self, path: str) -> Answer:
        self._look_again()
        with self._palette.room() as room:
            described = files.describe(self._sitting, path, room)
        self._paths |= {offer["id"]: path for offer in described["offers"]}
        return described

    def locate(self, unit: str) -> Answer:
        with self._sitting.looking() as subject:
            units = _units(subject)
        return {"path": next((each.path for each in units if each.id == unit), None)}

    def alike(self) -> Answer:
        """For each unit its id, its file, and whether you have reviewed it."""
        self._look_again()
        with self._sitting.looking() as subject:
            units = _units(subject)
            groups = alike.groups(units)
            left = set(subject.wanted([unit.id for group in groups for unit in group]))
        return {"groups": [[(u.id, u.path, u.id not in left) for u in each] for each in groups]}

    def finding(self, id: str) -> Answer:
        """Its code, its history, and what has changed since it was recorded."""
        detail = self._ledger.show_finding(id)
        try:
            diffs = [each for each in self._ledger.diff(id, remember=False) if each.diff]
        except TargetError:  # its old text is lost
            diffs = []
        work = self._sitting.work
        with self._palette.room() as room:
            found = find(work.db, id)
            return {
                "row": page_findings.rows(work, [found], {})[0],
                "code": page_findings.code(work, work.sources(), found, room),
                "history": detail.history,
                "diffs": [
                    {"path": d.path, "symbol": d.symbol, "rows": room.diff(d.path, _hunks(d.diff))}
                    for d in diffs
                ],
            }

    def callers(self, path: str, line: int, unit: str | None = None) -> list[Call]:
        """A `unit` that was removed has no line."""
        return self._sitting.callers(unit or f"{self.root / path}:{line}")

    def callees(self, path: str, line: int) -> list[Call]:
        return self._sitting.callees(f"{self.root / path}:{line}")

    # Marking

    def accept(self, stamps: dict[str, str]) -> None:
        self._act(lambda: self._sitting.accept_seen(stamps), stamps)

    def undo(self, ids: list[str]) -> None:
        self._act(lambda: self._sitting.undo(*ids), ids)

    def record(
        self, said: dict[str, str], unit: str | None, path: str, first: int, lines: list[str]
    ) -> None:
        """On a `unit` that has no lines to choose, or else on these."""
        if unit:
            self._act(lambda: self._sitting.record_on(unit, _said(said)))
        else:
            self._act(lambda: self._sitting.record_at(path, first, lines, _said(said)))

    def edit(self, id: str, said: dict[str, str]) -> None:
        words = _said(said)._asdict()
        self._act(lambda: self._ledger.edit(id, **words))

    def reply(self, id: str, text: str) -> None:
        self._act(lambda: self._ledger.comment(id, text))

    def resolve(self, id: str, status: str, reason: str) -> None:
        self._act(lambda: self._ledger.resolve(id, status, reason=reason))

    def reanchor(self, id: str) -> None:
        self._act(lambda: self._ledger.reanchor(id))

    def move(self, id: str, path: str, first: int, lines: list[str]) -> None:
        target = self._sitting.target(path, first, lines)
        self._act(lambda: self._ledger.edit(id, target=target))


def _units(subject: Subject) -> list[Difference]:
    return subject.division.differences if isinstance(subject, Change) else []


def _said(given: dict[str, str]) -> Said:
    text, title, recommendation = map(given.get, ("text", "title", "recommendation"))
    return Said(text, title, recommendation, severity=given.get("severity"))


def _hunks(diff: str) -> str:
    return diff[diff.find("\n@@ ") + 1 :] if "\n@@ " in diff else ""
