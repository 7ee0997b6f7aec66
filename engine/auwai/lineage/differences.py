"""Dividing a change into differences: what its units are, before any review is looked at."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import orjson

from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.indexer import layout
from auwai.ledger.log.event_types import Version
from auwai.lineage import diffs, pairing
from auwai.lineage.diffs import Text
from auwai.lineage.files import File, Pair

Kind = Literal["added", "modified", "removed", "moved", "layout", "file"]
# In these a second definition of a name overrides the first, and is no overload or error.
_REDEFINING = ("python", "javascript", "typescript", "tsx", "ruby", "bash", "lua", "elixir")


@dataclass(frozen=True)
class Side:
    """A text before the change, or after it."""

    version: Version
    file: File | None = None
    chunks: Sequence[Row] = ()  # none where there is no text, or it is a whole file's
    text: Text = field(default_factory=Text)

    @classmethod
    def of(cls, file: File, chunks: Sequence[Row]) -> "Side":
        numbers = [n for row in chunks for n in range(row.start_line, row.end_line + 1)]
        between = set(range(numbers[0], numbers[-1])).difference(numbers)
        if not any(file.lines[number - 1].strip() for number in between):
            numbers = list(range(numbers[0], numbers[-1] + 1))
        text = Text([file.lines[number - 1] for number in numbers], numbers)
        version = Version(file.path, chunks[0].symbol, source.digest(text.joined()))
        return cls(version, file, chunks, text)

    @property
    def first_line(self) -> int | None:
        return self.chunks[0].start_line if self.chunks else None

    @property
    def last_line(self) -> int | None:
        return self.chunks[-1].end_line if self.chunks else None

    def shape(self) -> object:
        if not self.file or not self.chunks:
            return None
        return self.file.layout.shape(self.chunks[0].start_line, self.chunks[-1].end_line)


@dataclass(eq=False)
class Difference:
    kind: Kind
    path: str  # the file's, as it is now; if it is deleted, as it was
    old: Side
    new: Side
    note: str = ""  # what its diff does not say
    twin: int = 0  # tells it from the same step among other company: see `in_order`
    needs_diff: bool = False  # a `file` that a line cannot stand for

    @cached_property
    def id(self) -> str:
        ends = [*self.old.version, *self.new.version, self.twin]
        return "u" + source.digest(orjson.dumps(ends))[:15]

    @property
    def side(self) -> Side:
        """The one to name it by."""
        return self.new if self.new.file else self.old

    @property
    def symbol(self) -> str:
        return self.side.version.symbol

    @cached_property
    def diff(self) -> str:
        return diffs.unified(self.old.text, self.new.text, self.symbol)

    def follow(self, line: int) -> int:
        """For a `layout`: where a line of the old file is in the new."""
        old, new = self.old, self.new
        if not (old.file and new.file and old.first_line and new.first_line):
            return line
        return old.file.layout.follow(line, old.first_line, new.file.layout, new.first_line)

    def count_lines(self) -> int:
        """Those that are added or removed, of the lines that a reviewer is handed."""
        if self.kind in ("added", "removed"):
            return len(self.side.text.lines)
        is_shown = self.kind == "modified" or self.needs_diff
        return self.diff.count("\n+") + self.diff.count("\n-") if is_shown else 0


def of_chunks(pairs: Sequence[Pair]) -> Iterator[Difference]:
    later = {old: new for old, new in pairs if old and new}
    earlier = {new: old for old, new in later.items()}
    for match in pairing.matches(pairs):
        old, new = (
            Side.of(pieces[0].file, [piece.row for piece in pieces]) if pieces else None
            for pieces in (match.old, match.new)
        )
        if old and new:
            is_home = later.get(match.old[0].file) is new.file
            if found := _between(old, new, moved=match.moved, is_home=is_home):
                yield found
        elif new:
            # Its way starts at the file's old name, so that a rename costs it one line more.
            home = earlier.get(match.new[0].file, match.new[0].file)
            yield Difference("added", new.version.path, Side(Version(home.path)), new)
        elif old:
            home = later.get(match.old[0].file, match.old[0].file)
            yield Difference("removed", home.path, old, Side(old.version._replace(hash="")))


def _between(old: Side, new: Side, *, moved: bool, is_home: bool) -> Difference | None:
    notes = []
    if moved:
        place = "line " if is_home else f"{old.version.path}:"
        notes.append(f"moved from {place}{old.first_line}")
    if old.version.symbol != new.version.symbol:
        notes.append(f"was {old.version.symbol or 'outside any definition'}")
    kind: Kind = "modified"
    if not notes and _is_only_parted(old.text, new.text):
        return None
    if old.version.hash == new.version.hash:
        kind = "moved"
    elif not notes and is_layout(old, new):
        kind, notes = "layout", ["only the layout changed"]
    return Difference(kind, new.version.path, old, new, ", ".join(notes))


def is_layout(old: Side, new: Side) -> bool:
    if layout.words(old.text.lines) != layout.words(new.text.lines):
        return False
    return (shape := old.shape()) is not None and shape == new.shape()


def _is_only_parted(old: Text, new: Text) -> bool:
    """Whether all that happened is that a definition came between its lines, or went."""

    def is_blank_at_seam(text: Text, run: range, other: Text, at: int) -> bool:
        seam = 0 < at < len(other.numbers) and other.numbers[at] > other.numbers[at - 1] + 1
        return seam and not any(text.lines[n].strip() for n in run)

    if list(filter(bytes.strip, old.lines)) != list(filter(bytes.strip, new.lines)):
        return False
    return all(
        (not theirs and is_blank_at_seam(old, ours, new, theirs.start))
        or (not ours and is_blank_at_seam(new, theirs, old, ours.start))
        for ours, theirs in diffs.Comparison(old.lines, new.lines).changes()
    )


def in_order(found: list[Difference]) -> list[Difference]:
    """By file and line. `twin` counts the identical ones before each, and what stands beside it:
    or the review that brought a text in would vouch for a copy of it, or for its return below its
    own fix."""
    found = sorted(found, key=lambda d: (d.path, d.side.first_line or 0, d.kind != "removed"))
    seen: Counter[tuple[Version, Version]] = Counter()
    changed = Counter((each.side.file, each.side.version) for each in found)
    for each in found:
        beside = _count_beside(each, changed[each.side.file, each.side.version])
        each.twin = seen[each.old.version, each.new.version] + max(beside, 0)
        seen[each.old.version, each.new.version] += 1
    return found


def _count_beside(difference: Difference, changed_copies: int) -> int:
    side = difference.side
    if not side.file or not side.chunks:
        return 0
    copies = side.file.copies[side.version[1:]] - changed_copies
    if difference.kind == "added" and side.chunks[0].language in _REDEFINING:
        return max(copies, side.file.definitions[difference.symbol] - 1)
    return copies
