"""A unit as callers see it, and its text in full."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from auwai.formats.phrases import counted_callers, place
from auwai.formats.source import digest
from auwai.indexer.settings import CHUNKER_VERSION
from auwai.ledger.db.cache import Cache
from auwai.ledger.db.database import among
from auwai.lineage import diffs
from auwai.lineage.differences import Difference
from auwai.lineage.diffs import Text
from auwai.lineage.passage import Passage
from auwai.subject.change.steps import Step
from auwai.viewing.handed import Handed

_MOST_IN_A_NOTE = 5


@dataclass(frozen=True)
class Caller:
    path: str
    symbol: str
    line: int  # of its first call
    certain: bool


class Callers(NamedTuple):
    """The definitions outside a change that call one of its units."""

    certain: int
    possible: int
    listed: list[Caller] | None  # for a removal or a new signature

    def note(self) -> str | None:
        if not self.listed:
            return counted_callers(self.certain, self.possible) or None
        names = [
            " ".join(filter(None, ["possibly" * (not c.certain), place(c.path, c.line), c.symbol]))
            for c in self.listed[:_MOST_IN_A_NOTE]
        ]
        more = len(self.listed) - len(names)
        return f"called outside the change by {', '.join(names)}" + f" and {more:,} more" * bool(
            more
        )


@dataclass(frozen=True)
class Unit:
    id: str
    kind: str  # added, modified, removed, moved, layout, file or dropped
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
    callers: int | None = None  # the definitions outside the change that call it; None: not known
    possible_callers: int | None = None
    # Of both kinds, for a removal or a new signature:
    outside_callers: list[Caller] | None = field(default=None, hash=False)


def sizes(cache: Cache, chosen: Sequence[Difference]) -> dict[Difference, int]:
    """In tokens. Each takes a diff, which is most of the time of a listing."""
    named = among((each.id, each.note, each.old.start_line, each.new.start_line) for each in chosen)
    key = f"sizes {CHUNKER_VERSION} {digest(named.encode())}"
    found = cache.get(key, lambda: [Step.whole(each).tokens for each in chosen])
    return dict(zip(chosen, found, strict=True))


def describe(
    difference: Difference,
    tokens: int,
    reviewed: bool,
    text: str | None = None,
    callers: Callers | None = None,
) -> Unit:
    old, new = difference.old, difference.new
    return Unit(
        id=difference.id,
        kind=difference.kind,
        path=difference.path,
        old_path=old.version.path if old.file else None,
        symbol=difference.symbol,
        old_symbol=old.version.symbol if old.file else None,
        start_line=new.start_line or None,
        end_line=new.end_line or None,
        old_start_line=old.start_line or None,
        old_end_line=old.end_line or None,
        tokens=tokens,
        reviewed=reviewed,
        note=difference.note or None,
        text=text,
        callers=callers.certain if callers else None,
        possible_callers=callers.possible if callers else None,
        outside_callers=callers.listed if callers else None,
    )


def patch_of(step: Step) -> str:
    """A move shows as its text taken out, and put in."""
    moved = step.difference
    if moved.kind != "moved":
        return step.diff
    ends = (moved.old.text, Text()), (Text(), moved.new.text)
    return "".join(diffs.unified(*each, moved.symbol) for each in ends)


def in_full(short: Handed, difference: Difference) -> Handed:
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


def _definition(side: Passage) -> Text:
    if not side.file:
        return side.text
    rows = [
        row for row in side.file.chunks if row.symbol == side.version.symbol or row in side.chunks
    ]
    return Passage.in_file(side.file, rows).text
