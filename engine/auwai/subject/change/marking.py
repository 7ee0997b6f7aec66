"""Marking steps as reviewed, with the reads and findings that follow from it; taking that back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auwai import freshness
from auwai.findings import placing, recording
from auwai.formats.chunks import Row
from auwai.formats.finding_lines import Line
from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.journal import Journal, batches
from auwai.ledger.judge import read_counts
from auwai.ledger.judge.readers import ANYONE, Reader, Readers
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import (
    ReadEntry,
    ReviewEntry,
    Reviews,
    ReviewUndo,
    ReviewUndos,
    Version,
)
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors, reviews, texts
from auwai.lineage.differences import Difference
from auwai.subject.change import current
from auwai.subject.change.progress import Progress
from auwai.subject.change.seen import Seen
from auwai.subject.change.steps import Step
from auwai.subject.tree import reading
from auwai.subject.tree.reading import ReadResult
from auwai.workspace import Workspace

_VIAS = ("review", "layout")  # of the reads that a review earns


class Taken(NamedTuple):
    """A step that someone took."""

    entry: ReviewEntry
    difference: Difference | None  # None if the code has moved on since


def review(work: Workspace, base: str, names: Sequence[str]) -> ReadResult:
    change = current.load(work, base)
    chosen = current.select(work, change, names)
    seen, by_id = Seen(work, change), set(names)
    taken = [Taken(entry, d) for d in chosen if (entry := seen.step(d, by_id=d.id in by_id))]
    with freshness.writing(work) as journal:
        read = accept(work, journal, taken)
    progress = Progress(work.db)
    # A step that was shown leads nowhere if the one before it was undone since.
    done = [entry for entry, each in taken if each and progress.is_reviewed(each)]
    if unseen := [each for each in chosen if not progress.is_reviewed(each)]:
        more = f" and {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        work.warn(
            f"{unseen[0].path}{more} changed after you were shown the change, and stays "
            f"unreviewed; `auwai changes --base {base} --unreviewed --patch`, then mark it again"
        )
    tokens = sum(entry.tokens for entry in done)
    return ReadResult(read, tokens, changed=len(unseen), units=len(done))


def review_layout(work: Workspace, base: str, names: Sequence[str]) -> ReadResult:
    chosen = current.select(work, current.load(work, base), names)
    own = Progress(work.db, work.as_reader(ANYONE))
    return accept_layout(work, [d for d in chosen if d.kind == "layout" and not own.is_reviewed(d)])


def accept_layout(work: Workspace, chosen: Sequence[Difference]) -> ReadResult:
    steps = list(map(Step.whole, chosen))
    with freshness.writing(work) as journal:
        accept(work, journal, [Taken(step.entry(), step.difference) for step in steps], "layout")
    chunks = [row for each in chosen for row in each.new.chunks]
    return ReadResult(len(chunks), sum(row.tokens for row in chunks), units=len(chosen))


def accept(
    work: Workspace, journal: Journal, taken: Sequence[Taken], via: str | None = None
) -> int:
    """Log the reviews. Returns how many chunks that makes read."""
    db = work.db
    for entries in batches(each.entry for each in taken):
        journal.append(types.REVIEWED, Reviews(entries, via))
    earned: defaultdict[Actor | None, list[Evidence]] = defaultdict(list)
    for entry, difference in taken:
        if difference and difference.new.chunks:
            texts.keep_text(db, entry.new.hash, difference.new.text.joined())
            for actor, read in _reads(db, entry, difference):
                earned[actor].append(Evidence(read))
    for actor, evidence in earned.items():
        credit.credit(journal, evidence, by=actor)
    layouts = [each for _, each in taken if each and each.kind == "layout"]
    recording.revise_all(work, journal, _moves(db, layouts))
    return len({each.entry.at.id for evidence in earned.values() for each in evidence})


def _new_chunks(db: Database, difference: Difference) -> list[Chunk]:
    return queries.chunks_by_id(db, [row.id for row in difference.new.chunks])


def _reads(
    db: Database, entry: ReviewEntry, difference: Difference
) -> Iterator[tuple[Actor | None, ReadEntry]]:
    """The new text is read only if the old was, or there was none. Each read is the reviewer's,
    but new layout leaves the code with those who had read it."""
    old = difference.old
    if entry.old == old.version:
        starts = [(Version(row.path, row.symbol, row.hash or ""), row.id) for row in old.chunks]
    else:
        starts = [(entry.old, "")]
    readers = [_readers_of(db, *start) for start in starts]
    if not all(readers):
        return
    base = " ".join(version.hash for version, _ in starts) or None
    actors: list[Actor | None] = [None]
    if difference.kind == "layout":
        kept = set.intersection(*readers) - {None}
        actors = [Actor(r.session, None, r.agent, r.author or "") for r in kept if r]
        actors = sorted(actors, key=repr) or [Actor(agent=None, author="")]
    via = "layout" if difference.kind == "layout" else "review"
    for anchor in anchors.of_chunks(db, _new_chunks(db, difference)):
        yield from ((actor, ReadEntry(anchor, via=via, base=base)) for actor in actors)


def _readers_of(db: Database, version: Version, id: str) -> set[Reader | None]:
    """Who read all of this text in its place. None stands for all of them together."""
    reads = defaultdict(list)
    for author, session, agent, *columns in db.rows(
        f"""SELECT r.author, r.session, r.agent, {read_counts.COLUMNS}
            FROM anchors a INDEXED BY anchors_hash JOIN reads r ON r.anchor = a.key
            WHERE (a.path IN ({anchors.EARLIER_PATHS}) AND a.symbol = ?
                   OR a.is_unique AND NOT EXISTS
                       (SELECT 1 FROM chunks WHERE path = a.path AND symbol = a.symbol))
              AND a.hash = ? AND (a.twins <= 1 OR a.id = ?)""",
        *(among([version.path]), version.symbol, version.hash, id),
    ):
        for reader in (Reader(author, session, None if agent is None else bool(agent)), None):
            reads[reader].append(read_counts.Read._make(columns))
    return {reader for reader, own in reads.items() if read_counts.was_read_whole(own)}


def _moves(db: Database, layouts: Sequence[Difference]) -> dict[str, Line]:
    """The changes that bring along the findings which new layout left stale."""
    new: defaultdict[str, dict[int, Line]] = defaultdict(dict)
    for difference in layouts:
        chunks = _new_chunks(db, difference)
        for row in difference.old.chunks if chunks else ():
            for id, position, offset, length in _stale_on(db, row):
                line, end = (
                    difference.follow(row.start_line + n) for n in (offset, offset + (length or 0))
                )
                chunk = next((each for each in chunks if line <= each.end_line), chunks[-1])
                new[id][position] = placing.in_chunk(
                    db, chunk, line, None if length is None else end
                )
    return {id: placing.moved(recording.line_of(db, id), parts) for id, parts in new.items()}


def _stale_on(db: Database, row: Row) -> list[tuple[str, int, int, int | None]]:
    """Each finding's id; and the position, offset and length of its part on this old chunk."""
    return db.rows(
        f"""WITH old AS (SELECT key FROM anchors INDEXED BY anchors_hash
                         WHERE path IN ({anchors.EARLIER_PATHS}) AND hash = ? AND chunk IS NULL
                           AND (twins <= 1 OR id = ?))
            SELECT id, 0, coalesce(offset, 0), length FROM findings
            WHERE anchor IN old AND status = 'open' AND stale
            UNION ALL SELECT id, position, p.offset, p.length
            FROM finding_places p JOIN findings ON id = finding
            WHERE p.anchor IN old AND status = 'open' AND stale""",
        *(among([row.path]), row.hash, row.id),
    )


def undo(work: Workspace, base: str, names: Sequence[str], readers: Readers = ANYONE) -> ReadResult:
    """Cancel every review that leads to these units' new text, and the reads that they earned."""
    chosen = current.select(work, current.load(work, base), names)
    with freshness.writing(work) as journal:
        found = _cancel(journal, chosen, readers)
        _cancel(journal, found, readers)  # those from before a rebase, which count again now
        chunks = [chunk for each in found for chunk in _new_chunks(work.db, each)]
        unread = reading.cancel_reads(journal, chunks, readers, only_via=_VIAS)
    return ReadResult(len(unread), sum(Step.whole(each).tokens for each in found), units=len(found))


def _cancel(journal: Journal, chosen: Sequence[Difference], readers: Readers) -> list[Difference]:
    """Returns those that had any review to cancel."""
    progress = Progress(journal.db)
    found = {
        each: standing
        for each in chosen
        if (standing := [r for r in progress.vouching_for(each) if readers.allow(r.reader)])
    }
    entries = {
        ReviewUndo(reviews.step_id(review.entry), review.event)
        for standing in found.values()
        for review in standing
    }
    for batch in batches(sorted(entries)):
        journal.append(types.REVIEW_UNDONE, ReviewUndos(batch))
    return list(found)
