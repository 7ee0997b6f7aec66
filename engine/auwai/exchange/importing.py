"""Taking in what other tools marked: reviewed lines become reads, and remarks findings."""

import json
import os
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from auwai import freshness
from auwai.errors import InputError
from auwai.exchange import paths, sarif, weaudit
from auwai.exchange.locating import Basis, Origin
from auwai.exchange.marks import Marks, Remark
from auwai.exchange.remarks import FindingIntake, Troubles
from auwai.exchange.reviewed import ReadIntake
from auwai.exchange.versions import Revision
from auwai.formats.fields import format_time
from auwai.formats.phrases import count
from auwai.formats.source import digest
from auwai.git import commits
from auwai.git.commits import Commit
from auwai.ledger.db.database import among
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.log.event_types import IMPORTED, ImportCounts
from auwai.workspace import Workspace

MAX_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Imported:
    reads: int = 0  # chunks, whole or in part
    findings: int = 0  # new or revised
    outdated_reads: int = 0  # of `reads`, those whose code has changed since
    stale_findings: int = 0  # of `findings`
    known: int = 0  # marks that were here already
    warnings: list[str] = field(default_factory=list)  # what was assumed or left out
    updated: int = 0  # of `known`, findings that followed their code or gained fields
    unconfirmed: int = 0  # marks that count as read once their commit is confirmed
    unreadable: int = 0  # results that are left out


def import_file(work: Workspace, file: Path, commit: str | None, assume_current: bool) -> Imported:
    if commit is not None and assume_current:
        raise InputError("give --commit or --assume-current, not both")
    db, content = work.db, _read(file)
    batches = _parse(work, file, content)
    confirmed = None if commit is None else _commit(work, commit)
    with freshness.writing(work, freshness.Extent.EVERYTHING) as journal:
        if not queries.has_chunks(db):
            raise InputError("nothing is indexed yet; run `auwai index`, then import")
        written = format_time(datetime.fromtimestamp(file.stat().st_mtime, UTC))
        reads, found = ReadIntake(journal), FindingIntake(work, journal, digest(content), written)
        origins, warnings = _Origins(work, confirmed, assume_current), []
        for marks in batches:
            warnings += _take(work, file, marks, origins, reads, found)
            marks.unreadable.extend(found.take_ours(marks.findings))
            warnings += _shortfalls(file.name, marks)
        found.write()
        if reads.read or found.keys:
            journal.append(IMPORTED, ImportCounts(len(reads.read), len(found.news), found.keys))
        resolving = "SELECT 1 FROM anchors WHERE id = ? AND hash IS ? AND chunk IS NOT NULL"
        outdated = sum(not db.row(resolving, *anchor) for anchor in reads.read)
        query = """SELECT count(*) FROM findings
                   WHERE stale AND id IN (SELECT value FROM json_each(?))"""
        stale = db.value(query, among(found.news))
    warnings = list(dict.fromkeys(warnings))
    for warning in warnings:
        work.warn(warning)
    return Imported(
        reads=len(reads.read),
        findings=len(found.news),
        outdated_reads=outdated,
        stale_findings=stale,
        known=reads.known + found.known,
        warnings=warnings,
        updated=len(found.changes.keys() - found.news),
        unconfirmed=reads.unconfirmed,
        unreadable=sum(len(marks.unreadable) for marks in batches),
    )


def _read(file: Path) -> bytes:
    if not file.is_file():
        raise InputError(f"{file} is not a file; name a weAudit file or a SARIF log")
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over 256 MiB; import it in parts")
    return file.read_bytes()


def _parse(work: Workspace, file: Path, content: bytes) -> list[Marks]:
    try:
        document = json.loads(content)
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


def _commit(work: Workspace, revision: str) -> Commit:
    if id := commits.resolve(work.repo.root, revision):
        return Commit(work.repo.root, id)
    raise InputError(f"{revision} is not a commit of this repository; fetch it, then import")


class _Origins:
    """Which code the marks were made on."""

    def __init__(self, work: Workspace, confirmed: Commit | None, assume_current: bool) -> None:
        self._work, self._on_disk = work, Revision(work, None)
        version = Revision(work, confirmed) if confirmed else self._on_disk
        is_told = confirmed or assume_current
        self._told = Origin(version, Basis.CONFIRMED, self._on_disk) if is_told else None
        self._named = cache(self._of_commit)

    def _of_commit(self, written: str, basis: Basis) -> Origin:
        if commit := commits.by_hash(self._work.repo.root, written):
            return Origin(Revision(self._work, commit), basis, self._on_disk)
        return self._told or Origin(self._on_disk, Basis.MISSING, self._on_disk)

    def of_all(self, marks: Marks) -> Origin:
        if self._told or not marks.commit:
            return self._told or Origin(self._on_disk, Basis.ASSUMED, self._on_disk)
        return self._named(marks.commit, Basis.HINTED if marks.commit_is_hint else Basis.NAMED)

    def of_one(self, marks: Marks, remark: Remark) -> Origin:
        """`--commit` says what was scanned. A scan of its history still finds things in others."""
        return self._named(remark.commit, Basis.NAMED) if remark.commit else self.of_all(marks)


def _take(
    work: Workspace,
    file: Path,
    marks: Marks,
    origins: _Origins,
    reads: ReadIntake,
    found: FindingIntake,
) -> list[str]:
    """Returns what to warn of."""
    origin = origins.of_all(marks)
    local, warnings = paths.of_marks(work.repo.root, origin.version, marks)
    known, name, commit = reads.known + found.known, file.name, origin.version.commit
    if origin.basis is Basis.ASSUMED:
        reviewed = {local[mark.path] for mark in marks.reviewed}
        reads.changed = commits.ever_changed(work.repo.root, reviewed)
    lost = reads.take(marks.reviewed, local, origin)
    troubles = found.take(marks.remarks, local, lambda remark: origins.of_one(marks, remark))
    warnings += _doubts(name, troubles)
    nothing_new = reads.known + found.known - known == len(marks.reviewed) + len(marks.remarks)
    again = f"auwai import {shlex.quote(str(file))}"
    if origin.basis is Basis.MISSING:
        warnings.append(
            f"{name} names commit {marks.commit[:64]}, which is not in this repository, so nothing "
            "counts as read and its findings are stale; fetch the commit that was marked and run "
            f"`{again} --commit REV`, or use --assume-current if the files have not changed since"
        )
    if nothing_new or origin.basis is Basis.MISSING:
        return warnings
    if origin.basis is Basis.HINTED and commit:
        warnings.append(
            f"{name} names commit {commit.id[:12]}, but weAudit keeps that for links, and it need "
            f"not be what was read. Findings are placed by it, and nothing counts as read. If all "
            f"marks were made on it, run `{again} --commit {commit.id[:12]}`; else name the right "
            "commit, or use --assume-current if the files have not changed since"
        )
    if not commit and (marks.reviewed or not all(each.commit for each in marks.remarks)):
        warnings.append(
            f"with no commit to go by, {name} is assumed to be about the files as they are now"
        )
    if reads.changed and reads.unconfirmed:
        warnings.append(
            f"not counted as read, as an older text may be what was read: {_some(reads.changed)}; "
            f"run `{again} --commit REV`, or use --assume-current if they have not changed since"
        )
    if not is_own_index(work.db):
        warnings.append(
            "the index is another producer's, and is assumed to match the files as they are now"
            + ("; only chunks whose lines are as in the commit were marked" * bool(commit))
        )
    where = f"commit {commit.id[:12]}" if commit else "the index"
    if lost := {path for path in lost if not os.path.isdir(work.repo.root / path)}:
        warnings.append(f"not counted as read, as {where} has no such code: {_some(lost)}")
    if troubles.unplaced:
        warnings.append(
            f"findings are kept as stale, as {where} has no such code: {_some(troubles.unplaced)}"
        )
    return warnings


def _doubts(name: str, troubles: Troubles) -> Iterator[str]:
    if troubles.doubtful:
        yield (
            f"{name} looks older than the code at {_some(troubles.doubtful)}, so its results there "
            "are taken for those imported before; if it is new, import it with --assume-current"
        )
    if troubles.missing:
        yield (
            f"{name} has results in commits that are not here, and their findings are stale: "
            f"{_some(troubles.missing)}; fetch those, and import it again"
        )


def _shortfalls(name: str, marks: Marks) -> Iterator[str]:
    if marks.errors:
        errors = count(len(marks.errors), "error")
        yield f"the scan in {name} met {errors}, so it may be incomplete: {_some(marks.errors)}"
    if marks.unreadable:
        results = count(len(marks.unreadable), "result")
        yield f"{name} has {results} that cannot be read, left out: {_some(marks.unreadable)}"


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(name[:200] for name in sorted(names)[:3]) + more
