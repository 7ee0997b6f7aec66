"""The units of a change, for the HTML page. `page/change.js` reads this shape."""

from collections import defaultdict
from typing import Any

from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.review_queries import Review
from auwai.ledger.log.event_types import Version
from auwai.lineage.differences import Difference
from auwai.reports.page_readers import Extent, Reading, Roster, reading
from auwai.reports.page_room import Room
from auwai.subject.base import EVERYWHERE
from auwai.subject.change import found, steps, units
from auwai.subject.change.steps import Step
from auwai.subject.change.subject import Change
from auwai.subject.change.summary import Judged


def collect(change: Change, room: Room, roster: Roster) -> dict[str, Any]:
    work, judge, judged = change.work, change.judge(), change.judged(EVERYWHERE)
    waiting = [each.difference for each in judged if not each.reviewed]
    left = {s.difference: s for s in steps.remaining(work, judge, waiting) if not s.is_whole}
    findings = found.by_difference(work, change.division, closed=True)
    texts = {
        each.difference: _texts(each.difference, left.get(each.difference), room)
        for each in sorted(judged, key=_priority)
    }
    files = defaultdict(list)
    for difference, reviewed, *_ in judged:
        readership = _readership(judge, difference, reviewed, left.get(difference), roster)
        row = {
            "unit": units.describe(difference, Step.whole(difference).tokens, reviewed),
            "lines": difference.count_lines(),
            "folded": _is_folded(difference),
            "readership": readership,
            "findings": [finding.id for finding in findings[difference]],
        }
        files[difference.path].append(row | texts[difference])
    return {"files": [{"path": path, "units": rows} for path, rows in files.items()]}


def _is_folded(difference: Difference) -> bool:
    """A reviewer is handed a line about it, not its diff."""
    return difference.kind in ("moved", "layout", "file", "dropped") and not difference.needs_diff


def _priority(each: Judged) -> tuple[bool, bool, bool]:
    return _is_folded(each.difference), each.reviewed, not each.findings


def _texts(difference: Difference, left: Step | None, room: Room) -> dict[str, Any]:
    """Its diff, and what is `left` of it if an earlier text was reviewed."""
    patch = units.patch_of(Step.whole(difference))
    omitted = room.take(patch)
    rest = left and {"note": left.note, "patch": None if room.take(left.diff) else left.diff}
    return {
        "patch": None if omitted else patch,
        "omitted": omitted,
        "added": patch.count("\n+"),
        "removed": patch.count("\n-"),
        "rest": rest,
    }


def _readership(
    judge: Judge, difference: Difference, reviewed: bool, left: Step | None, roster: Roster
) -> int:
    authors, new = judge.reviewers(difference), difference.new.version
    made = judge.vouching_for(difference) if reviewed else []
    if reviewed or left:
        made += _leading_to(left.start if left else new, difference, judge)
    for author in authors:  # too few to count, perhaps
        made += _leading_to(new, difference, judge.alone(author))
    partly: Extent = "diff" if reviewed else "earlier"

    def described(own: list[Review]) -> Reading:
        return reading(own, "whole" if judge.person(own[0].reader) in authors else partly)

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
