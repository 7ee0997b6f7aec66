"""Comparing two texts line by line."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import Match, SequenceMatcher
from typing import NamedTuple

from auwai.formats.source import as_text

_CONTEXT = 3
# difflib's time grows with the product of the lengths, so longer texts are divided first.
_MOST_PAIRS = 250_000


class Text(NamedTuple):
    """Lines, each with its number in a file. The numbers may jump."""

    lines: Sequence[bytes] = ()
    numbers: Sequence[int] = ()

    @classmethod
    def of(cls, lines: Sequence[bytes], first_line: int = 1) -> "Text":
        return cls(lines, range(first_line, first_line + len(lines)))

    @classmethod
    def at(cls, first_line: int, text: bytes) -> "Text":
        return cls.of(text.split(b"\n"), first_line)

    def joined(self) -> bytes:
        return b"\n".join(self.lines)

    def number_near(self, index: int) -> int:
        return self.numbers[min(index, len(self.numbers) - 1)] if self.numbers else 0


@dataclass
class Hunk:
    old_start: int
    new_start: int
    old_count: int = 0
    new_count: int = 0
    lines: list[bytes] = field(default_factory=list)  # each after its " ", "-" or "+"


def longest_rising(values: Sequence[int]) -> list[int]:
    """The positions of a longest rising subsequence."""
    tails: list[int] = []
    ends: list[int] = []
    before = []
    for position, value in enumerate(values):
        length = bisect_left(tails, value)
        before.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [value], [position]
    found = ends[-1:]
    while found and before[found[-1]] >= 0:
        found.append(before[found[-1]])
    return found[::-1]


def equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions that a diff leaves alone, in order."""
    pairs: list[tuple[int, int]] = []
    pending = [(range(len(old)), range(len(new)))]
    while pending:
        ours, theirs = pending.pop()
        one, other = old[ours.start : ours.stop], new[theirs.start : theirs.stop]
        if len(one) * len(other) <= _MOST_PAIRS:
            for a, b, size in SequenceMatcher(None, one, other, False).get_matching_blocks():
                pairs += zip(ours[a : a + size], theirs[b : b + size], strict=True)
            continue
        a, b = ours.start, theirs.start
        certain = [(ours[i], theirs[j]) for i, j in _certain_pairs(one, other)]
        for i, j in [*certain, (ours.stop, theirs.stop)] if certain else ():
            if i > a and j > b:
                pending.append((range(a, i), range(b, j)))
            a, b = i + 1, j + 1
        pairs += certain
    return sorted(pairs)


def _certain_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Lines that each side has once, in order; failing those, the common start and end."""
    counts = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if counts[0][line] == counts[1][line] == 1}
    if once := [(i, places[line]) for i, line in enumerate(old) if line in places]:
        return [once[position] for position in longest_rising([j for _, j in once])]
    most = min(len(old), len(new))
    start = next((n for n in range(most) if old[n] != new[n]), most)
    end = next((n for n in range(most - start) if old[-1 - n] != new[-1 - n]), most - start)
    return [(n, n) for n in range(start)] + [
        (len(old) - n, len(new) - n) for n in range(end, 0, -1)
    ]


class Comparison(SequenceMatcher[bytes]):
    """difflib's opcodes, from `equal_pairs`."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, (), ())
        self._blocks: list[Match] = []
        for i, j in equal_pairs(old, new):
            a, b, size = self._blocks[-1] if self._blocks else (-1, -1, 0)
            if (a + size, b + size) == (i, j):
                self._blocks[-1] = Match(a, b, size + 1)
            else:
                self._blocks.append(Match(i, j, 1))
        self._blocks.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks

    def changes(self) -> list[tuple[range, range]]:
        """The runs of old lines and of new lines that take each other's place."""
        codes = self.get_opcodes()
        return [(range(a, i), range(b, j)) for tag, a, i, b, j in codes if tag != "equal"]

    def distance(self) -> int:
        return sum(max(len(old), len(new)) for old, new in self.changes())

    def follow(self, index: int) -> int:
        """Where a line of the old text is in the new."""
        for _, a, a_end, b, b_end in self.get_opcodes():
            if a <= index < a_end:
                return max(b, min(b + index - a, b_end - 1))
        return index


def hunks(old: Text, new: Text, context: int = _CONTEXT) -> list[Hunk]:
    found: list[Hunk] = []
    for group in Comparison(old.lines, new.lines).get_grouped_opcodes(context):
        hunk = None
        for sign, i, j in _rows(group):
            at_old, at_new = old.number_near(i), new.number_near(j)
            if (
                hunk is None
                or (sign != b"+" and at_old != hunk.old_start + hunk.old_count)
                or (sign != b"-" and at_new != hunk.new_start + hunk.new_count)
            ):
                found.append(hunk := Hunk(at_old, at_new))
            hunk.old_count += sign != b"+"
            hunk.new_count += sign != b"-"
            hunk.lines.append(sign + (new.lines[j] if sign == b"+" else old.lines[i]))
    return [hunk for hunk in found if any(line[:1] != b" " for line in hunk.lines)]


def _rows(group: Sequence[tuple[str, int, int, int, int]]) -> Iterator[tuple[bytes, int, int]]:
    for tag, a, a_end, b, b_end in group:
        if tag == "equal":
            yield from ((b" ", a + n, b + n) for n in range(a_end - a))
        else:
            yield from ((b"-", i, b) for i in range(a, a_end))
            yield from ((b"+", a_end, j) for j in range(b, b_end))


def unified(old: Text, new: Text, symbol: str = "", context: int = _CONTEXT) -> str:
    """The body of a unified diff, numbered as in the files."""
    return written(hunks(old, new, context), symbol)


def written(found: Iterable[Hunk], symbol: str) -> str:
    name = " ".join(["", *symbol.split()])
    return "".join(
        f"@@ -{hunk.old_start},{hunk.old_count} +{hunk.new_start},{hunk.new_count} @@{name}\n"
        + as_text(b"\n".join(hunk.lines))
        + "\n"
        for hunk in found
    )
