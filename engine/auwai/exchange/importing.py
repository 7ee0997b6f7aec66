"""Taking in what other tools marked: reviewed lines become reads, and remarks findings."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from auwai import freshness
from auwai.errors import InputError
from auwai.exchange import sarif, weaudit
from auwai.exchange.marks import Marks, Remark, Reviewed, key_of
from auwai.exchange.versions import Piece, Version, piece_at
from auwai.formats.fields import file_path, later_than
from auwai.formats.finding_lines import Line
from auwai.git import commits
from auwai.ledger import credit, findings, texts
from auwai.ledger.anchors import Anchor
from auwai.ledger.credit import Evidence
from auwai.ledger.database import Database, among
from auwai.ledger.event_types import IMPORTED, ImportCounts, ReadEntry
from auwai.ledger.events import Actor
from auwai.ledger.journal import Journal
from auwai.ledger.producer import is_own_index
from auwai.review import recording
from auwai.workspace import Workspace

MAX_BYTES = 256 * 1024 * 1024
# The chunk id of a finding whose code is unknown. No chunk has it, so the finding is stale.
UNPLACED = "unplaced"

Pieces = Callable[[str], list[Piece]]


@dataclass(frozen=True)
class Imported:
    reads: int = 0  # chunks, whole or in part
    findings: int = 0  # new or revised
    outdated_reads: int = 0  # of `reads`, those whose code has changed since
    stale_findings: int = 0  # of `findings`
    known: int = 0  # marks that were here already
    warnings: list[str] = field(default_factory=list)  # what was assumed or left out


@dataclass
class _Intake:
    work: Workspace
    journal: Journal
    seen: set[str]  # keys of the remarks that earlier imports dealt with
    keys: list[str] = field(default_factory=list)
    lines: dict[str, Line] = field(default_factory=dict)
    read: set[tuple[str, str | None]] = field(default_factory=set)
    known: int = 0
    warnings: list[str] = field(default_factory=list)


def import_file(work: Workspace, file: Path, assume_current: bool = False) -> Imported:
    db, batches = work.db, _load(work, file)
    with freshness.writing(work, freshness.Extent.EVERYTHING) as journal:
        if not db.row("SELECT 1 FROM chunks LIMIT 1"):
            raise InputError("nothing is indexed yet; run `auwai index`, then import")
        seen = """SELECT value FROM events, json_each(data, '$.remarks')
                  WHERE kind = 'sync' AND action = 'imported'"""
        intake = _Intake(work, journal, set(db.column(seen)))
        for marks in batches:
            _take(intake, file.name, replace(marks, commit="") if assume_current else marks)
        if intake.lines:
            recording.append(work, journal, list(intake.lines.values()))
        if intake.read or intake.keys:
            journal.append(IMPORTED, ImportCounts(len(intake.read), len(intake.lines), intake.keys))
        resolving = "SELECT 1 FROM anchors WHERE id = ? AND hash IS ? AND chunk IS NOT NULL"
        outdated = sum(not db.row(resolving, *anchor) for anchor in intake.read)
        stale = db.value(
            "SELECT count(*) FROM findings WHERE stale AND id IN (SELECT value FROM json_each(?))",
            among(intake.lines),
        )
    warnings = list(dict.fromkeys(intake.warnings))
    for warning in warnings:
        work.warn(warning)
    return Imported(len(intake.read), len(intake.lines), outdated, stale, intake.known, warnings)


def _load(work: Workspace, file: Path) -> list[Marks]:
    if not file.is_file():
        raise InputError(f"{file} is not a file; name a weAudit file or a SARIF log")
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over 256 MiB; import it in parts")
    try:
        document = json.loads(file.read_bytes())
        if isinstance(document, dict) and "runs" in document:
            return sarif.parse(document)
        if isinstance(document, dict) and any(key in document for key in weaudit.KEYS):
            folder, root = file.resolve().parent, work.repo.root
            nested = folder.name == ".vscode" and folder.parent.is_relative_to(root)
            workspace = folder.parent.relative_to(root).as_posix() if nested else ""
            return [weaudit.parse(document, workspace, file.stem)]
        cause = "neither a weAudit file nor a SARIF log"
    except json.JSONDecodeError as error:
        cause = f"not JSON ({error.msg}: line {error.lineno}, column {error.colno})"
    except UnicodeDecodeError:
        cause = "the text is not UTF-8; save the file as UTF-8"
    except RecursionError:
        cause = "the JSON is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{file}: {cause}; nothing was imported")


def _take(intake: _Intake, name: str, marks: Marks) -> None:
    work = intake.work
    version = Version(work, commits.by_hash(work.repo.root, marks.commit))
    missing = bool(marks.commit and not version.commit)
    pieces: Pieces = (lambda path: []) if missing else lru_cache(1)(version.pieces)
    written = {mark.path for mark in marks.reviewed} | {mark.path for mark in marks.remarks}
    paths = _local_paths(intake, version, written)
    known, lost = intake.known, set()
    for mark in sorted(marks.reviewed, key=lambda mark: mark.path):
        path = paths[mark.path]
        found = _take_read(
            intake, replace(mark, path=path), version.commit.id if version.commit else None, pieces
        )
        if not found and (mark.span or not version.has(path)):  # an empty file is no loss
            lost.add(path or mark.path)
    unplaced = _take_remarks(intake, marks.remarks, paths, pieces)
    if intake.known - known == len(marks.reviewed) + len(marks.remarks) and not missing:
        return
    warn = intake.warnings.append
    if missing:
        warn(
            f"{name} was made at commit {marks.commit[:64]}, which is not in this repository, so "
            "nothing counts as read and its findings are stale; fetch the commit and import "
            "again, or use --assume-current if the files have not changed since"
        )
        return
    if not version.commit:
        warn(f"with no commit to go by, {name} is assumed to be about the files as they are now")
    if not is_own_index(work.db):
        warn(
            "the index is another producer's, and is assumed to match the files as they are now"
            + ("; only chunks whose lines are as in the commit were marked" * bool(version.commit))
        )
    where = f"commit {version.commit.id[:12]}" if version.commit else "the index"
    if lost:
        warn(f"not counted as read, as {where} has no such code: {_some(lost)}")
    if unplaced:
        warn(f"findings are kept as stale, as {where} has no such code: {_some(unplaced)}")


def _some(names: set[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(name[:200] for name in sorted(names)[:3]) + more


def _local_paths(intake: _Intake, version: Version, written: Iterable[str]) -> dict[str, str]:
    """Each path as the ledger spells it; "" for one outside the repository."""
    paths: dict[str, str] = {}
    checkouts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for path in sorted(written):
        try:
            paths[path] = file_path(intake.work.repo.root, path)
        except ValueError:
            paths[path] = ""
            names = path.split("/") if path.startswith("/") or path[1:3] == ":/" else []
            for cut in range(1, min(len(names), 64)):
                if version.has(tail := "/".join(names[cut:])):
                    checkouts["/".join(names[:cut])][path] = tail
    # Tools that ran on another machine write its absolute paths.
    if checkouts and not any(paths.values()):
        best = max(checkouts, key=lambda folder: (len(checkouts[folder]), -len(folder)))
        intake.warnings.append(f"{best}/ is assumed to be a checkout of this repository")
        paths |= checkouts[best]
    return paths


def _take_read(intake: _Intake, mark: Reviewed, commit: str | None, pieces: Pieces) -> bool:
    """False if there is no code where the mark is."""
    db = intake.work.db
    call = f"weaudit:{key_of(commit, mark.author, mark.path, mark.span)}"
    if credit.was_credited(db, call):
        intake.known += 1
        return True
    first, last = mark.span or (0, 2**53)
    marked = [p for p in pieces(mark.path) if p.start_line <= last and p.end_line >= first]
    evidence = []
    for piece in marked:
        span = credit.overlap(piece.start_line, piece.end_line, (first, last))
        if spans := _not_yet_imported(db, piece.anchor, mark.author, span):
            length = piece.end_line - piece.start_line + 1
            evidence.append(Evidence(ReadEntry(piece.anchor), spans, length, piece.text))
            intake.read.add((piece.anchor.id, piece.anchor.hash))
            _keep(db, piece)
    by = Actor(mark.author, author="")  # it was not whoever imports it that read the code
    credit.credit(intake.journal, evidence, via="weaudit", call=call, by=by, repeatable=True)
    intake.known += bool(marked and not evidence)
    return bool(marked)


def _not_yet_imported(
    db: Database, anchor: Anchor, author: str, span: tuple[int, int]
) -> list[tuple[int, int]]:
    """weAudit joins regions as they grow. Their old lines must not count twice, nor revive."""
    first, last = span
    spans = []
    for start, end in db.rows(
        """SELECT coalesce(r.first, 0), coalesce(r.last, ?) FROM anchors a
           JOIN reads r ON r.anchor = a.key
           WHERE a.id = ? AND a.hash IS ? AND r.via = 'weaudit' AND r.session = ? ORDER BY 1""",
        *(last, anchor.id, anchor.hash, author),
    ):
        spans.append((first, min(start - 1, last)))
        first = max(first, end + 1)
    return [(start, end) for start, end in [*spans, (first, last)] if start <= end]


def _keep(db: Database, piece: Piece) -> None:
    if piece.text is not None and piece.anchor.hash:
        texts.keep_text(db, piece.anchor.hash, piece.text)


def _take_remarks(
    intake: _Intake, remarks: list[Remark], paths: dict[str, str], pieces: Pieces
) -> set[str]:
    """Returns the places at which no code was found."""
    unplaced, equals = set(), Counter[tuple[str, str]]()
    for written, in_file in groupby(sorted(remarks, key=lambda r: r.path), lambda r: r.path):
        path = paths[written]
        twins = _twins(intake.work.db, pieces(path))
        for remark in in_file:
            identity = remark.id, path or written
            id = remark.id if remark.ours else key_of(*identity, equals[identity])[:12]
            equals[identity] += 1
            place: Line = {"chunk_id": UNPLACED, "path": path, "line": remark.line}
            if piece := piece_at(pieces(path), remark.line):
                line = min(max(remark.line or 0, piece.start_line), piece.end_line)
                place = findings.placed(piece.anchor, piece.start_line, line)
            if written and not path:
                remark = replace(remark, text=f"{remark.text}\nAt {written}:{remark.line or 1}")
            if not _take_remark(intake, replace(remark, id=id), place, twins):
                intake.known += 1
            elif piece:
                _keep(intake.work.db, piece)
            else:
                unplaced.add(f"{path or written}:{remark.line or 1}" if written else "(no place)")
    return unplaced


def _twins(db: Database, pieces: list[Piece]) -> set[tuple[object, ...]]:
    """What was said about this code before, by whom, and where in it."""
    return set(
        db.rows(
            """SELECT a.id, a.hash, f.offset, f.session, f.text
               FROM anchors a JOIN findings f ON f.anchor = a.key
               WHERE a.id IN (SELECT value FROM json_each(?))""",
            among([piece.anchor.id for piece in pieces]),
        )
    )


def _take_remark(
    intake: _Intake, remark: Remark, place: Line, twins: set[tuple[object, ...]]
) -> bool:
    """False if it brings nothing new."""
    content = key_of(remark.text, remark.severity, remark.tags, remark.status)[:12]
    key = key_of(remark.id, content, place["chunk_id"] == UNPLACED)[:16]
    known = findings.recorded(intake.work.db, remark.id)
    old = known.line if known else {}
    if key in intake.seen or (known and known.withdrawn) or (old and remark.ours):
        return False
    intake.seen.add(key)
    intake.keys.append(key)
    said = {"text": remark.text, "severity": remark.severity, "tags": remark.tags}
    said["imported"] = content
    if old:
        changes: Line = {}
        if old.get("imported") != content:
            # The other tool may close a finding, but never reopens one.
            changes |= said | {
                "status": remark.status if old["status"] == "open" else old["status"]
            }
        if old.get("chunk_id") == UNPLACED != place["chunk_id"]:
            changes |= place
        if not changes:
            return False
        line = old | changes | {"time": later_than(old.get("time", ""))}
    elif (*map(place.get, ("chunk_id", "hash", "offset")), remark.author, remark.text) in twins:
        return False  # a later run of the tool, with the code on other lines
    else:
        # With no time, the line loses to a verdict on the same finding from any clone.
        line = place | said | {"id": remark.id, "status": remark.status, "session": remark.author}
    intake.lines[remark.id] = recording.checked(intake.work, line)
    return True
