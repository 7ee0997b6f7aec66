"""How much of each file is done, for the live page's tree. `page/ledger.js` reads these rows."""

from collections.abc import Sequence
from operator import add
from typing import Any

from auwai.ledger import summaries
from auwai.ledger.db.database import among, under
from auwai.ledger.index import partitions, uncounted
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import Readers
from auwai.reports import page_change
from auwai.subject.base import Places, Subject
from auwai.subject.change import steps, units
from auwai.subject.change.subject import Change
from auwai.subject.tree import overview

# A scope; the pieces and tokens in all, and of those that you have done, that only others have,
# and that have changed since; and for a hole, why it is one.
Row = tuple[Any, ...]


def everyone(subject: Subject) -> Readers:
    return Readers(people=subject.readers.people)


def of_files(subject: Subject, places: Places) -> dict[str, Row]:
    """The subject's readers are you."""
    return _of_change(subject) if isinstance(subject, Change) else _of_tree(subject, places)


def _of_tree(tree: Subject, places: Places) -> dict[str, Row]:
    db, scopes = tree.work.db, tree.work.repo.config.counted_scopes
    renamed = overview.renamed(tree.work, places)
    yours = summaries.corrections(db, places, scopes, Judge(db, tree.readers), renamed)
    rows: dict[str, Row] = {}
    for place in places:
        inside, bounds = under("partition", place)
        # Not GROUP BY, which takes three times as long: few files have chunks of several scopes.
        query = f"""SELECT partition, scope, chunks, tokens, read_chunks, read_tokens, 0, 0,
                           changed_chunks, changed_tokens
                    FROM totals WHERE {inside} AND partition NOT LIKE '%/' AND chunks
                      AND +scope IN (SELECT value FROM json_each(?))"""
        for row in db.execute(query, (*bounds, among(scopes))):
            other = rows.get(path := row[0])
            rows[path] = (other[0], *map(add, other[1:], row[2:])) if other else row[1:]
        holes = (file for file in uncounted.skipped(db, place, scopes) if file.hole)
        rows |= {file.path: (file.scope, *[0] * 8, file.reason) for file in holes}
    return rows | {path: _corrected(rows[path], yours[path]) for path in yours.keys() & rows.keys()}


def _corrected(row: Sequence[Any], correction: partitions.Sums) -> Row:
    by = dict(zip(partitions.SUMS, correction, strict=True))
    read = row[3] + by["read_chunks"], row[4] + by["read_tokens"]
    changed = row[7] + by["changed_chunks"], row[8] + by["changed_tokens"]
    return (*row[:3], *read, -by["read_chunks"], -by["read_tokens"], *changed)


def _of_change(change: Change) -> dict[str, Row]:
    yours, all_units = change.judge(), change.division.differences
    anyone, tokens = yours.by(everyone(change)), units.sizes(change.work.cache, all_units)
    begun = [
        unit for unit in all_units if any(yours.reviews_in(s.path) for s in yours.starts(unit))
    ]
    edited = {s.difference for s in steps.remaining(change.work, yours, begun) if not s.is_whole}
    rows = {}
    for path, file in page_change.files_of(change.division).items():
        done = [unit for unit in file.units if yours.is_reviewed(unit)]
        changed = [unit for unit in file.units if unit in edited]
        rest = set(file.units).difference(done, changed)
        parts = file.units, done, list(filter(anyone.is_reviewed, rest)), changed
        sizes = (size for part in parts for size in (len(part), sum(map(tokens.__getitem__, part))))
        rows[path] = (file.scope, *sizes)
    return rows
