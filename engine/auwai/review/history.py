"""Choosing events: by kind, from a point on, or those that tell some targets' story."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.findings import recording
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.log import event_types as types
from auwai.ledger.log import events
from auwai.ledger.log.events import Event
from auwai.ledger.marks.reviews import step_id
from auwai.lineage import lost
from auwai.lineage.since_marked import Lineage
from auwai.viewing import targets
from auwai.workspace import Workspace


class Story(NamedTuple):
    """What an event must name to be a part of it."""

    findings: set[str]
    chunks: set[str]  # ids, of earlier versions too
    definitions: set[tuple[str, str]]  # paths and symbols
    files: set[str]  # that are named whole
    steps: set[str]  # of its reviews


def story_of(work: Workspace, names: Sequence[str]) -> Story | None:
    """Findings; or chunks, with their earlier versions, their reviews and their findings."""
    freshness.ensure(work, targets.paths(work, names))
    if not names:
        return None
    db, story = work.db, Story(set(), set(), set(), set(), set())
    for name in names:
        _add(work, story, name)
    query = """WITH named AS (SELECT value FROM json_each(?))
        SELECT a.id, a.path, a.symbol, coalesce(f.id, p.finding) FROM anchors a
        LEFT JOIN findings f ON f.anchor = a.key LEFT JOIN finding_places p ON p.anchor = a.key
        WHERE a.id IN named OR a.chunk IN (SELECT key FROM chunks WHERE id IN named)"""
    for id, path, symbol, finding in db.rows(query, among(story.chunks)):
        story.chunks.add(id)
        story.definitions.add((path, symbol))
        story.findings.update(filter(None, [finding]))
    on_files = "SELECT id FROM findings WHERE file IN (SELECT value FROM json_each(?))"
    story.findings.update(db.column(on_files, among(story.files)))
    for step, old_path, old_symbol, path, symbol in db.rows(
        """SELECT step, old_path, coalesce(entry ->> '$.old.symbol', symbol), path, symbol
           FROM reviews"""
    ):
        ends = (old_path, old_symbol), (path, symbol)
        if any(end in story.definitions or end[0] in story.files for end in ends):
            story.steps.add(step)
    return story


def _add(work: Workspace, story: Story, name: str) -> None:
    db = work.db
    if db.row("SELECT 1 FROM findings WHERE id = ?", name):
        story.findings.add(name)
        return
    paths = db.column(queries.EARLIER_PATHS, among(targets.whole_files(work, name) or [name]))
    on_them = "SELECT id FROM anchors WHERE id = ? OR path IN (SELECT value FROM json_each(?))"
    marked = db.column(on_them, name, among(paths))
    story.chunks.update(marked)
    story.files.update(paths)
    try:
        chunks = targets.select(work, name).chunks
    except TargetError as error:
        if not (marked or db.row("SELECT 1 FROM reviews WHERE ? IN (old_path, path)", name)):
            try:
                story.findings.add(recording.find(db, name).id)
            except TargetError:
                raise error from None
        return
    lineage = Lineage(work)
    renamed = lost.fates(lineage, sorted({c.path for c in chunks}), every_rename=True).renamed
    for chunk in chunks:
        story.definitions.add((chunk.path, chunk.symbol))
        earlier = [*lineage.namesakes(chunk), *renamed.get(chunk, ())]
        story.chunks.update([chunk.id, *(each.id for each in earlier)])


def check_kind(kind: str | None) -> None:
    if kind is not None and kind not in events.KINDS:
        raise InputError(f"the kind must be one of {', '.join(events.KINDS)}")


def chosen(db: Database, kind: str | None, since: int, story: Story | None) -> Iterator[Event]:
    condition = "seq > ?1 AND (?2 IS NULL OR kind = ?2) AND (?3 OR action <> 'synced')"
    rows = events.rows(db, condition, min(since, 2**62), kind, story is None)
    return (each for each in map(events.from_row, rows) if story is None or _tells(each, story))


def _tells(event: Event, story: Story) -> bool:
    type = types.type_of(event)
    match type and type.decode(event):
        case types.Reads(chunks) | types.Undos(chunks) | types.Labels(chunks):
            return any(each.at.id in story.chunks for each in chunks)
        case types.Lease(_, _, chunks, units):
            steps = (step_id(each.step) for each in units)
            return any(e.at.id in story.chunks for e in chunks) or not story.steps.isdisjoint(steps)
        case types.Reviews(units):
            return not story.steps.isdisjoint(map(step_id, units))
        case types.ReviewUndos(units):
            return any(each.step in story.steps for each in units)
        case types.Renames(files):
            paths = story.files | {path for path, _ in story.definitions}
            return any(not paths.isdisjoint(pair) for pair in files)
        case types.FindingLine(line):
            return line["id"] in story.findings
        case types.FindingId(id) | types.Binding(id) | types.Move(id):
            return id in story.findings
        case types.FindingIds(ids):
            return not story.findings.isdisjoint(ids)
    return False
