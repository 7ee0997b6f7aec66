"""How much is read, what the count leaves out, and finding chunks."""

from dataclasses import replace

from auwai import freshness
from auwai.freshness import Extent
from auwai.ledger import summaries
from auwai.ledger.index import queries, uncounted
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.index.uncounted import File
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.summaries import Status
from auwai.sharing import folder
from auwai.viewing import targets
from auwai.workspace import Workspace

_NOT_INDEXED = "not in the other producer's index"


def status(work: Workspace, written: str | None, *, as_gate: bool, readers: Readers) -> Status:
    freshness.ensure(work, Extent.EVERYTHING if as_gate else Extent.MARKED)
    with work.db.snapshot():
        return status_of(work, targets.place(work, written), as_gate=as_gate, readers=readers)


def status_of(work: Workspace, path: str, *, as_gate: bool, readers: Readers = ANYONE) -> Status:
    """From the ledger as it is."""
    scopes = work.repo.config.counted_scopes
    apart = left_out(work, path, as_gate=as_gate)
    unsaved = folder.count_unsaved(work.db, work.repo)
    result = summaries.status(
        work.db, path, scopes, apart, freshness.doubts(work), unsaved, readers
    )
    if work.db.row("SELECT 1 FROM anchors WHERE chunk IS NULL LIMIT 1"):
        from auwai.subject.tree import removals

        result = replace(result, removed_chunks=len(removals.find(work, path)))
    if as_gate and result.imported_reads:
        work.warn(
            f"{result.imported_reads:,} of the reads came from read_count in chunks.jsonl, not "
            "from this ledger; if that file came with the repository, they are a stranger's claim"
        )
    return result


def left_out(work: Workspace, path: str, *, as_gate: bool) -> list[File]:
    found = uncounted.uncounted(work.db, path, work.repo.config.counted_scopes)
    return found + _unindexed(work, path) if as_gate else found


def files(work: Workspace, written: str | None, *, only_uncounted: bool) -> list[File]:
    freshness.ensure(work, Extent.EVERYTHING)
    with work.db.snapshot():
        path, scopes = targets.place(work, written), work.repo.config.counted_scopes
        listed = (uncounted.uncounted if only_uncounted else uncounted.files)(work.db, path, scopes)
        return sorted([*listed, *_unindexed(work, path)], key=lambda file: file.path)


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
            return hits
        from auwai.findings import filters, triage

        found = filters.with_words(work.db, words)
        ids = {
            each.successor or each.chunk_id or "" for each in triage.with_successors(work, found)
        }
        return list(dict.fromkeys([*hits, *queries.chunks_by_id(work.db, ids)]))[:limit]
