"""Coverage of a file or folder, and of the tree."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import add
from posixpath import commonpath
from typing import NamedTuple

from auwai.formats.files import EXCLUDED
from auwai.ledger.db.database import Database, among, under
from auwai.ledger.index import partitions, uncounted
from auwai.ledger.index.queries import Chunk, count_findings
from auwai.ledger.index.uncounted import File
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import ANYONE

Corrections = Mapping[str, partitions.Sums]  # to add to the totals, by partition

_HOLES_NAMED = 20
_NEARLY_ALL = 99.99
_SUMS = ", ".join(f"coalesce(sum(t.{name}), 0)" for name in partitions.SUMS)


@dataclass(frozen=True)
class Status:
    """Coverage of a file or folder, over the scopes that count. Findings are open ones."""

    path: str  # of several, the folder that holds them all
    chunks: int
    tokens: int
    read_chunks: int
    read_tokens: int
    changed_chunks: int
    changed_tokens: int
    imported_reads: int
    percent: float
    findings: int
    stale_findings: int
    withdrawn_findings: int
    uncounted_chunks: int
    skipped_files: int
    uncounted_files: int = 0
    uncounted_reasons: dict[str, int] = field(default_factory=dict, hash=False)  # the most first
    holes: int = 0  # of the uncounted files, source that cannot be read
    first_holes: list[File] = field(default_factory=list, hash=False)
    doubts: list[str] = field(default_factory=list, hash=False)  # see `freshness.doubts`
    elsewhere_findings: int = 0  # from other checkouts, on code that this branch never had
    unsaved_events: int = 0  # not yet in the log in git's folder
    removed_chunks: int = 0  # read, gone with no successor, and nobody reviewed that
    lines: int = 0  # of chunks, so without the blank ones between
    read_lines: int = 0
    regressed_findings: int = 0  # fixed, and their code is back
    human_tokens: int = 0  # of those that are read, by a person,
    agent_tokens: int = 0  # and only by agents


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
    human_tokens: int = 0  # of those that are reviewed, by a person,
    agent_tokens: int = 0  # and only by agents


@dataclass(frozen=True)
class Partition:
    """A folder or file, with the coverage of what counts in it."""

    id: str
    parent: str | None
    path: str
    kind: str
    language: str | None
    depth: int
    chunks: int
    tokens: int
    read_chunks: int
    read_tokens: int
    changed_chunks: int
    changed_tokens: int
    percent: float
    findings: int
    stale_findings: int
    lines: int = 0
    read_lines: int = 0
    human_tokens: int = 0
    agent_tokens: int = 0

    def order(self) -> list[str]:
        """Sorts parents before their children."""
        return self.id.split("/") if self.path else []


class Sums(NamedTuple):
    """As `partitions.SUMS`."""

    chunks: int = 0
    tokens: int = 0
    read_chunks: int = 0
    read_tokens: int = 0
    changed_chunks: int = 0
    changed_tokens: int = 0
    imported_reads: int = 0
    lines: int = 0
    read_lines: int = 0
    human_tokens: int = 0
    agent_tokens: int = 0

    def plus(self, other: partitions.Sums | None) -> "Sums":
        return Sums(*map(add, self, other)) if other else self

    def percent(self, *, complete: bool) -> float:
        """By tokens, or by chunks if there are none. Rounded down: 100 means all of it, and so
        needs a count that is `complete`."""
        if self.read_chunks == self.chunks:
            return 0.0 if not self.chunks else 100.0 if complete else _NEARLY_ALL
        if self.tokens:
            return percent_of(self.read_tokens, self.tokens)
        return percent_of(self.read_chunks, self.chunks)


class _Difference(NamedTuple):
    """What a choice of readers makes of a chunk that is read: each is -1, 0 or 1."""

    read: int
    human: int
    agent: int

    @staticmethod
    def between(anyone: Judge, chosen: Judge, group: read_queries.Group) -> "_Difference":
        was, now = (judge.read_by(group.reads, group.lines) for judge in (anyone, chosen))
        return _Difference(
            chosen.is_read(group.reads, group.lines) - 1,
            (now == "person") - (was == "person"),
            (now == "agent") - (was == "agent"),
        )

    def of(self, chunks: int, tokens: int, lines: int) -> Sums:
        return Sums(
            read_chunks=self.read * chunks,
            read_tokens=self.read * tokens,
            read_lines=self.read * lines,
            human_tokens=self.human * tokens,
            agent_tokens=self.agent * tokens,
        )


def percent_of(part: int, whole: int) -> float:
    """Of something that is not complete: rounded down, and never 100."""
    return min(part * 10_000 // whole / 100, _NEARLY_ALL)


def _partition_id(db: Database, path: str) -> str:
    return path if db.row("SELECT 1 FROM partitions WHERE id = ?", path) else f"{path}/"


def corrections(
    db: Database,
    places: Sequence[str],
    scopes: Collection[str],
    judge: Judge,
    renamed: Iterable[Chunk],
) -> Corrections:
    """`totals` has what anyone read, and calls a chunk changed only if it kept its name."""
    changes = [
        (chunk.path, Sums(changed_chunks=1, changed_tokens=partitions.tokens_of(chunk)))
        for chunk in renamed
        if chunk.scope in scopes and not chunk.changed
    ]
    anyone, differences = judge.by(ANYONE), dict[str | None, _Difference]()
    for place in places if judge.readers != ANYONE else ():
        inside, bounds = under("c.path", place)
        chunks = f"""chunks c CROSS JOIN coverage v ON v.chunk = c.key
                     WHERE {inside} AND v.read AND +c.scope IN (SELECT value FROM json_each(?))"""
        sums = f"c.path, count(*), sum({partitions.TOKENS}), sum({partitions.LINES})"
        for group in read_queries.in_groups(db, chunks, sums, *bounds, among(scopes), by="c.path"):
            if group.signature not in differences:
                differences[group.signature] = _Difference.between(anyone, judge, group)
            if any(difference := differences[group.signature]):
                changes.append((group.sums[0], difference.of(*group.sums[1:])))
    files: dict[tuple[str, str], partitions.Sums] = {}
    for path, change in changes:
        files[path, ""] = change.plus(files.get((path, "")))
    return {id: sums for (id, _), sums in (files | partitions.passed_up(files)).items()}


def status(
    db: Database,
    places: Sequence[str],
    scopes: Collection[str],
    corrected: Corrections,
    left_out: list[File],
    doubts: list[str],
) -> Status:
    ids = [_partition_id(db, place) for place in places]
    chosen = "partition IN (SELECT value FROM json_each(?))"
    counted = "scope IN (SELECT value FROM json_each(?))"
    query = f"SELECT {_SUMS} FROM totals t WHERE {chosen} AND {counted}"
    sums = Sums._make(db.row(query, among(ids), among(scopes)))
    for id in ids:
        sums = sums.plus(corrected.get(id))
    counts = zip(*(count_findings(db, place) for place in places), strict=True)
    found, stale, withdrawn, elsewhere, regressed = map(sum, counts)
    skipped = [file for place in places for file in uncounted.skipped(db, place, scopes)]
    holes = [file for file in left_out if file.hole]
    reasons = Counter(str(file.reason).partition(":")[0] for file in left_out)
    all_chunks = db.value(f"SELECT sum(chunks) FROM totals WHERE {chosen}", among(ids)) or 0
    return Status(
        path=commonpath(places),
        **sums._asdict(),
        percent=sums.percent(complete=not holes and not doubts),
        findings=found,
        stale_findings=stale,
        withdrawn_findings=withdrawn,
        uncounted_chunks=all_chunks - sums.chunks,
        skipped_files=sum(each.reason != EXCLUDED for each in skipped),
        uncounted_files=len(left_out),
        uncounted_reasons=dict(reasons.most_common()),
        holes=len(holes),
        first_holes=holes[:_HOLES_NAMED],
        doubts=doubts,
        elsewhere_findings=elsewhere,
        regressed_findings=regressed,
    )


def tree(
    db: Database,
    path: str,
    scopes: Collection[str],
    depth: int | None,
    most: int | None,
    corrected: Corrections,
) -> list[Partition]:
    """Parents before their children, down to `depth`; or as many levels as fit in `most` rows."""
    found: dict[str, list[int]] = {}
    for file, total, stale in db.rows(
        """SELECT file, count(*), sum(stale) FROM findings
           WHERE status = 'open' AND file IS NOT NULL GROUP BY file"""
    ):
        for id in (file, *partitions.ancestors(file)):
            so_far = found.get(id, (0, 0))
            found[id] = [so_far[0] + total, so_far[1] + stale]
    holes = (file.path for file in uncounted.skipped(db, path, scopes) if file.hole)
    with_holes = {folder for hole in holes for folder in partitions.ancestors(hole)}
    result: list[Partition] = []
    column, ids, level = "id", [_partition_id(db, path)], 0
    while ids and (depth is None or level <= depth):
        query = f"""SELECT p.id, p.parent, p.path, p.kind, p.language, {_SUMS}
                    FROM partitions p CROSS JOIN totals t ON t.partition = p.id
                    WHERE p.{column} IN (SELECT value FROM json_each(?))
                      AND +t.scope IN (SELECT value FROM json_each(?)) GROUP BY p.id"""
        rows = db.rows(query, among(ids), among(scopes))
        if most and level > 1 and len(result) + len(rows) > most:
            break
        column, ids = "parent", []
        for id, parent, place, kind, language, *columns in rows:
            sums = Sums._make(columns).plus(corrected.get(id))
            counts = {name: sum for name, sum in sums._asdict().items() if name != "imported_reads"}
            counts["findings"], counts["stale_findings"] = found.get(id, (0, 0))
            percent = sums.percent(complete=id not in with_holes)
            where = id, parent, place, kind, language, level
            result.append(Partition(*where, percent=percent, **counts))
            if kind == "folder":
                ids.append(id)
        level += 1
    return sorted(result, key=Partition.order)
