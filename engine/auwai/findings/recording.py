"""Recording and revising findings. Each is a line appended to `findings.jsonl`, then synced."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from auwai import freshness
from auwai.errors import GitError, InputError, TargetError
from auwai.findings import filters, neighbours, placing
from auwai.formats import disk, finding_lines, revisions
from auwai.formats.fields import later_than, now
from auwai.formats.finding_lines import Line
from auwai.git import history
from auwai.ledger.db.database import Database
from auwai.ledger.index import queries
from auwai.ledger.journal import Journal
from auwai.ledger.log.event_types import REVISED, FindingLine
from auwai.ledger.marks import anchors, finding_places, finding_queries, findings
from auwai.ledger.marks.finding_places import Site
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import sketch
from auwai.repo import FOLDER
from auwai.viewing import targets
from auwai.workspace import Workspace

_OPTIONAL = (
    "author",
    "commit",
    "brought",
    "sketch",
    "title",
    "recommendation",
    "also",
    "gone",
    "callees",
    "fixed_in",
)


def named(db: Database, name: str) -> list[Finding]:
    """The finding with this id; else those whose id starts with it, or that have this number."""
    return (
        finding_queries.findings(db, "id = ?", name)
        or finding_queries.findings(db, "id >= ? AND id < ?", name, name + "\U0010ffff")
        or finding_queries.with_number(db, name)
    )


def find(db: Database, id: str) -> Finding:
    found = named(db, id)
    if not found or not id:
        raise TargetError(f"no finding has the id {id}; `auwai findings --all` lists them")
    if len(found) > 1:
        raise TargetError(
            f"more than one finding's id starts with {id}; give more of it", "ambiguous"
        )
    return found[0]


class Said(NamedTuple):
    """What someone says about a finding. In an edit None leaves a field as it is, and "" or an
    empty list clears it."""

    text: str | None = None
    title: str | None = None
    recommendation: str | None = None
    purpose: str | None = None
    severity: str | None = None
    tags: Sequence[str] | None = None
    also: Sequence[str] | None = None  # targets

    def words(self, work: Workspace) -> Line:
        filters.warn_if_misspelt(work, self.severity)
        given = self._asdict() | {"tags": None if self.tags is None else ",".join(self.tags)}
        del given["also"]
        return {key: value for key, value in given.items() if value is not None}


def record(work: Workspace, target: str, said: Said, on_unit: Site | None) -> Finding:
    """`on_unit` stands for a target that names a unit of a change."""
    if not any((each or "").strip() for each in (said.text, said.title, said.purpose)):
        raise InputError("the finding has no text")
    names = [target, *filter(None, said.also or ())]
    with freshness.writing(work, targets.paths(work, names[bool(on_unit) :])) as journal:
        parts = [on_unit] if on_unit else placing.of_target(work, target)
        parts += (part for name in names[1:] for part in placing.of_target(work, name))
        id = os.urandom(6).hex()
        who = {"id": id, "time": now(), "session": work.actor.session}
        who |= {"author": journal.author(), "commit": journal.commit}
        who |= _traces(work, parts[0]) if journal.commit else {}
        places = placing.fields(parts)
        places |= neighbours.called(work, journal, places)
        line = _spelt(work, places | said.words(work) | who)
        _file(work, journal, [checked(work, revisions.stamped(line, {}))])
        return find(work.db, id)


def _traces(work: Workspace, site: Site) -> Line:
    """What keeps a finding on its change in a clone that never had this commit."""
    found: Line = {}
    with suppress(GitError):  # which must not stop a recording
        found["brought"] = history.last_edit(work.repo.root, site.get("path", ""))
    for chunk in queries.chunks_by_id(work.db, [site["chunk_id"]]):
        found["sketch"] = sketch.of(work.sources().text(chunk) or b"")
    return found


def edit(work: Workspace, id: str, said: Said, target: str | None) -> Finding:
    if said == Said() and target is None:
        raise InputError("nothing to change; give the new text, title, severity or another field")
    names = list(filter(None, said.also or ()))
    with freshness.writing(work, targets.paths(work, [*names, *filter(None, [target])])) as journal:
        finding, changes = find(work.db, id), said.words(work)
        line = line_of(work.db, finding.id)
        first = placing.first_range(line)
        others = finding_places.others(line)[len(first) :]
        if said.also is not None:
            others = [part for name in names for part in placing.of_target(work, name)]
        if target is not None:
            changes |= placing.fields([*placing.of_target(work, target), *others])
        elif said.also is not None:
            changes |= placing.fields([Site(), *first, *others])
        if target is not None or (said.also is not None and not finding.stale):
            changes |= neighbours.carried_on(work, journal, line | changes)
        return revise(work, journal, finding.id, changes)


def comment(work: Workspace, id: str, text: str) -> Finding:
    if not text.strip():
        raise InputError("the comment has no text")
    with freshness.writing(work) as journal:
        finding = find(work.db, id)
        return revise(work, journal, finding.id, _with_comment(journal, finding.id, {"text": text}))


def resolve(work: Workspace, id: str, status: str, reason: str | None = None) -> Finding:
    if status not in finding_lines.STATUSES:
        raise InputError(f"the status must be one of {', '.join(finding_lines.STATUSES)}")
    freshness.ensure(work)
    with freshness.writing(work, paths_of(work.db, find(work.db, id))) as journal:
        finding = find(work.db, id)
        # Any clone can then tell that it has regressed, should the code be there again.
        changes: Line = {"status": status, "gone": (status == "fixed" and finding.stale) or None}
        changes["fixed_in"] = None
        if status == "fixed":
            changes |= neighbours.fixed_in(work, journal, line_of(work.db, finding.id))
        if reason and reason.strip():
            changes |= _with_comment(journal, finding.id, {"text": reason, "status": status})
        return revise(work, journal, finding.id, changes)


def paths_of(db: Database, finding: Finding) -> set[str]:
    paths = {each.path for each in finding.locations if each.path}
    called = "SELECT coalesce(file, path) FROM finding_callees WHERE finding = ?"
    return paths.union(db.column(called, finding.id)) | {
        anchors.present_path(db, path) for path in paths
    }


def line_of(db: Database, id: str) -> Line:
    """With its places as this checkout has them: a reanchor elsewhere is about another branch."""
    known = findings.recorded(db, id)
    if not known or not known.filed:
        return known.line if known else {}
    return revisions.placed_as(known.line, known.filed)


def _with_comment(journal: Journal, id: str, said: Line) -> Line:
    line = line_of(journal.db, id)
    time = later_than(line.get("time", ""))
    who = {"author": journal.author(), "session": journal.actor.session, "time": time}
    earlier = line.get("comments") or []
    earlier = earlier if isinstance(earlier, list) else [{"text": str(earlier)}]
    new = {key: value for key, value in (who | said).items() if value}
    return {"comments": [*earlier, new], "time": time}


def revise(work: Workspace, journal: Journal, id: str, changes: Line) -> Finding:
    revise_all(work, journal, {id: changes})
    return find(work.db, id)


def revise_all(work: Workspace, journal: Journal, changes: Mapping[str, Line]) -> None:
    ours = []
    for id, change in changes.items():
        line = revised(work, line_of(work.db, id), change)
        if (known := findings.recorded(work.db, id)) and not known.home:
            # Another checkout's finding stays out of our file. The log carries the revision.
            journal.append(REVISED, FindingLine(line, unfiled=True))
        else:
            ours.append(line)
    if ours:
        _file(work, journal, ours)


def revised(work: Workspace, before: Line, changes: Line) -> Line:
    """The next revision of a line. A change to None clears a field."""
    replaced = revisions.PLACE if "chunk_id" in changes else ()
    kept = {key: value for key, value in before.items() if key not in replaced}
    line = _spelt(work, kept | {"time": later_than(before.get("time", ""))} | changes)
    return checked(work, revisions.stamped(line, before, work.author(), list(changes)))


def _spelt(work: Workspace, fields: Line) -> Line:
    cleared = [key for key in _OPTIONAL if not fields.get(key)]
    return checked(work, {key: value for key, value in fields.items() if key not in cleared})


def _file(work: Workspace, journal: Journal, lines: Sequence[Line]) -> None:
    journal.authored.update(line["id"] for line in lines)
    append(work, journal, lines)
    for line in lines:
        known = findings.recorded(work.db, line["id"])
        if not known or known.withdrawn or not finding_lines.includes(known.line, line):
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
    work.require_writable()
    restore_file(work)
    if new:
        lines = b"".join(map(finding_lines.format_line, new))
        # Lines that outlived a failure would be synced later, and a retry would double them.
        disk.append_lines(work.repo.file(finding_lines.NAME), lines, work.db.on_rollback)
    freshness.take_inputs(work, journal)


def restore_file(work: Workspace) -> None:
    path = work.repo.file(finding_lines.NAME)
    if not path.exists():
        from auwai.git.working_tree import WorkingTree

        # In a sparse checkout the team's file exists, and a commit of ours would replace it.
        theirs = WorkingTree(work.repo.root).left_out(f"{FOLDER}/{finding_lines.NAME}")
        ours = map(finding_lines.format_line, findings.standing(work.db))
        disk.replace(path, b"".join([theirs and theirs.rstrip(b"\n") + b"\n", *ours]))
