"""Read code whose name is gone from its file: it was renamed, moved or removed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from auwai.errors import GitError
from auwai.git import commits
from auwai.git.snapshot import is_within
from auwai.ledger.db.database import Database, among
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.log.event_types import Version
from auwai.ledger.marks import anchors
from auwai.lineage import old_text
from auwai.lineage.since_marked import Earlier, Lineage


class Fates(NamedTuple):
    """Of lost code that no review has settled."""

    renamed: dict[Chunk, list[Earlier]]  # by the unread chunk that succeeds it
    removed: list[Earlier]


def fates(lineage: Lineage, places: Sequence[str], *, every_rename: bool = False) -> Fates:
    """What was removed from these files and folders, and what came into them. `every_rename` adds
    those that are read or reviewed by now."""
    db, wanted, found = lineage.work.db, set(places), Fates(defaultdict(list), [])
    lost = _without_namesake(db) if is_own_index(db) else {}
    if "" not in wanted:  # what came from elsewhere still has its symbol
        lineage.look_up(each.symbol for versions in lost.values() for each in versions)
        lost = {
            path: versions
            for path, versions in lost.items()
            if is_within(path, wanted)
            or any(is_within(c.path, wanted) for v in versions for c in lineage.named(v.symbol))
        }
    unsettled = [old for path in lost for old in lineage.read_in(path) if old.version in lost[path]]
    if not every_rename:
        by_file = groupby(unsettled, lambda old: old.path)
        unsettled = [old for _, in_file in by_file for old in _unsettled(lineage, list(in_file))]
    lineage.look_up(old.version.symbol for old in unsettled)
    texts = old_text.find_all(lineage.work, (old.version.hash for old in unsettled), search=False)
    for old in unsettled:
        old.content = texts.get(old.version.hash)  # git is asked once for all of them
        if (chunk := lineage.successor(old)) is None:
            # Without its text, it may be about code that never reached this clone.
            found.removed.extend([old] if old.content and is_within(old.path, wanted) else [])
        elif (every_rename or not chunk.read) and is_within(chunk.path, wanted):
            found.renamed[chunk].append(old)
    elsewhere = _on_other_branches(lineage, found.removed)
    removed = [old for old in found.removed if not elsewhere.issuperset(old.events)]
    return Fates(dict(found.renamed), sorted(removed, key=lambda old: (old.path, old.version)))


def _without_namesake(db: Database) -> dict[str, set[Version]]:
    """By file. It spares the many edited chunks a look at their text."""
    found = defaultdict(set)
    # SQLite indexes `nearby` by symbol, where it would search a file in `chunks` for each anchor.
    for version in db.rows(
        """WITH nearby AS MATERIALIZED (
               SELECT key, path, symbol FROM chunks WHERE path IN (
                   SELECT path FROM anchors INDEXED BY anchors_chunk WHERE chunk IS NULL))
           SELECT DISTINCT a.path, a.symbol, a.hash
           FROM anchors a INDEXED BY anchors_chunk JOIN reads r ON r.anchor = a.key
           WHERE a.chunk IS NULL AND NOT r.undone AND a.hash IS NOT NULL AND NOT EXISTS (
               SELECT 1 FROM nearby c WHERE c.path = a.path AND c.symbol = a.symbol AND NOT EXISTS (
                   SELECT 1 FROM anchors beside JOIN reads theirs ON theirs.anchor = beside.key
                   WHERE beside.chunk = c.key
                     AND theirs.event IN (SELECT event FROM reads WHERE anchor = a.key)))"""
    ):
        found[version[0]].add(Version._make(version))
    by_file = defaultdict[str, set[Version]](set)
    for path, versions in found.items():
        by_file[anchors.present_path(db, path)] |= versions
    return by_file


def _unsettled(lineage: Lineage, in_file: list[Earlier]) -> Iterator[Earlier]:
    """Of a definition, only the text that was read last. A review that took the code out of its
    place, to nothing or to another, settles it. That of another text of the same name does too,
    unless the name came back and was read afterwards."""
    hashes, taken_out_at = set(), defaultdict[str, str](str)
    names = {path for old in in_file for path in (old.path, old.version.path)}  # the file's
    for name in names:
        for review in lineage.judge.reviews_in(name):
            before, after = review.entry.old, review.entry.new
            if not before.symbol:
                hashes.add(before.hash)
            elif not after.hash or after.symbol != before.symbol or after.path not in names:
                hashes.add(before.hash)
                taken_out_at[before.symbol] = max(taken_out_at[before.symbol], review.time)
    latest = {old.version.symbol or old.version.hash: old for old in reversed(in_file)}
    for old in latest.values():
        if old.version.hash not in hashes and taken_out_at[old.version.symbol] < old.time:
            yield old


def _on_other_branches(lineage: Lineage, removed: list[Earlier]) -> set[str]:
    """The reads that were made on a commit which another branch has, and this one has not."""
    made_on = lineage.work.db.rows(
        """SELECT value, data ->> 'commit' FROM json_each(?)
           JOIN events ON coalesce(origin, hash) = +value WHERE data ->> 'commit' IS NOT NULL""",
        among({event for old in removed for event in old.events}),
    )
    with suppress(GitError):
        others = commits.only_on_other_branches(lineage.work.repo.root) if made_on else set()
        return {event for event, commit in made_on if commit in others}
    return set()
