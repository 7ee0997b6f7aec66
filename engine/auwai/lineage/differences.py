"""Dividing a change into differences: what its units are, before any review is looked at."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import orjson

from auwai.formats import source
from auwai.indexer import layout
from auwai.ledger.db.cache import Cache
from auwai.ledger.judge.judge import Leaning
from auwai.ledger.log.event_types import ReviewEntry, Version
from auwai.lineage import diffs, landmarks, pairing
from auwai.lineage.diffs import Hunk, Text
from auwai.lineage.files import Pair
from auwai.lineage.passage import Passage

Kind = Literal["added", "modified", "removed", "moved", "layout", "file", "dropped"]
_PROSE = ("text", "section")
# In these a second definition of a name overrides the first, and is no overload or error.
_REDEFINING = ("python", "javascript", "typescript", "tsx", "ruby", "bash", "lua", "elixir")


@dataclass(eq=False)
class Difference:
    kind: Kind
    path: str  # the file's, as it is now; if it is deleted, as it was
    old: Passage
    new: Passage
    note: str = ""  # what its diff does not say
    twin: int = 0  # tells it from the same step among other company: see `in_order`
    needs_diff: bool = False  # a `file` that a line cannot stand for
    leaning: Leaning | None = None  # for a `dropped`

    @cached_property
    def id(self) -> str:
        ends = [*self.old.version, *self.new.version, self.twin]
        return "u" + source.digest(orjson.dumps(ends))[:15]

    @property
    def side(self) -> Passage:
        """The one to name it by."""
        return self.new if self.new.file else self.old

    @property
    def paths(self) -> list[str]:
        """Its file; and the one that it came from, if that is another."""
        return list(dict.fromkeys((self.path, self.old.version.path)))

    @property
    def symbol(self) -> str:
        return self.side.version.symbol

    @cached_property
    def diff(self) -> str:
        return diffs.unified(self.old.text, self.new.text, self.symbol)

    @property
    def ends(self) -> tuple[Version, Version]:
        return self.old.version, self.new.version

    def stands_as_in(self, reviewed: ReviewEntry) -> bool:
        return reviewed.twin == self.twin and landmarks.still_hold(reviewed, self.side)

    def hunks(self, start: Text | None = None) -> dict[str, Hunk]:
        """For an edit outside any definition, each hunk by its digest. None at all unless each
        could apply in only one place."""
        old, new = self.old, self.new
        if self.kind != "modified" or self.note or not old.file or not new.file:
            return {}
        if self.symbol and any(row.kind not in _PROSE for row in new.chunks):
            return {}
        found = diffs.hunks(old.text if start is None else start, new.text)
        for hunk in found:
            context = (line[1:].strip() for line in hunk.lines if line[:1] != b"+")
            if old.file.unique_lines.keys().isdisjoint(context):
                return {}
        path = new.file.path.encode()
        return {source.digest(b"\n".join([path, *hunk.lines])): hunk for hunk in found}

    def follow(self, line: int) -> int:
        """For a `layout`: where a line of the old file is in the new."""
        old, new = self.old, self.new
        if not (old.file and new.file and old.start_line and new.start_line):
            return line
        return old.file.layout.follow(line, old.start_line, new.file.layout, new.start_line)

    def count_lines(self) -> int:
        """Those that are added or removed, of the lines that a reviewer is handed."""
        if self.kind in ("added", "removed"):
            return len(self.side.text.lines)
        is_shown = self.kind == "modified" or self.needs_diff
        return self.diff.count("\n+") + self.diff.count("\n-") if is_shown else 0


def of_chunks(pairs: Sequence[Pair], cache: Cache) -> Iterator[Difference]:
    later = {old.path: new.path for old, new in pairs if old and new}
    earlier = {new: old for old, new in later.items()}
    for match in pairing.matches(pairs):
        old, new = map(_joined, (match.old, match.new))
        if old and new:
            is_home = later.get(old.version.path) == new.version.path
            if found := _between(old, new, cache, moved=match.moved, is_home=is_home):
                yield found
        elif new:
            # Its way starts at the file's old name, so that a rename costs it one line more.
            path = new.version.path
            yield Difference("added", path, Passage(Version(earlier.get(path, path))), new)
        elif old:
            path, nothing = old.version.path, Passage(old.version._replace(hash=""))
            yield Difference("removed", later.get(path, path), old, nothing)


def _joined(passages: Sequence[Passage]) -> Passage | None:
    if len(passages) > 1 and (file := passages[0].file):
        return Passage.in_file(file, [each.chunks[0] for each in passages])
    return passages[0] if passages else None


def _between(
    old: Passage, new: Passage, cache: Cache, *, moved: bool, is_home: bool
) -> Difference | None:
    notes = []
    if moved:
        place = "line " if is_home else f"{old.version.path}:"
        notes.append(f"moved from {place}{old.start_line}")
    if old.version.symbol != new.version.symbol:
        notes.append(f"was {old.version.symbol or 'outside any definition'}")
    kind: Kind = "modified"
    if not notes and _is_only_parted(old.text, new.text):
        return None
    if old.version.hash == new.version.hash:
        kind = "moved"
    elif not notes and is_layout(old, new, cache):
        kind, notes = "layout", ["only the layout changed"]
    return Difference(kind, new.version.path, old, new, ", ".join(notes))


def is_layout(old: Passage, new: Passage, cache: Cache) -> bool:
    if layout.words(old.text.lines) != layout.words(new.text.lines):
        return False
    sides = [
        (p.version.path, p.file and p.file.entry.id, p.start_line, p.end_line) for p in (old, new)
    ]
    key = f"layout {layout.VERSION} {sides}"
    return bool(cache.get(key, lambda: (shape := old.shape()) is not None and shape == new.shape()))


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
    found = sorted(found, key=lambda d: (d.path, d.side.start_line, d.kind != "removed"))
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
