"""Listing the units of a change, and showing what is left of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auwai.ledger.judge.readers import Readers
from auwai.lineage import diffs
from auwai.lineage.differences import Difference, Side
from auwai.lineage.diffs import Text
from auwai.subject.change import current, found, steps
from auwai.subject.change.progress import Progress
from auwai.subject.change.seen import Seen
from auwai.subject.change.steps import Step
from auwai.viewing.handed import Handed
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Unit:
    id: str
    kind: str  # added, modified, removed, moved, layout or file
    path: str
    old_path: str | None  # None if it is new
    symbol: str
    old_symbol: str | None
    start_line: int | None  # None for a removal, and for a whole file
    end_line: int | None
    old_start_line: int | None
    old_end_line: int | None
    tokens: int  # of all of it, as it is handed out
    reviewed: bool
    note: str | None  # what its diff does not say
    text: str | None = None  # its diff, if that was asked for


def describe(difference: Difference, reviewed: bool, text: str | None = None) -> Unit:
    old, new = difference.old, difference.new
    return Unit(
        id=difference.id,
        kind=difference.kind,
        path=difference.path,
        old_path=old.version.path if old.file else None,
        symbol=difference.symbol,
        old_symbol=old.version.symbol if old.file else None,
        start_line=new.first_line,
        end_line=new.last_line,
        old_start_line=old.first_line,
        old_end_line=old.last_line,
        tokens=Step.whole(difference).tokens,
        reviewed=reviewed,
        note=difference.note or None,
        text=text,
    )


def patch_of(step: Step) -> str:
    """A move shows as its text taken out, and put in."""
    moved = step.difference
    if moved.kind != "moved":
        return step.diff
    ends = (moved.old.text, Text()), (Text(), moved.new.text)
    return "".join(diffs.unified(*each, moved.symbol) for each in ends)


def listed(
    work: Workspace, base: str, path: str | None, *, unreviewed: bool, patch: bool, readers: Readers
) -> list[Unit]:
    change = current.load(work, base)
    with work.db.snapshot():
        place, progress = current.place(work, change, path), Progress(work.db, readers)
        states = {each: progress.is_reviewed(each) for each in current.under(change, place)}
        chosen = [each for each, reviewed in states.items() if not (reviewed and unreviewed)]
        if not patch:
            Seen(work, change).remember()
            return [describe(each, states[each]) for each in chosen]
        shown = left_for_us(work, progress, chosen) if unreviewed else list(map(Step.whole, chosen))
    Seen(work, change).remember(shown, place)
    return [describe(step.difference, states[step.difference], patch_of(step)) for step in shown]


def left_for_us(work: Workspace, progress: Progress, chosen: Sequence[Difference]) -> list[Step]:
    """Where several readers are asked for, each goes on from their own last review."""
    author = (work.author() or "").casefold() if progress.readers.at_least > 1 else None
    return steps.remaining(work, progress, chosen, author)


def show(
    work: Workspace,
    base: str,
    names: Sequence[str],
    *,
    in_full: bool,
    remember: bool,
    readers: Readers,
) -> list[Handed]:
    """As `next` would hand them out; those that are reviewed, whole."""
    change = current.load(work, base)
    with work.db.snapshot():
        chosen, progress = current.select(work, change, names), Progress(work.db, readers)
        waiting = [] if in_full else [each for each in chosen if not progress.is_reviewed(each)]
        left = {step.difference: step for step in left_for_us(work, progress, waiting)}
        shown = [left.get(each) or Step.whole(each) for each in chosen]
        findings = found.by_difference(work.db, chosen)
    result = [step.handed(findings[step.difference]) for step in shown]
    if in_full:
        result = [_in_full(each, step.difference) for each, step in zip(result, shown, strict=True)]
    if remember:
        Seen(work, change).remember(shown)
    return result


def _in_full(short: Handed, difference: Difference) -> Handed:
    """With all the lines of its definition around the diff: a long one has several chunks."""
    sides = difference.old, difference.new
    is_named = all(side.version.symbol and side.chunks for side in sides)
    old, new = (_definition(side) if is_named else side.text for side in sides)
    if difference.kind == "file":
        text = difference.diff
    elif difference.kind == "moved":
        text = patch_of(Step.whole(difference))
    else:
        text = diffs.unified(old, new, difference.symbol, context=len(old.lines) + len(new.lines))
    return replace(short, text=text, is_diff=True, is_note=False) if text else short


def _definition(side: Side) -> Text:
    if not side.file:
        return side.text
    rows = [
        row for row in side.file.chunks if row.symbol == side.version.symbol or row in side.chunks
    ]
    return Side.of(side.file, rows).text
