"""The gate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from auwai import freshness
from auwai.ledger.summaries import Status
from auwai.subject.base import Subject

if TYPE_CHECKING:
    from auwai.findings.filters import Filter
    from auwai.ledger.marks.finding_queries import Finding
    from auwai.ledger.summaries import ChangeStatus


class Policy(NamedTuple):
    least_percent: float | None = None
    blocking: Filter | None = None  # the findings that may not be open


@dataclass(frozen=True)
class Reason:
    code: str  # in_doubt, too_little, hole or finding
    message: str
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Ruling:
    passed: bool
    reasons: list[Reason]
    status: Status | ChangeStatus | None  # if the policy asks about it
    findings: list[Finding]  # that its filter chose


def rule(subject: Subject, paths: Sequence[str], policy: Policy) -> Ruling:
    """A gate that could not check the source does not pass."""
    freshness.ensure(subject.work)
    freshness.index_if_none(subject.work)
    with subject.viewing(paths, thorough=True) as places:
        status = None if policy.least_percent is None else subject.status(places)
        found = subject.findings(places, policy.blocking) if policy.blocking else []
        doubts = freshness.doubts(subject.work)
    reasons = [Reason("in_doubt", f"the source could not be checked: {each}") for each in doubts]
    reasons += _shortfall(subject, status, policy.least_percent or 0) if status else ()
    for each in (each for each in found if each.status != "elsewhere"):
        state = "regressed" if each.regressed else each.status
        reasons.append(Reason("finding", f"{each.id} is {state}", each.path, each.line))
    return Ruling(not reasons, reasons, status, found)


def _shortfall(subject: Subject, status: Status | ChangeStatus, least: float) -> Iterator[Reason]:
    if status.percent >= least:
        return
    yield Reason("too_little", f"{status.percent:g}% is {subject.done}, which is under {least:g}%.")
    for hole in status.first_holes[:1] if isinstance(status, Status) else ():
        cure = "mended or named in [index] exclude."
        message = f"100% needs every hole, such as {hole.path} ({hole.reason}), {cure}"
        yield Reason("hole", message, hole.path)
