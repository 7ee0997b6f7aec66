"""The findings that stand against a change, once its writers' own word is left out.

The ledger's latest revision of a finding may be one in which a writer closed it, softened it or
moved it away. So the gate goes through all the revisions.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.formats import finding_lines, revisions, severities
from auwai.formats.blanked import Blanked
from auwai.formats.fields import is_blank, time_order
from auwai.formats.finding_lines import Line
from auwai.gate.needs import Needs
from auwai.gate.people import Trust
from auwai.gate.through_calls import Callees
from auwai.git import commits
from auwai.ledger.log import events
from auwai.lineage.differences import Difference
from auwai.lineage.whole_files import FINDINGS_FILE
from auwai.subject.change import attaching, found
from auwai.subject.change.division import Division
from auwai.workspace import Workspace


class Revision(NamedTuple):
    line: Line
    by: str | None  # None if nobody can be named
    accepted: bool = False  # the base has it
    by_agent: bool = False
    is_doubted: bool = False  # the base lists signers, and `by` has not signed it


class Objection(NamedTuple):
    id: str
    words: str
    severity: str | None
    recorder: str | None
    unit: Difference
    path: str
    line: int | None
    overruled: str | None  # what a writer did to it, which does not count
    through_callee: str | None = None  # "regressed" or "affected", if the unit is only its callee


def standing(work: Workspace, change: Division, needs: Needs) -> Iterator[Objection]:
    histories = _revisions(work, change, needs.people.trust)
    bound = {line["id"]: line for line in found.recorded_lines(work.db, "bound IS NOT NULL")}
    # First by every place that each has had; then by those that count.
    ever = [*bound.values(), *(revision.line for each in histories.values() for revision in each)]
    units = attaching.units_of(work, change, (line for line in ever if line["id"] in histories))
    stories = {id: _Story(histories[id], unit, needs) for id, unit in units.items()}
    places = {id: [bound[id]] if id in bound else [] for id in stories}
    for id, each in stories.items():
        # Anyone can publish a binding, so with signers it only adds a place.
        places[id] += each.places() if id not in bound or needs.people.signatures else ()
    lines = [line for each in places.values() for line in each]
    blanked = Blanked.of(revision.line for each in histories.values() for revision in each)
    unchanged = attaching.unchanged(change, lines)
    own, callees = attaching.units_of(work, change, lines), Callees(work, change)
    for id, history in histories.items():
        latest = history[-1].line
        undoing = next(filter(None, (callees.undoing(each.line) for each in history)), None)
        undoing = None if change.is_tree and id not in own else undoing
        if not (unit := own.get(id) or undoing or callees.affecting(latest)):
            continue
        story = stories[id] if id in own else _Story(history, unit, needs)
        if story.is_open(callees, is_unchanged=id in unchanged, is_own=id in own):
            words = blanked.hide(
                str(latest.get("title") or latest.get("text") or latest.get("purpose"))
            )
            place = attaching.place_now(change, unit, places[id][0] if id in own else latest)
            through = None if id in own else "regressed" if undoing else "affected"
            severity = story.severity()
            yield Objection(
                id, words, severity, story.recorder, unit, *place, story.overruled, through
            )


def unreadable(work: Workspace, change: Division) -> Iterator[tuple[int, str]]:
    """The number of each committed line that may be a finding and cannot be read, and why not."""
    for number, raw in _committed(work, change.span.head):
        try:
            finding_lines.parse_line(Path(), raw)
        except ValueError as error:
            yield number, str(error)


def _committed(work: Workspace, commit: str) -> Iterator[tuple[int, bytes]]:
    lines = commits.file_at(work.repo.root, commit, f"./{FINDINGS_FILE}").split(b"\n")
    return ((n, raw) for n, raw in enumerate(lines, 1) if not is_blank(raw))


def _lines_at(work: Workspace, commit: str) -> Iterator[Line]:
    for _, raw in _committed(work, commit):
        try:
            yield finding_lines.parse_line(work.repo.root, raw)
        except ValueError:
            continue


def _revisions(work: Workspace, change: Division, trust: Trust) -> dict[str, list[Revision]]:
    """From the base's file, the change's file and the events. The first to have one names who."""
    known: dict[str, dict[object, Revision]] = defaultdict(dict)
    signatures = trust.signatures

    def add(revision: Revision) -> None:
        same = known[revision.line["id"]]
        key = orjson.dumps([revision.line.get(key) for key in finding_lines.KEYS])
        if signatures:  # a likeness must not stand in for what was signed
            key = orjson.dumps([revision.line, *revision[1:]], option=orjson.OPT_SORT_KEYS)
        first = same.setdefault(key, revision)
        same[key] = first._replace(by_agent=first.by_agent and revision.by_agent)

    for line in _lines_at(work, change.span.tip):
        add(Revision(line, None, accepted=True))
    # A closing line makes the file a unit, so someone sees it; else only its own word names who.
    is_shown = any(each.path == FINDINGS_FILE for each in change.differences)
    for line in _lines_at(work, change.span.head):
        accepted = is_shown and not revisions.editor(line)
        add(Revision(line, None, accepted, is_doubted=bool(signatures) and not accepted))
    for event, log in events.with_logs(
        work.db,
        """kind = 'finding' AND action IN ('recorded', 'revised', 'restored')
           AND seq NOT IN unapplied AND (origin IS NOT NULL OR data ->> '$.finding.id' NOT IN (
               SELECT id FROM findings WHERE status = 'withdrawn'))""",
    ):
        if not trust.knows(event.identity):
            continue
        is_doubted = bool(signatures and not signatures.cover_copy(event, log))
        add(Revision(event.data["finding"], event.author, False, bool(event.agent), is_doubted))
    return {id: sorted(each.values(), key=_order) for id, each in known.items()}


def _order(revision: Revision) -> tuple[object, ...]:
    """A revision's time is later than that of all which it knew of, whatever the clock said."""
    time = time_order(revision.line.get("time", ""))
    return time, revisions.is_edited_by_hand(revision.line), revision.is_doubted


class _Story:
    def __init__(self, history: Sequence[Revision], unit: Difference, needs: Needs) -> None:
        self.revisions, self._unit, self._needs = history, unit, needs
        first = history[0]
        self.recorder = by if isinstance(by := first.line.get("author"), str) else first.by
        # Anyone can publish an earlier revision, and call themselves its recorder.
        named = {needs.people.person(str(each.line.get("author") or "")) for each in history}
        self._is_disputed = len(named - {""}) > 1 or (
            len(named) > 1 and bool(needs.people.signatures)
        )
        self.overruled: str | None = None

    def _settings(self, field: str) -> Iterator[tuple[Revision, bool]]:
        """Each revision that set the field, and whether its maker may make the finding milder."""
        seen: set[object] = set()
        for revision in self.revisions:
            if (value := revisions.value_of(revision.line, field)) not in seen:
                yield revision, not seen or self._may_soften(revision, field)
                seen.add(value)

    def _may_soften(self, revision: Revision, field: str) -> bool:
        line, person = revision.line, self._needs.people.person
        by = revision.by
        overrules_person = revision.by_agent and not self.revisions[0].by_agent
        if revision.is_doubted or (overrules_person and self._needs.needs_person(self._unit)):
            return False
        if revisions.editor(line) and not revisions.is_edited_by_hand(line):
            fields = ("place", "also") if field == "places" else (field,)
            by = next(filter(None, (revisions.set_by(line, each) for each in fields)), None)
        if self._needs.people.signatures and person(by) != person(revision.by):
            by = None  # the line names someone other than who signed it
        is_recorder = bool(by) and person(by) == person(self.recorder) and not self._is_disputed
        return revision.accepted or is_recorder or self._needs.is_impartial(by, self._unit)

    def places(self) -> list[Line]:
        found: list[Line] = []
        for revision, may_soften in self._settings("places"):
            found = [revision.line] if may_soften else [*found, revision.line]
        return found

    def severity(self) -> str | None:
        found = None
        for revision, may_soften in self._settings("severity"):
            given = revision.line.get("severity")
            if may_soften or severities.gravity(given) >= severities.gravity(found):
                found = given
            else:
                self.overruled = self.overruled or f"{_who(revision)} made it {given}"
        return found

    def _called(self) -> Line:
        """The revision whose word counts on what the finding's code calls."""
        return [each.line for each, may_soften in self._settings("callees") if may_soften][-1]

    def is_open(self, callees: Callees, *, is_unchanged: bool, is_own: bool) -> bool:
        mending = [self._unit] if is_own and not is_unchanged else []
        mending += filter(None, [callees.edited(self._called())])
        found, is_mended = True, any(map(self._needs.will_be_seen, mending))
        for revision, may_soften in self._settings("status"):
            line, self.overruled = revision.line, None
            if line["status"] == "fixed" and callees.is_undone(line):
                found, is_mended = True, False
            elif line["status"] == "open" or (
                line.get("gone") and is_unchanged
            ):  # it has regressed
                found = True
            elif may_soften or (
                line["status"] == "fixed" and is_mended and not revision.is_doubted
            ):
                found = False
            elif found:
                self.overruled = f"{_who(revision)} marked it {line['status']}"
        return found


def _who(revision: Revision) -> str:
    return "someone without a signature" if revision.is_doubted else "a writer or an agent"
