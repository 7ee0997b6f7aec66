"""Recording and revising findings. Each is a line appended to `findings.jsonl`, then synced."""

import os
import re
from collections.abc import Mapping, Sequence

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.formats import disk, finding_lines
from auwai.formats.fields import later_than, now
from auwai.formats.finding_lines import Line, rank
from auwai.ledger import anchors, findings, queries
from auwai.ledger.database import Database
from auwai.ledger.event_types import REVISED, FindingLine
from auwai.ledger.journal import Journal
from auwai.ledger.queries import Finding
from auwai.repo import FOLDER
from auwai.review import shown, targets
from auwai.workspace import Workspace

_OF_ONE_PLACE = ("twins", "after", "unit")
_UNIT_ID = "u[0-9a-f]{3,15}"


def find(db: Database, id: str) -> Finding:
    """The finding with this id, or the only one whose id starts with it."""
    found = queries.findings(db, "id = ?", id) or queries.findings(
        db, "id >= ? AND id < ?", id, id + "\U0010ffff"
    )
    if not found or not id:
        raise TargetError(f"no finding has the id {id}; `auwai findings --all` lists them")
    if len(found) > 1:
        raise TargetError(f"more than one finding's id starts with {id}; give more of it")
    return found[0]


def record(
    work: Workspace,
    target: str,
    text: str,
    purpose: str | None,
    tags: Sequence[str],
    severity: str | None,
    base: str | None,
) -> Finding:
    if not (text.strip() or purpose):
        raise InputError("the finding has no text")
    on_unit = _on_unit(work, target, base)
    with freshness.writing(work, targets.paths(work, [target])) as journal:
        place = on_unit or _on_chunk(work, target)
        fields = {"text": text, "purpose": purpose, "tags": ",".join(tags), "severity": severity}
        who = {"id": os.urandom(6).hex(), "time": now(), "session": work.actor.session}
        who |= {k: v for k, v in (("author", journal.author()), ("commit", journal.commit)) if v}
        _file(work, journal, [checked(work, place | fields | who)])
        return find(work.db, str(who["id"]))


def _on_unit(work: Workspace, target: str, base: str | None) -> Line | None:
    """A unit's id will do without its base, which is then the one last listed."""
    is_id = re.fullmatch(_UNIT_ID, target) and not os.path.lexists(work.base / target)
    if base is None and not is_id:
        return None
    from auwai.review.change import current, found, seen

    if base is None and (base := seen.last_base(work)) is None:
        raise TargetError(f"{target} looks like a unit's id; name its change with --base")
    return found.place_on(work, current.load(work, base), target)


def _on_chunk(work: Workspace, target: str) -> Line:
    chunk, line = targets.one_chunk(work, target)
    shown.warn_if_unseen(work, chunk)
    return findings.placed(anchors.of_chunk(work.db, chunk.id), chunk.start_line, line)


def resolve(work: Workspace, id: str, status: str) -> Finding:
    if status not in finding_lines.STATUSES:
        raise InputError(f"the status must be one of {', '.join(finding_lines.STATUSES)}")
    with freshness.writing(work) as journal:
        return revise(work, journal, find(work.db, id).id, {"status": status})


def revise(work: Workspace, journal: Journal, id: str, changes: Line) -> Finding:
    revise_all(work, journal, {id: changes})
    return find(work.db, id)


def revise_all(work: Workspace, journal: Journal, changes: Mapping[str, Line]) -> None:
    ours = []
    for id, change in changes.items():
        known = findings.recorded(work.db, id)
        current = known.line if known else {}
        if "chunk_id" in change:
            current = {key: current[key] for key in current if key not in _OF_ONE_PLACE}
        line = checked(work, current | change | {"time": later_than(current.get("time", ""))})
        if known and not known.home:
            # Another checkout's finding stays out of our file. The log carries the revision.
            journal.append(REVISED, FindingLine(line, unfiled=True))
        else:
            ours.append(line)
    if ours:
        _file(work, journal, ours)


def _file(work: Workspace, journal: Journal, lines: Sequence[Line]) -> None:
    append(work, journal, lines)
    for line in lines:
        known = findings.recorded(work.db, line["id"])
        if not known or known.withdrawn or rank(known.line) < rank(line):
            raise InputError(
                f"{finding_lines.NAME} was replaced while the finding was written; try again"
            )


def file_missing(work: Workspace, ids: Sequence[str]) -> None:
    """Write the lines of these findings where the file lacks them, or has an earlier one."""

    def missing() -> list[Line]:
        found = filter(None, (findings.recorded(work.db, id) for id in ids))
        return [each.line for each in found if not each.withdrawn and each.line != each.filed]

    if missing():
        with freshness.writing(work) as journal:
            restore_file(work)
            freshness.take_inputs(work, journal)
            append(work, journal, missing())


def checked(work: Workspace, fields: Line) -> Line:
    """The line as a sync will read it. What a sync would refuse never reaches the file."""
    try:
        return finding_lines.parse_line(
            work.repo.root,
            finding_lines.format_line(finding_lines.normalise(work.repo.root, fields)),
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    except TypeError:
        raise InputError("the text is not valid Unicode; pass it as UTF-8") from None


def append(work: Workspace, journal: Journal, new: Sequence[Line]) -> None:
    """The ledger's write lock is the file's lock too."""
    restore_file(work)
    if new:
        disk.append_lines(
            work.repo.file(finding_lines.NAME), b"".join(map(finding_lines.format_line, new))
        )
    freshness.take_inputs(work, journal)


def restore_file(work: Workspace) -> None:
    path = work.repo.file(finding_lines.NAME)
    if not path.exists():
        from auwai.git.working_tree import WorkingTree

        # In a sparse checkout the team's file exists, and a commit of ours would replace it.
        theirs = WorkingTree(work.repo.root).left_out(f"{FOLDER}/{finding_lines.NAME}")
        ours = map(finding_lines.format_line, findings.standing(work.db))
        disk.replace(path, b"".join([theirs and theirs.rstrip(b"\n") + b"\n", *ours]))
