"""How much is read, what the count leaves out, and finding chunks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from auwai import freshness
from auwai.freshness import Extent
from auwai.ledger.db.database import Database
from auwai.ledger.index import queries, uncounted
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.index.uncounted import File
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.sharing import folder
from auwai.subject.base import Places
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.ledger.summaries import Partition, Status
    from auwai.lineage.lost import Fates
    from auwai.lineage.since_marked import Earlier

_NOT_INDEXED = "not in the other producer's index"


def fates(work: Workspace, places: Places) -> "Fates | None":
    """None if no mark has lost its chunk, which spares most commands the lineage."""
    if not (places and work.db.row("SELECT 1 FROM anchors WHERE chunk IS NULL LIMIT 1")):
        return None
    from auwai.lineage import lost
    from auwai.lineage.since_marked import Lineage

    return lost.fates(Lineage(work), places)


def renamed(work: Workspace, places: Places) -> Mapping[Chunk, Sequence["Earlier"]]:
    return found.renamed if (found := fates(work, places)) else {}


def with_renames(work: Workspace, chunks: list[Chunk]) -> list[Chunk]:
    """`changed` as well where the text that was read had another name, or another file."""
    others = renamed(work, sorted({c.path for c in chunks if not (c.read or c.changed)}))
    return [replace(chunk, changed=True) if chunk in others else chunk for chunk in chunks]


def chunks(
    work: Workspace, places: Places, readers: Readers, *, unread: bool = False
) -> Callable[[Database], Iterator[Chunk]]:
    """The query that lists them. It may run on another connection, to stream."""
    return partial(
        listed, places=places, readers=readers, moved=renamed(work, places), unread=unread
    )


def listed(
    db: Database, places: Places, readers: Readers, moved: Iterable[Chunk], *, unread: bool
) -> Iterator[Chunk]:
    """`moved` are the `renamed` ones, which count as changed."""
    ids, skips_read = {chunk.id for chunk in moved}, unread and readers == ANYONE
    for place in places:
        found = queries.chunks_under(db, place, "NOT (v.read AND ?)", skips_read)
        for chunk in Judge(db, readers).chunks(found):
            if not (chunk.read and unread):
                yield replace(chunk, changed=True) if chunk.id in ids else chunk


def status(work: Workspace, places: Places, readers: Readers, *, as_gate: bool) -> "Status":
    from auwai.ledger import summaries

    db, scopes, lost = work.db, work.repo.config.counted_scopes, fates(work, places)
    moved = lost.renamed if lost else ()
    corrected = summaries.corrections(db, places, scopes, Judge(db, readers), moved)
    apart = [file for place in places for file in left_out(work, place, as_gate=as_gate)]
    result = replace(
        summaries.status(db, places, scopes, corrected, apart, freshness.doubts(work)),
        removed_chunks=len(lost.removed) if lost else 0,
        unsaved_events=folder.count_unsaved(db, work.repo),
    )
    if as_gate and result.imported_reads:
        work.warn(
            f"{result.imported_reads:,} of the reads came from read_count in chunks.jsonl, not "
            "from this ledger; if that file came with the repository, they are a stranger's claim"
        )
    return result


def partitions(
    work: Workspace, places: Places, readers: Readers, depth: int | None, most: int | None
) -> list["Partition"]:
    from auwai.ledger import summaries

    db, scopes = work.db, work.repo.config.counted_scopes
    corrected = summaries.corrections(db, places, scopes, Judge(db, readers), renamed(work, places))
    return [row for p in places for row in summaries.tree(db, p, scopes, depth, most, corrected)]


def left_out(work: Workspace, path: str, *, as_gate: bool) -> list[File]:
    found = uncounted.uncounted(work.db, path, work.repo.config.counted_scopes)
    return found + _unindexed(work, path) if as_gate else found


def files(work: Workspace, places: Places, *, only_uncounted: bool) -> list[File]:
    listing = uncounted.uncounted if only_uncounted else uncounted.files
    scopes = work.repo.config.counted_scopes
    found = (file for p in places for file in (*listing(work.db, p, scopes), *_unindexed(work, p)))
    return sorted(found, key=lambda file: file.path)


def _unindexed(work: Workspace, path: str) -> list[File]:
    """The files that git sees and another producer did not list."""
    if is_own_index(work.db):
        return []
    from auwai.git.working_tree import WorkingTree
    from auwai.indexer.discovery import discover
    from auwai.indexer.survey import spelling

    names = discover(work.repo, WorkingTree(work.repo.root), [path] if path else None)
    known = set(work.db.column("SELECT path FROM files")) if names else set()
    found = (File(spelling(name), None, False, why or _NOT_INDEXED) for name, why in names.items())
    return [file for file in found if file.path not in known]


def search(work: Workspace, words: str, *, raw: bool, limit: int) -> list[Chunk]:
    """The chunks that have the words, and then those that have a finding with them."""
    freshness.ensure(work, Extent.EVERYTHING)
    with work.db.snapshot():
        hits = queries.search(work.db, words, raw=raw, limit=limit)
        if raw or len(hits) >= limit or not any(map(str.isalnum, words)):
            return with_renames(work, hits)
        from auwai.findings import filters

        found = filters.with_words(work.db, words)
        if any(each.stale for each in found):
            from auwai.findings import triage

            found = triage.with_successors(work, found)
        ids = {each.successor or each.chunk_id or "" for each in found}
        hits = list(dict.fromkeys([*hits, *queries.chunks_by_id(work.db, ids)]))
        return with_renames(work, hits[:limit])
