"""How much of a change is reviewed: in all, and folder by folder."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from posixpath import commonpath
from typing import NamedTuple

from auwai.indexer.languages import language_of
from auwai.ledger.index import partitions
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.summaries import ChangeStatus, Partition, percent_of
from auwai.lineage.differences import Difference
from auwai.subject.change.division import Division
from auwai.subject.change.steps import Step


class Judged(NamedTuple):
    difference: Difference
    reviewed: bool
    findings: list[Finding]
    by_person: bool = False  # it is reviewed, and not only by agents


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
    human_tokens: int
    agent_tokens: int


def _sums(units: Sequence[Judged]) -> _Sums:
    each_size = [Step.whole(each.difference).tokens for each in units]
    done, tokens = list(compress(each_size, (each.reviewed for each in units))), sum(each_size)
    stale = {finding.id: finding.stale for each in units for finding in each.findings}
    percent = 100.0 if len(done) == len(units) else percent_of(sum(done), tokens)
    lines = [each.difference.count_lines() for each in units]
    lines_done = sum(n for n, each in zip(lines, units, strict=True) if each.reviewed)
    sizes = (len(units), len(done), tokens, sum(done))
    human = sum(compress(each_size, (each.by_person for each in units)))
    findings, by_whom = (len(stale), sum(stale.values())), (human, sum(done) - human)
    return _Sums(*sizes, percent, *findings, sum(lines), lines_done, *by_whom)


def status(
    change: Division, places: Sequence[str], units: Sequence[Judged], doubts: list[str]
) -> ChangeStatus:
    left = Counter[str](each.difference.kind for each in units if not each.reviewed)
    files = len({each.difference.path for each in units})
    return ChangeStatus(
        *(commonpath(places), change.base, change.commit, files),
        **_sums(units)._asdict(),
        unreviewed_kinds=dict(left.most_common()),
        doubts=doubts,
    )


def tree(
    path: str, units: Sequence[Judged], depth: int | None, most: int | None
) -> list[Partition]:
    """As the map of the tree, with units for chunks and reviewed for read."""
    within = defaultdict(list)
    for each in units:
        for id in (each.difference.path, *partitions.ancestors(each.difference.path)):
            within[id].append(each)
    top = path if path in within else f"{path}/"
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
            state = (sums.percent, sums.findings, sums.stale_findings)
            more = (sums.lines, sums.reviewed_lines, sums.human_tokens, sums.agent_tokens)
            rows.append(Partition(*place, level, *sizes, *state, *more))
    return sorted(rows, key=Partition.order)
