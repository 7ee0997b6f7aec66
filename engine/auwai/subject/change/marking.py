"""Marking steps as reviewed, with the reads and findings that follow from it; taking that back."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from auwai import freshness
from auwai.findings import placing, recording
from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.formats.finding_lines import Line
from auwai.git import history
from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.db.database import Database, among
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.journal import Journal, batches
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import Reader, Readers
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import (
    Occasion,
    ReviewEntry,
    Reviews,
    ReviewUndo,
    ReviewUndos,
    Start,
)
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import texts
from auwai.ledger.marks.finding_places import Site
from auwai.lineage.differences import Difference
from auwai.subject.base import ReadResult
from auwai.subject.change import seen
from auwai.subject.change.division import Division
from auwai.subject.change.steps import Step
from auwai.workspace import Workspace

_VIAS = ("review", "layout")  # of the reads that a review earns


class Taken(NamedTuple):
    """A step that someone took."""

    entry: ReviewEntry
    difference: Difference | None  # None if the code has moved on since


def review(
    work: Workspace, change: Division, chosen: Sequence[Difference], by_id: Collection[str]
) -> ReadResult:
    taken = [Taken(*each) for each in seen.markable(work, change, chosen, by_id)]
    with freshness.writing(work) as journal:
        read = accept(work, journal, taken, change)
    anyone, own = change.judge(work.db), change.judge(work.db, work.own_marks())
    # A step that was shown leads nowhere if the one before it was undone since.
    done = {each: entry for entry, each in taken if each and anyone.is_reviewed(each)}
    if unseen := [each for each in chosen if each not in done and not own.is_reviewed(each)]:
        more = f" and {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        work.warn(
            f"{unseen[0].path}{more} changed after you were shown the change, and stays "
            f"unreviewed; `auwai changes --base {change.base} --unreviewed --patch`, then mark it "
            "again"
        )
    tokens = sum(entry.tokens for entry in done.values())
    return ReadResult(read, tokens, changed=len(unseen), units=len(done))


def accept_layout(
    work: Workspace, chosen: Sequence[Difference], change: Division | None = None
) -> ReadResult:
    taken = [Taken(Step.whole(each).entry(), each) for each in chosen]
    with freshness.writing(work) as journal:
        accept(work, journal, taken, change, "layout")
    chunks = [row for each in chosen for row in each.new.chunks]
    return ReadResult(len(chunks), sum(row.tokens for row in chunks), units=len(chosen))


def accept(
    work: Workspace,
    journal: Journal,
    taken: Sequence[Taken],
    change: Division | None,
    via: str | None = None,
) -> int:
    """Log the reviews, each with a read of its new text that is built on its old one. Returns how
    many chunks that makes read."""
    db, judge = work.db, Judge(work.db)
    occasion = _occasion(work, change) if change and taken else Occasion()
    current = [each for _, each in taken if each]
    whole = {c.id: e for c, e in credit.whole_reads(db, _new_chunks(db, current)).items()}
    carried: defaultdict[Reader, list[Evidence]] = defaultdict(list)
    for batch in batches(taken):
        earned = []
        for entry, unit in ((entry, unit) for entry, unit in batch if unit and unit.new.chunks):
            texts.keep_text(db, entry.new.hash, unit.new.text.joined())
            is_whole, is_layout = entry.old == unit.old.version, unit.kind == "layout"
            starts = unit.old.as_starts() if is_whole else [Start(entry.old.hash, *entry.old[:2])]
            reads = [
                whole[row.id].built_on(starts, "layout" if is_layout else "review")
                for row in unit.new.chunks
                if row.id in whole
            ]
            # New layout leaves the code with those who had read it, if any have.
            keepers = set.intersection(*map(judge.readers_of, starts)) if is_layout else set()
            for reader in keepers:
                carried[reader] += map(Evidence, reads)
            earned += [] if keepers else reads
        journal.append(types.REVIEWED, Reviews([t.entry for t in batch], via, earned, occasion))
    for reader in sorted(carried, key=repr):
        by = Actor(reader.session, None, reader.agent, reader.author or "")
        credit.credit(journal, carried[reader], by=by)
    recording.revise_all(work, journal, _moves(db, [d for d in current if d.kind == "layout"]))
    journal.settle()
    return sum(chunk.read for chunk in _new_chunks(db, current))


def _occasion(work: Workspace, change: Division) -> Occasion:
    judge, units = change.judge(work.db), change.differences
    name = source.digest(among(each.id for each in units if not each.leaning).encode())[:16]
    beside = {review.change for each in units for review in judge.chain(each)} - {name}
    return Occasion(name, sorted(beside), history.ancestors(work.repo.root, change.commit))


def _new_chunks(db: Database, units: Sequence[Difference]) -> list[Chunk]:
    return queries.chunks_by_id(db, [row.id for each in units for row in each.new.chunks])


def _moves(db: Database, layouts: Sequence[Difference]) -> dict[str, Line]:
    """The changes that bring along the findings which new layout left stale."""
    new: defaultdict[str, dict[int, Site]] = defaultdict(dict)
    for difference in layouts:
        chunks = _new_chunks(db, [difference])
        for row in difference.old.chunks if chunks else ():
            for id, position, offset, length in _stale_on(db, row):
                line, end = (
                    difference.follow(row.start_line + n) for n in (offset, offset + (length or 0))
                )
                new[id][position] = placing.in_chunks(
                    db, chunks, line, None if length is None else end
                )
    return {id: placing.moved(recording.line_of(db, id), parts) for id, parts in new.items()}


def _stale_on(db: Database, row: Row | Chunk) -> list[tuple[str, int, int, int | None]]:
    """Each finding's id; and the position, offset and length of its part on this old chunk."""
    return db.rows(
        f"""WITH old AS (SELECT key FROM anchors INDEXED BY anchors_hash
                         WHERE path IN ({queries.EARLIER_PATHS}) AND hash = ? AND chunk IS NULL
                           AND (twins <= 1 OR id = ?))
            SELECT id, 0, coalesce(offset, 0), length FROM findings
            WHERE anchor IN old AND status = 'open' AND stale
            UNION ALL SELECT id, position, p.offset, p.length
            FROM finding_places p JOIN findings ON id = finding
            WHERE p.anchor IN old AND status = 'open' AND stale""",
        *(among([row.path]), row.hash, row.id),
    )


def undo(
    work: Workspace, change: Division, chosen: Sequence[Difference], readers: Readers
) -> ReadResult:
    """Cancel every review that leads to these units' new text, and the reads that they earned."""
    with freshness.writing(work) as journal:
        found = _cancel(journal, change, chosen, readers)
        # Those from before a rebase count again now.
        _cancel(journal, change, found, readers)
        unread = credit.cancel(journal, _new_chunks(work.db, found), readers, only_via=_VIAS)
    tokens = sum(Step.whole(each).tokens for each in found)
    return ReadResult(sum(chunk.read for chunk in unread), tokens, units=len(found))


def _cancel(
    journal: Journal, change: Division, chosen: Sequence[Difference], readers: Readers
) -> list[Difference]:
    """Returns those that had any review to cancel."""
    judge = change.judge(journal.db)
    found = {d: [r for r in judge.vouching_for(d) if readers.allow(r.reader)] for d in chosen}
    entries = {ReviewUndo(r.step, r.event) for reviews in found.values() for r in reviews}
    for batch in batches(sorted(entries)):
        journal.append(types.REVIEW_UNDONE, ReviewUndos(batch))
    return [each for each in chosen if found[each]]
