"""Coverage of a file or folder, and of the tree."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from auwai.formats.files import EXCLUDED
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import partitions, uncounted
from auwai.ledger.index.queries import chunks_under, count_findings
from auwai.ledger.index.uncounted import File
from auwai.ledger.judge.readers import ANYONE, Readers

_HOLES_NAMED = 20
_NEARLY_ALL = 99.99
_SUMS = ", ".join(f"coalesce(sum(t.{name}), 0)" for name in partitions.SUMS)


@dataclass(frozen=True)
class Status:
    """Coverage of a file or folder, over the scopes that count. Findings are open ones."""

    path: str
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
    uncounted_reasons: dict[str, int] = field(
        default_factory=dict, hash=False
    )  # files, the most first
    holes: int = 0  # of the uncounted files, source that cannot be read
    first_holes: list[File] = field(default_factory=list, hash=False)
    doubts: list[str] = field(
        default_factory=list, hash=False
    )  # why the source could not be checked
    elsewhere_findings: int = 0  # from other checkouts, on code that this branch never had
    unsaved_events: int = 0  # not yet in the log in git's folder
    removed_chunks: int = 0  # read, gone with no successor, and nobody reviewed that
    lines: int = 0  # of chunks, so without the blank ones between
    read_lines: int = 0
    regressed_findings: int = 0  # fixed, and their code is back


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

    def order(self) -> list[str]:
        """Sorts parents before their children."""
        return self.id.split("/") if self.path else []


class _Sums(NamedTuple):
    """As `partitions.SUMS`."""

    chunks: int
    tokens: int
    read_chunks: int
    read_tokens: int
    changed_chunks: int
    changed_tokens: int
    imported_reads: int
    lines: int
    read_lines: int

    def percent(self, *, complete: bool) -> float:
        """By tokens, or by chunks if there are none. Rounded down: 100 means all of it, and so
        needs a count that is `complete`."""
        if self.read_chunks == self.chunks:
            return 0.0 if not self.chunks else 100.0 if complete else _NEARLY_ALL
        part, whole = (
            (self.read_tokens, self.tokens) if self.tokens else (self.read_chunks, self.chunks)
        )
        return percent_of(part, whole)


def percent_of(part: int, whole: int) -> float:
    """Of something that is not complete: rounded down, and never 100."""
    return min(part * 10_000 // whole / 100, _NEARLY_ALL)


def _partition_id(db: Database, path: str) -> str:
    return path if db.row("SELECT 1 FROM partitions WHERE id = ?", path) else f"{path}/"


def _read_by(
    db: Database, path: str, scopes: Collection[str], readers: Readers
) -> defaultdict[str, Counter[str]]:
    """By partition, the sums that depend on whose reads count."""
    from auwai.ledger.judge import chosen_reads

    sums = defaultdict[str, Counter[str]](
        lambda: Counter(read_chunks=0, read_tokens=0, read_lines=0)
    )
    counted = "v.read AND +c.scope IN (SELECT value FROM json_each(?))"
    chunks = chosen_reads.judged(db, chunks_under(db, path, counted, among(scopes)), readers)
    for file, in_file in groupby((chunk for chunk in chunks if chunk.read), lambda c: c.path):
        read = [partitions.size_of(chunk) for chunk in in_file]
        tokens, lines = map(sum, zip(*read, strict=True))
        for id in (file, *partitions.ancestors(file)):
            sums[id].update(read_chunks=len(read), read_tokens=tokens, read_lines=lines)
    return sums


def status(
    db: Database,
    path: str,
    scopes: Collection[str],
    left_out: list[File],
    doubts: list[str],
    unsaved: int,
    readers: Readers,
) -> Status:
    id = _partition_id(db, path)
    sums = _Sums._make(
        db.row(
            f"""SELECT {_SUMS} FROM totals t
                WHERE partition = ? AND scope IN (SELECT value FROM json_each(?))""",
            *(id, among(scopes)),
        )
    )
    if readers != ANYONE:
        sums = sums._replace(**_read_by(db, path, scopes, readers)[id])
    found, stale, withdrawn, elsewhere, regressed = count_findings(db, path)
    holes = [file for file in left_out if file.hole]
    reasons = Counter(str(file.reason).partition(":")[0] for file in left_out)
    all_chunks = db.value("SELECT sum(chunks) FROM totals WHERE partition = ?", id) or 0
    return Status(
        path=path,
        **sums._asdict(),
        percent=sums.percent(complete=not holes and not doubts),
        findings=found,
        stale_findings=stale,
        withdrawn_findings=withdrawn,
        uncounted_chunks=all_chunks - sums.chunks,
        skipped_files=sum(each.reason != EXCLUDED for each in uncounted.skipped(db, path, scopes)),
        uncounted_files=len(left_out),
        uncounted_reasons=dict(reasons.most_common()),
        holes=len(holes),
        first_holes=holes[:_HOLES_NAMED],
        doubts=doubts,
        elsewhere_findings=elsewhere,
        unsaved_events=unsaved,
        regressed_findings=regressed,
    )


def tree(
    db: Database,
    path: str,
    scopes: Collection[str],
    depth: int | None,
    most: int | None,
    readers: Readers = ANYONE,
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
    read = None if readers == ANYONE else _read_by(db, path, scopes, readers)
    result: list[Partition] = []
    column, ids, level = "id", [_partition_id(db, path)], 0
    while ids and (depth is None or level <= depth):
        rows = db.rows(
            f"""SELECT p.id, p.parent, p.path, p.kind, p.language, {_SUMS}
                FROM partitions p CROSS JOIN totals t ON t.partition = p.id
                WHERE p.{column} IN (SELECT value FROM json_each(?))
                  AND +t.scope IN (SELECT value FROM json_each(?)) GROUP BY p.id""",
            among(ids),
            among(scopes),
        )
        if most and level > 1 and len(result) + len(rows) > most:
            break
        column, ids = "parent", []
        for id, parent, place, kind, language, *columns in rows:
            sums = _Sums._make(columns)._replace(**({} if read is None else read[id]))
            counts = {name: sum for name, sum in sums._asdict().items() if name != "imported_reads"}
            total, stale = found.get(id, (0, 0))
            result.append(
                Partition(
                    *(id, parent, place, kind, language, level),
                    **counts,
                    percent=sums.percent(complete=id not in with_holes),
                    findings=total,
                    stale_findings=stale,
                )
            )
            if kind == "folder":
                ids.append(id)
        level += 1
    return sorted(result, key=Partition.order)
