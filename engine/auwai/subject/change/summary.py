"""How much of a change is reviewed: in all, and folder by folder."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auwai import freshness
from auwai.indexer.languages import language_of
from auwai.ledger.index import partitions
from auwai.ledger.judge.readers import Readers
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.summaries import Partition, percent_of
from auwai.lineage.differences import Difference
from auwai.subject.change import current, found
from auwai.subject.change.current import Change
from auwai.subject.change.progress import Progress
from auwai.subject.change.steps import Step
from auwai.workspace import Workspace


@dataclass(frozen=True)
class ChangeStatus:
    """How much of a change is reviewed. Findings are open ones, on its units."""

    path: str
    base: str
    merge_base: str
    files: int
    units: int
    reviewed_units: int
    tokens: int
    reviewed_tokens: int
    percent: float
    findings: int
    stale_findings: int
    lines: int  # that the units add or remove
    reviewed_lines: int
    unreviewed_kinds: dict[str, int] = field(default_factory=dict, hash=False)  # the most first
    doubts: list[str] = field(default_factory=list, hash=False)


class Judged(NamedTuple):
    difference: Difference
    reviewed: bool
    tokens: int
    findings: list[Finding]


class Standing(NamedTuple):
    """A change, or the part of it under a path, with the state of each unit."""

    change: Change
    path: str
    progress: Progress
    units: list[Judged]


def standing(work: Workspace, base: str, written: str | None, readers: Readers) -> Standing:
    change = current.load(work, base)
    with work.db.snapshot():
        path, progress = current.place(work, change, written), Progress(work.db, readers)
        units = [
            Judged(each, progress.is_reviewed(each), Step.whole(each).tokens, findings)
            for each, findings in found.by_difference(work.db, current.under(change, path)).items()
        ]
    return Standing(change, path, progress, units)


class _Sums(NamedTuple):
    units: int
    reviewed_units: int
    tokens: int
    reviewed_tokens: int
    percent: float
    findings: int
    stale_findings: int
    lines: int  # that the units add or remove
    reviewed_lines: int


def _sums(units: Sequence[Judged]) -> _Sums:
    done = [each.tokens for each in units if each.reviewed]
    tokens = sum(each.tokens for each in units)
    stale = {finding.id: finding.stale for each in units for finding in each.findings}
    percent = 100.0 if len(done) == len(units) else percent_of(sum(done), tokens)
    lines = [each.difference.count_lines() for each in units]
    lines_done = sum(n for n, each in zip(lines, units, strict=True) if each.reviewed)
    sizes = (len(units), len(done), tokens, sum(done))
    return _Sums(*sizes, percent, len(stale), sum(stale.values()), sum(lines), lines_done)


def status(work: Workspace, now: Standing) -> ChangeStatus:
    left = Counter[str](each.difference.kind for each in now.units if not each.reviewed)
    files = len({each.difference.path for each in now.units})
    return ChangeStatus(
        *(now.path, now.change.base, now.change.commit, files, *_sums(now.units)),
        unreviewed_kinds=dict(left.most_common()),
        doubts=freshness.doubts(work),
    )


def tree(now: Standing, depth: int | None, most: int | None) -> list[Partition]:
    """As the map of the tree, with units for chunks and reviewed for read."""
    within = defaultdict(list)
    for each in now.units:
        for id in (each.difference.path, *partitions.ancestors(each.difference.path)):
            within[id].append(each)
    top = now.path if now.path in within else f"{now.path}/"
    levels = defaultdict(list)
    for id in within:
        if (line := [id, *partitions.ancestors(id)]).count(top):
            levels[line.index(top)].append(id)
    rows: list[Partition] = []
    for level in range(len(levels) if depth is None else min(len(levels), depth + 1)):
        if most and level > 1 and len(rows) + len(levels[level]) > most:
            break
        for id in levels[level]:
            sums = _sums(within[id])
            kind, language = ("folder", None) if id.endswith("/") else ("file", language_of(id))
            place = (id, partitions.parent_of(id), id.removesuffix("/"), kind, language or None)
            sizes = (sums.units, sums.tokens, sums.reviewed_units, sums.reviewed_tokens, 0, 0)
            state = (
                sums.percent,
                sums.findings,
                sums.stale_findings,
                sums.lines,
                sums.reviewed_lines,
            )
            rows.append(Partition(*place, level, *sizes, *state))
    return sorted(rows, key=Partition.order)
