"""The files of a change, for the page. `page/pieces.js` reads this shape."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from auwai.git import writers
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.review_queries import Review
from auwai.ledger.log.event_types import Version
from auwai.lineage import diffs
from auwai.lineage.differences import Difference
from auwai.lineage.file import File
from auwai.reports.page_readers import Extent, Reading, Roster, reading
from auwai.reports.page_room import Room, Side
from auwai.subject.change import steps, units
from auwai.subject.change.division import Division
from auwai.subject.change.steps import Step
from auwai.subject.change.subject import Change
from auwai.workspace import Workspace

_MOST_COMMITS = 250


@dataclass
class ChangedFile:
    path: str
    old: File | None = None
    new: File | None = None
    units: list[Difference] = field(default_factory=list)
    left_it: list[Difference] = field(default_factory=list)  # for another place
    homes: dict[Difference, str] = field(default_factory=dict)  # the files that those have left

    @property
    def scope(self) -> str:
        return file.scope if (file := self.new or self.old) else "source"


def files_of(change: Division) -> dict[str, ChangedFile]:
    """Those that have a unit, or that one has left."""
    files, later = {}, {}
    for old, new in change.pairs:
        if file := new or old:
            files[file.path] = later[(old or file).path] = ChangedFile(file.path, old, new)
    for unit in change.differences:
        files.setdefault(unit.path, ChangedFile(unit.path)).units.append(unit)
        home = later.get(unit.old.version.path) if unit.old.chunks and unit.new.chunks else None
        if home and (home.path != unit.path or unit.note.startswith("moved from")):
            home.left_it.append(unit)
            files[unit.path].homes[unit] = home.path
    return {path: file for path, file in files.items() if file.units or file.left_it}


def commits(change: Change) -> list[dict[str, Any]]:
    """The oldest first."""
    made = writers.commits_of(change.work.repo.root, change.division.span, _MOST_COMMITS)
    return [
        {"id": each.id, "author": each.author, "date": int(each.date), "message": each.message}
        for each in reversed(made)
    ]


def collect(change: Change, room: Room, roster: Roster) -> dict[str, Any]:
    judge, files = change.judge(), files_of(change.division).values()
    by_need = sorted(
        files, key=lambda f: all(_is_folded(u) or judge.is_reviewed(u) for u in f.units)
    )
    rows = {each.path: describe(change.work, judge, each, room, roster) for each in by_need}
    return {"files": [rows[path] for path in sorted(rows)]}


def describe(
    work: Workspace, judge: Judge, file: ChangedFile, room: Room, roster: Roster
) -> dict[str, Any]:
    """`rests` has what is left of a unit since each reviewer's last review, and `rest` since that
    of all together."""
    same = diffs.equal_pairs(file.old.lines, file.new.lines) if file.old and file.new else []
    rests: defaultdict[Difference, dict[str, Step]] = defaultdict(dict)
    paths = {start.path for unit in file.units for start in judge.starts(unit)}
    for author in {judge.person(each.reader) for p in paths for each in judge.reviews_in(p)}:
        for step in _rests(work, judge.alone(author), file.units):
            rests[step.difference][author] = step
    joint = {step.difference: step for step in _rests(work, judge, file.units)}

    def row(unit: Difference) -> dict[str, Any]:
        whole, reviewed, rest = Step.whole(unit), judge.is_reviewed(unit), joint.get(unit)
        omitted = room.take(patch := unit.diff if unit.kind != "moved" else _as_kept(unit))
        starts = [step.start for step in (rest, *rests[unit].values()) if step]
        return {
            "unit": units.describe(unit, whole.tokens, reviewed),
            "at": unit.new.start_line or now_at(unit.old.start_line, same),
            "home": file.homes.get(unit),
            "folded": _is_folded(unit),
            "omitted": omitted,
            "rows": [] if omitted else room.rows(patch, *_sides(whole)),
            "rest": rest and _rest(rest, room),
            "rests": {author: _rest(step, room) for author, step in rests[unit].items()},
            "readership": _readership(judge, unit, reviewed, starts, roster),
        }

    return {
        "path": file.path,
        "scope": file.scope,
        "old_path": file.old and file.old.path,
        "deleted": bool(file.old and not file.new),
        "same": list(_runs(same)),
        "units": list(map(row, file.units)),
        "traces": [
            {"unit": units.describe(unit, 0, False), "at": now_at(unit.old.start_line, same)}
            for unit in file.left_it
        ],
    }


def _rests(work: Workspace, judge: Judge, chosen: Sequence[Difference]) -> list[Step]:
    return [step for step in steps.remaining(work, judge, chosen) if not step.is_whole]


def _rest(step: Step, room: Room) -> dict[str, Any] | None:
    if room.take(step.diff):
        return None
    return {"note": step.note, "rows": room.rows(step.diff, *_sides(step))}


def _sides(step: Step) -> tuple[Side, Side]:
    unit = step.difference
    return Side(step.start.path, step.start_text), Side(unit.path, unit.new.text)


def _as_kept(moved: Difference) -> str:
    """Its text, as a diff that changes nothing."""
    old, new = moved.old.text, moved.new.text
    numbered = zip(old.numbers, new.numbers, new.lines, strict=False)
    return diffs.written((diffs.Hunk(a, b, 1, 1, [b" " + line]) for a, b, line in numbered), "")


def now_at(old_line: int, same: Sequence[tuple[int, int]]) -> int:
    """The line of the new file before which this one of the old file would stand."""
    above = bisect_left(same, (old_line - 1, 0))
    return old_line and (same[above - 1][1] + 2 if above else 1)


def _runs(same: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Each new line from which on the old numbers differ by another amount, with its old number."""
    shift = None
    for old, new in same:
        if shift != (shift := old - new):
            yield new + 1, old + 1


def _is_folded(difference: Difference) -> bool:
    """A reviewer is handed a line about it, not its diff."""
    return difference.kind in ("moved", "layout", "file", "dropped") and not difference.needs_diff


def _readership(
    judge: Judge, difference: Difference, reviewed: bool, starts: list[Version], roster: Roster
) -> int:
    """`starts` are its earlier texts that someone reviewed."""
    authors, new = judge.reviewers(difference), difference.new.version
    made = judge.vouching_for(difference) + _leading_to(new, difference, judge) if reviewed else []
    for author in authors:  # too few to count, perhaps
        made += _leading_to(new, difference, judge.alone(author))
    latest = {judge.person(review.reader) for review in judge.vouching_for(difference)}
    for start in dict.fromkeys(starts):
        made += _leading_to(start, difference, judge)

    def described(own: list[Review]) -> Reading:
        who = judge.person(own[0].reader)
        partly: Extent = "diff" if who in latest else "earlier"
        return reading(own, "whole" if who in authors else partly)

    return roster.number(roster.readings(made, described), authors)


def _leading_to(end: Version, difference: Difference, judge: Judge) -> list[Review]:
    """The reviews on the way from its old text."""
    starts = judge.starts(difference)
    made, pending, passed = [], [end], {end, *starts}
    while pending:
        version = pending.pop()
        for review in (r for start in starts for r in judge.reached(start).get(version, ())):
            made.append(review)
            if review.entry.old not in passed:
                passed.add(review.entry.old)
                pending.append(review.entry.old)
    return made
