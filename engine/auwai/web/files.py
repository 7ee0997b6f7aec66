"""One file for the live page: what a report would hold of it, and what you may accept."""

from collections.abc import Iterator, Sequence
from typing import Any

from auwai import freshness
from auwai.errors import TargetError
from auwai.findings import triage
from auwai.formats import source
from auwai.ledger.index import queries
from auwai.reports import page_change, page_findings, page_tree
from auwai.reports.page_readers import Roster
from auwai.reports.page_room import Line, Room
from auwai.review import neighbours
from auwai.review.sitting import Sitting, stamp
from auwai.subject.base import Subject
from auwai.subject.change.subject import Change
from auwai.viewing.handed import Handed
from auwai.web.sums import everyone

Described = dict[str, Any]


def describe(sitting: Sitting, path: str, room: Room) -> Described:
    """Only a file of the index or of the change: none that git ignores, and none outside."""
    roster = Roster()
    with sitting.looking() as subject:
        work, changed = subject.work, None
        if isinstance(subject, Change):
            changed = page_change.files_of(subject.division).get(path)
        if not changed and work.db.row("SELECT 1 FROM files WHERE path = ?", path):
            freshness.ensure(work, {path})
        with work.db.snapshot():
            if isinstance(subject, Change) and changed:
                file, handed = _of_change(sitting, subject, changed, room, roster)
            else:
                file, handed = _of_tree(sitting, subject, path, room, roster)
            left = set(subject.wanted([each.id for each in handed]))
            found = triage.by_id(work.db, triage.ids_under(work.db, [path]), closed=False)
            return (
                file
                | roster.listed()
                | {
                    "offers": list(_offers(handed, left, room)),
                    "findings": page_findings.rows(work, found if sitting.base else [], {}),
                }
            )


def _of_change(
    sitting: Sitting, change: Change, changed: page_change.ChangedFile, room: Room, roster: Roster
) -> tuple[Described, list[Handed]]:
    judge = change.judge().by(everyone(change))
    file = page_change.describe(change.work, judge, changed, room, roster)
    if changed.new and changed.new.lines:
        text = source.as_text(b"\n".join(changed.new.lines))
        file["lines"] = None if room.take(text) else room.lines(changed.path, text)
    return file, sitting.offer([unit.id for unit in changed.units])


def _of_tree(
    sitting: Sitting, subject: Subject, path: str, room: Room, roster: Roster
) -> tuple[Described, list[Handed]]:
    """Beside a change, or in a scope that does not count, it is only there to be looked at."""
    work = subject.work
    chunks = queries.chunks_in(work.db, [path])
    scopes = () if sitting.base else work.repo.config.counted_scopes
    counted = [chunk for chunk in chunks if chunk.scope in scopes]
    if not chunks and not work.db.row("SELECT 1 FROM files WHERE path = ?", path):
        raise TargetError(f"there is no file {path} here; it is deleted, or git ignores it")
    reads = page_tree.Reads(work, everyone(subject), counted, [path], roster)
    file = reads.file(path, counted) | page_tree.text_of(work, path, chunks, room)
    handed = sitting.offer([chunk.id for chunk in counted]) if file["lines"] else []
    for each in (each for each in handed if not each.is_diff):
        if each.text != _text(file["lines"][each.start_line - 1 : each.end_line]) and each.text:
            raise TargetError(f"{path} has just changed; try again", "changed")
    return file, handed


def _text(lines: Sequence[Line]) -> str:
    plain = (line if isinstance(line, str) else "".join(w[1:] for w in line) for line in lines)
    return "\n".join(plain)


def _offers(handed: Sequence[Handed], left: set[str], room: Room) -> Iterator[Described]:
    """One for each piece, in order. Those of one `step` are shown and accepted together."""
    for number, step in enumerate(neighbours.grouped(handed)):
        for each in step:
            is_rest = each.changed and (each.is_diff or each.is_note)
            patch = (each.text or "") if each.is_diff else ""
            yield {
                "id": each.id,
                "stamp": None if each.text is None else stamp(each),
                "yours": each.id not in left,
                "step": number,
                "slight": neighbours.is_slight(each),
                "note": each.note,
                "rest": {"rows": room.diff(each.path, patch)} if is_rest else None,
            }
