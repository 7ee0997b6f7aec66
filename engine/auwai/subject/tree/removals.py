"""Read code that is gone from here with no successor, and whose removal nobody reviewed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from auwai import freshness
from auwai.errors import GitError
from auwai.git import commits
from auwai.ledger.db.database import among
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.journal import batches
from auwai.ledger.judge import read_counts
from auwai.ledger.log.event_types import REVIEWED, ReviewEntry, Reviews, Version
from auwai.ledger.marks import anchors, reviews
from auwai.lineage import likeness, old_text
from auwai.lineage.likeness import Features, Lookalikes
from auwai.subject.tree.reading import ReadResult
from auwai.viewing import targets
from auwai.workspace import Workspace

_ALIKE = 0.5
_FEW_NAMES = 500

# A chunk that was read in one go with the one that is gone cannot have taken its place.
_MAY_SUCCEED = """NOT EXISTS (
    SELECT 1 FROM anchors beside JOIN reads theirs ON theirs.anchor = beside.key
    WHERE beside.chunk = c.key AND theirs.event IN (SELECT event FROM reads WHERE anchor = {}))"""


class Removed(NamedTuple):
    path: str  # its file's, now
    version: Version
    text: bytes


class _Gone(NamedTuple):
    path: str
    version: Version
    anchor: int
    events: tuple[str, ...]  # of its reads
    time: str  # of the last


class _Present:
    """The chunks of one file, whose text is read only when needed."""

    def __init__(self, work: Workspace, path: str) -> None:
        self._work, self._path = work, path

    @cached_property
    def _loaded(self) -> tuple[list[Chunk], Lookalikes]:
        chunks = list(queries.chunks(self._work.db, "c.path = ?", self._path))
        sources = self._work.sources()
        return chunks, Lookalikes([likeness.of_code(sources.text(c) or b"") for c in chunks])

    def like(self, old: Features) -> Iterator[Chunk]:
        chunks, alike = self._loaded
        for position in alike.worth_comparing(old):
            if likeness.likeness(old, alike.texts[position]) >= _ALIKE:
                yield chunks[position]


def find(work: Workspace, within: str = "") -> list[Removed]:
    """From the ledger as it is, in a file or folder."""
    if not is_own_index(work.db):
        return []
    found: dict[_Gone, bytes] = {}
    place = targets.Named(within)
    unreviewed = {
        path: _unreviewed(work, list(in_file))
        for path, in_file in groupby(_without_namesake(work), lambda each: each.path)
        if place.holds_path(path)
    }
    names = _worth_searching(work, {each.version.symbol for each in chain(*unreviewed.values())})
    for path, in_file in unreviewed.items():
        present = _Present(work, path)
        for each in in_file:
            # The ledger has a text only if it saw it in the tree: not so another clone's branch.
            text = old_text.at_hand(work, each.version.hash)
            if text is not None and not _has_successor(work, present, names, each, text):
                found[each] = text
    elsewhere = _on_other_branches(work, [event for each in found for event in each.events])
    return [
        Removed(each.path, each.version, text)
        for each, text in found.items()
        if not elsewhere.issuperset(each.events)
    ]


def _without_namesake(work: Workspace) -> list[_Gone]:
    """By file. Of a definition, only the text that was read last."""
    db = work.db
    namesake = f"""SELECT 1 FROM {{}} c WHERE c.path = {{}} AND c.symbol = {{}}
                   AND {_MAY_SUCCEED.format("{}")}"""
    reads = defaultdict(list)
    # SQLite indexes `nearby` by symbol, where it would search a file in `chunks` for each anchor.
    for key, path, symbol, hash, *columns in db.rows(
        f"""WITH nearby AS MATERIALIZED (
                SELECT key, path, symbol FROM chunks WHERE path IN (
                    SELECT path FROM anchors INDEXED BY anchors_chunk WHERE chunk IS NULL))
            SELECT a.key, a.path, a.symbol, a.hash, {read_counts.COLUMNS}
            FROM anchors a INDEXED BY anchors_chunk JOIN reads r ON r.anchor = a.key
            WHERE a.chunk IS NULL AND NOT r.undone AND a.hash IS NOT NULL
              AND NOT EXISTS ({namesake.format("nearby", "a.path", "a.symbol", "a.key")})"""
    ):
        reads[key, Version(path, symbol, hash)].append(read_counts.Read._make(columns))
    latest = {}
    for (key, version), its in sorted(reads.items(), key=lambda each: max(each[1]).time):
        path = anchors.present_path(db, version.path)
        is_renamed = path != version.path
        if read_counts.was_read_whole(its) and not (
            is_renamed
            and db.row(namesake.format("chunks", "?", "?", "?"), path, version.symbol, key)
        ):
            gone = _Gone(path, version, key, tuple(read.event for read in its), max(its).time)
            latest[path, version.symbol or version.hash] = gone
    return sorted(latest.values())


def _unreviewed(work: Workspace, in_file: list[_Gone]) -> list[_Gone]:
    """A review that took the code out of its place, to nothing or to another, settles it. That of
    another text of the same name does too, unless the name came back and was read afterwards."""
    paths = {path for each in in_file for path in (each.path, each.version.path)}
    hashes, taken_out_at = set(), defaultdict[str, str](str)
    for review in (each for path in paths for each in reviews.starting_in(work.db, path)):
        old, new = review.entry.old, review.entry.new
        if not old.symbol:
            hashes.add(old.hash)
        elif not new.hash or old[:2] != new[:2]:
            hashes.add(old.hash)
            taken_out_at[old.symbol] = max(taken_out_at[old.symbol], review.time)
    return [
        gone
        for gone in in_file
        if gone.version.hash not in hashes and taken_out_at[gone.version.symbol] < gone.time
    ]


def _worth_searching(work: Workspace, names: set[str]) -> set[str]:
    """Of many, those that some chunk has: a search steps over all removed names that share a word
    with it, so one pass over the chunks is quicker."""
    if len(names) <= _FEW_NAMES:
        return names
    query = "SELECT symbol FROM chunks WHERE symbol IN (SELECT value FROM json_each(?))"
    return set(work.db.column(query, among(names)))


def _has_successor(
    work: Workspace, present: _Present, names: set[str], gone: _Gone, text: bytes
) -> bool:
    """Under another name in its file, or under its name in another."""
    db, sources, name, old = work.db, work.sources(), gone.version.symbol, likeness.of_code(text)
    namesakes = (
        chunk
        for chunk in (queries.search(db, name, raw=False, limit=20) if name in names else ())
        if chunk.symbol == name
        and likeness.likeness(old, likeness.of_code(sources.text(chunk) or b"")) >= _ALIKE
    )
    may_succeed = f"SELECT 1 FROM chunks c WHERE id = ? AND {_MAY_SUCCEED.format('?')}"
    return any(
        db.row(may_succeed, chunk.id, gone.anchor) and not _was_read_before(work, chunk.id, gone)
        for chunk in chain(present.like(old), namesakes)
    )


def _was_read_before(work: Workspace, chunk_id: str, gone: _Gone) -> bool:
    """Then it is an old neighbour that looks alike."""
    return bool(
        work.db.value(
            """SELECT min(r.time) < (SELECT max(time) FROM reads WHERE anchor = ?)
               FROM chunks c JOIN anchors a ON a.chunk = c.key JOIN reads r ON r.anchor = a.key
               WHERE c.id = ?""",
            *(gone.anchor, chunk_id),
        )
    )


def _on_other_branches(work: Workspace, events: list[str]) -> set[str]:
    """Those that were made on a commit which another branch has, and this one has not."""
    made_on = work.db.rows(
        """SELECT value, data ->> 'commit' FROM json_each(?)
           JOIN events ON coalesce(origin, hash) = +value WHERE data ->> 'commit' IS NOT NULL""",
        among(set(events)),
    )
    named = {commit for _, commit in made_on if re.fullmatch("[0-9a-f]{40,64}", commit)}
    with suppress(GitError):
        others = commits.only_on_other_branches(work.repo.root) if named else set()
        return {event for event, commit in made_on if commit in others}
    return set()


def named(work: Workspace, name: str) -> list[Removed]:
    wanted = targets.parse(work, name)
    found = find(work, wanted.path) if wanted.line is None else []
    return [each for each in found if not wanted.symbol or wanted.holds_symbol(each.version.symbol)]


def accept(work: Workspace, names: Sequence[str]) -> ReadResult:
    with freshness.writing(work, freshness.Extent.MARKED) as journal:
        found = {each.version: each for name in names for each in named(work, name)}
        for batch in batches(ReviewEntry(each, each._replace(hash="")) for each in found):
            journal.append(REVIEWED, Reviews(batch))
    return ReadResult(len(found), 0, units=len(found))
