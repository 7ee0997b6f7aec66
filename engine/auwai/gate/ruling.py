"""The gates on the files on disk, `status --fail-under` and `findings --check`; and the reasons
for which any gate fails."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from auwai import freshness
from auwai.formats import finding_lines
from auwai.formats.chunks import NAME as CHUNKS
from auwai.git import checkout, command
from auwai.ledger.index import inputs
from auwai.ledger.log.events import FINDINGS
from auwai.ledger.summaries import ChangeStatus, Status
from auwai.repo import FOLDER
from auwai.sharing import folder
from auwai.subject.base import Places, Subject
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.findings.filters import Filter
    from auwai.ledger.marks.finding_queries import Finding
    from auwai.lineage.differences import Difference


@dataclass(frozen=True)
class Reason:
    code: str  # `docs/check.md` lists them
    message: str
    path: str | None = None
    line: int | None = None
    next: str | None = None  # the command that cures it
    id: str | None = None  # of its unit or finding
    reviewers: list[str] = field(default_factory=list, hash=False)  # some who could run `next`

    @property
    def wants_reader(self) -> bool:
        """Whether reading or reviewing cures it."""
        return self.code in (
            "unreviewed",
            "self_review",
            "agent_only",
            "too_few",
            "owner",
            "dropped",
        )


@dataclass(frozen=True)
class Ruling:
    passed: bool
    reasons: list[Reason]
    status: Status | ChangeStatus | None  # if a percentage was asked for
    findings: list[Finding]  # that the filter chose


def rule(
    subject: Subject, paths: Sequence[str], least: float | None, blocking: Filter | None
) -> Ruling:
    """A gate that could not check the source does not pass."""
    work, status, found = subject.work, None, []
    freshness.ensure(work)
    freshness.index_if_none(work)
    with subject.viewing(paths) as places:
        doubts = (f"the source could not be checked: {each}" for each in freshness.doubts(work))
        reasons = [Reason("in_doubt", each) for each in doubts]
        if least is not None:
            status = _measured(subject, places)
            reasons += _shortfall(subject, places, status, least)
        if blocking:
            near: list[str] = []
            found = subject.findings(places, replace(blocking, graver=True), near.append)
            reasons += (*(Reason("unknown_name", each) for each in near), *_unreadable(work))
    for each in (each for each in found if each.status != "elsewhere"):
        state = "regressed" if each.regressed else each.status
        reasons.append(Reason("finding", f"{each.id} is {state}", each.path, each.line, id=each.id))
    return Ruling(not reasons, reasons, status, found)


def _measured(subject: Subject, places: Places) -> Status | ChangeStatus:
    """Without the read counts of a `chunks.jsonl` that came with the repository."""
    status, root = subject.status(places), subject.work.repo.root
    has_claims = isinstance(status, Status) and status.imported_reads and checkout.around(root)
    if has_claims and command.run(root, "ls-files", f"{FOLDER}/{CHUNKS}"):
        subject.work.warn(f"git tracks {CHUNKS}, so its read counts pass no gate")
        subject.readers = replace(subject.readers, claims=False)
        return subject.status(places)
    return status


def _shortfall(
    subject: Subject, places: Places, status: Status | ChangeStatus, least: float
) -> Iterator[Reason]:
    if subject.readers.by or subject.readers.not_by:
        from auwai.ledger.judge.reader_names import doubts

        yield from (Reason("unknown_name", d) for d in doubts(subject.work.db, subject.readers))
    if isinstance(status, ChangeStatus) and least:
        yield from (overlap(unit, status.base) for unit in subject.overlaps(places))
    if status.percent >= least:
        return
    yield Reason("too_little", f"{status.percent:g}% is {subject.done}, which is under {least:g}%.")
    for hole in status.first_holes[:1] if isinstance(status, Status) else ():
        cure = "mended or named in [index] exclude."
        message = f"100% needs every hole, such as {hole.path} ({hole.reason}), {cure}"
        yield Reason("hole", message, hole.path)


def overlap(unit: Difference, base: str) -> Reason:
    message = f"{base} has since edited {unit.symbol or 'this text'} too; nobody saw both edits"
    cure = shlex.join(["git", "merge", base])
    return Reason("behind", message, unit.path, unit.new.start_line or None, cure, unit.id)


def _unreadable(work: Workspace) -> Iterator[Reason]:
    seen, path = inputs.load(work.db)[finding_lines.NAME], f"{FOLDER}/{finding_lines.NAME}"
    for each in (*seen.problems, *(w for w in seen.warnings if finding_lines.UNFINISHED in w)):
        yield Reason("unreadable_finding", f"a finding cannot be read: {each}", path)
    yield from unreadable_logs(work)


def unreadable_logs(work: Workspace) -> Iterator[Reason]:
    """What they hold may be an open finding."""
    for log, cause in folder.refused(work.db, work.repo).items():
        if log.stream == FINDINGS:
            message = f"a log of findings cannot be read: {cause}"
            ref = work.repo.config.ref_prefix + f"{FINDINGS}/{log.id}"
            cure = f"git push origin --delete {ref}; rm {shlex.quote(str(log.path))}"
            yield Reason("unreadable_finding", message, next=cure)
    if work.db.row(
        "SELECT 1 FROM unapplied JOIN events USING (seq) WHERE kind = 'finding' LIMIT 1"
    ):
        message = "a later release has recorded findings that this one cannot read"
        yield Reason("unreadable_finding", message, next="pipx upgrade auwai")
