"""Which old chunks became which new ones. Every chunk that is not as it was ends in one match."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from auwai.formats.chunks import Row
from auwai.git.change import changed_lines
from auwai.lineage import diffs, likeness
from auwai.lineage.files import File, Pair

_ALIKE = 0.5
_ALIKE_BY_NAME = 0.25  # is enough where the name is the same
_TRIVIAL_BYTES = 4  # a line such as `});` says nothing about where it came from


class Piece(NamedTuple):
    file: File
    row: Row

    @property
    def lines(self) -> list[bytes]:
        return self.file.lines[self.row.start_line - 1 : self.row.end_line]


class Match(NamedTuple):
    """One side is empty for an addition or a removal. Several pieces on a side are text whose
    cuts shifted."""

    old: tuple[Piece, ...]
    new: tuple[Piece, ...]
    moved: bool = False  # to another file, or past other chunks


class _Loose(NamedTuple):
    """A piece with no counterpart in its stretch: the run between two chunks that kept their
    order."""

    piece: Piece
    stretch: Hashable


def matches(pairs: Sequence[Pair]) -> list[Match]:
    found: list[Match] = []
    gone: list[_Loose] = []
    come: list[_Loose] = []
    for pair in pairs:
        old, new = ([Piece(file, row) for row in file.chunks] if file else [] for file in pair)
        certain = _certain(old, new)
        in_order = _in_order(certain, old, new)
        found += (Match((old[i],), (new[j],), (i, j) not in in_order) for i, j in certain.items())
        arrived = set(certain.values())
        for (a, b), (i, j) in pairwise([(-1, -1), *sorted(in_order), (len(old), len(new))]):
            ours = [old[n] for n in range(a + 1, i) if n not in certain]
            theirs = [new[n] for n in range(b + 1, j) if n not in arrived]
            for match in _in_stretch(ours, theirs):
                if match.old and match.new:
                    found.append(match)
                else:
                    gone += (_Loose(piece, (pair, i)) for piece in match.old)
                    come += (_Loose(piece, (pair, i)) for piece in match.new)
    found += _anywhere(gone, come)
    passed = set(_moved_for_git(found))
    found = [match._replace(moved=True) if match in passed else match for match in found]
    return [match for match in found if not _is_unchanged(match)]


def _moved_for_git(found: list[Match]) -> Iterator[Match]:
    """Unchanged chunks that others moved past, and that git shows as the ones that moved. Either
    view is right, and every line that git shows must be in a unit."""
    by_files = defaultdict(list)
    for match in found:
        if match.old and match.new:
            by_files[match.old[0].file, match.new[0].file].append(match)
    for (old, new), together in by_files.items():
        together.sort(key=lambda match: match.new[0].row.start_line)
        was = [match.old[0].row.start_line for match in together]
        highest, lowest = accumulate(was, max), list(accumulate(reversed(was), min))[::-1]
        passed = [
            match
            for match, high, low in zip(together, highest, lowest, strict=True)
            if high != low and _is_unchanged(match)
        ]
        if passed:
            removed, added = changed_lines(old.lines, new.lines)
            for match in passed:
                if _is_touched(match.old, removed) or _is_touched(match.new, added):
                    yield match


def _is_touched(pieces: Sequence[Piece], numbers: set[int]) -> bool:
    rows = (piece.row for piece in pieces)
    return any(not numbers.isdisjoint(range(row.start_line, row.end_line + 1)) for row in rows)


def _is_unchanged(match: Match) -> bool:
    return not match.moved and list(map(_text_key, match.old)) == list(map(_text_key, match.new))


def _text_key(piece: Piece) -> Hashable:
    return piece.row.symbol, piece.row.hash


def _certain(old: list[Piece], new: list[Piece]) -> dict[int, int]:
    """Positions of the texts, and then the symbols, that each side has exactly once."""
    found: dict[int, int] = {}
    keys: list[Callable[[Piece], Hashable]] = [_text_key, lambda piece: piece.row.symbol]
    for key in keys:
        ours, theirs = Counter(map(key, old)), Counter(map(key, new))
        places = {key(piece): j for j, piece in enumerate(new)}
        for i, name in enumerate(map(key, old)):
            if name and ours[name] == theirs[name] == 1:
                found[i] = places[name]
    return dict(sorted(found.items()))


def _in_order(certain: dict[int, int], old: list[Piece], new: list[Piece]) -> set[tuple[int, int]]:
    """Those that stayed. As in a diff, it is the fewest lines that moved."""
    if all(one < other for one, other in pairwise(certain.values())):
        return set(certain.items())
    lines = [
        (number, i, j)
        for i, j in certain.items()
        for number in range(new[j].row.start_line, new[j].row.end_line + 1)
    ]
    return {lines[n][1:] for n in diffs.longest_rising([number for number, _, _ in lines])}


def _in_stretch(old: list[Piece], new: list[Piece]) -> Iterator[Match]:
    """Pieces belong together where a diff of the stretch has them share lines."""
    groups: list[tuple[list[int], list[int]]] = []
    for i, j in _links(old, new) if old and new else ():
        if not groups or (groups[-1][0][-1] != i and groups[-1][1][-1] != j):
            groups.append(([], []))
        for side, position in zip(groups[-1], (i, j), strict=True):
            if position not in side[-1:]:
                side.append(position)
    yield from (
        Match(tuple(old[i] for i in ours), tuple(new[j] for j in theirs)) for ours, theirs in groups
    )
    linked_old, linked_new = ({n for group in groups for n in group[side]} for side in (0, 1))
    yield Match(tuple(piece for i, piece in enumerate(old) if i not in linked_old), ())
    yield Match((), tuple(piece for j, piece in enumerate(new) if j not in linked_new))


def _links(old: list[Piece], new: list[Piece]) -> Iterator[tuple[int, int]]:
    sides = [
        [(line, n) for n, piece in enumerate(side) for line in _telling_lines(piece)]
        for side in (old, new)
    ]
    sizes: list[Counter[int]] = [Counter(), Counter()]
    for side, size in zip(sides, sizes, strict=True):
        for line, position in side:
            size[position] += len(line)
    shared: Counter[tuple[int, int]] = Counter()
    for a, b in diffs.equal_pairs(*([line for line, _ in side] for side in sides)):
        shared[sides[0][a][1], sides[1][b][1]] += len(sides[0][a][0])
    for (i, j), size_shared in shared.items():
        same_symbol = old[i].row.symbol == new[j].row.symbol
        if same_symbol or size_shared > max(sizes[0][i], sizes[1][j]) * _ALIKE:
            yield i, j


def _telling_lines(piece: Piece) -> list[bytes]:
    """Without their indentation. The last always tells, since a closing brace may be a piece."""
    *lines, last = map(bytes.strip, piece.lines)
    if not lines or piece.row.kind not in ("function", "method", "text"):
        return [*(line for line in lines if len(line) > _TRIVIAL_BYTES), last]
    return [line for line in (*lines, last) if len(line) > _TRIVIAL_BYTES]


def _anywhere(gone: list[_Loose], come: list[_Loose]) -> Iterator[Match]:
    """Pair what is left over, across files too: the same text first, then what is alike."""
    pairs: dict[int, int] = {}

    def pair_by(key: Callable[[_Loose], Hashable]) -> None:
        waiting, taken = defaultdict(list), set(pairs.values())
        for j in reversed(range(len(come))):
            if j not in taken:
                waiting[key(come[j])].append(j)
        for i, each in enumerate(gone):
            if i not in pairs and waiting[key(each)]:
                pairs[i] = waiting[key(each)].pop()

    def least(i: int, j: int) -> float:
        one, other = (each.piece.row.symbol.rpartition(".")[2] for each in (gone[i], come[j]))
        return _ALIKE_BY_NAME if one and one == other else _ALIKE

    pair_by(lambda each: _text_key(each.piece))
    pair_by(lambda each: each.piece.row.hash)
    pair_by(lambda each: (each.stretch, each.piece.row.symbol))
    taken = set(pairs.values())
    ours = [i for i in range(len(gone)) if i not in pairs]
    theirs = [j for j in range(len(come)) if j not in taken]
    if ours and theirs:
        old, new = (
            [likeness.of_code(b"\n".join(side[n].piece.lines)) for n in positions]
            for side, positions in ((gone, ours), (come, theirs))
        )
        found = likeness.best_pairs(old, new, lambda i, j: least(ours[i], theirs[j]))
        pairs.update((ours[i], theirs[j]) for i, j in found)
    for i, j in pairs.items():
        one, other = gone[i], come[j]
        # The diff of the stretch would have kept the same text, had it stayed in its place.
        moved = one.stretch != other.stretch or _text_key(one.piece) == _text_key(other.piece)
        yield Match((one.piece,), (other.piece,), moved)
    taken = set(pairs.values())
    yield from (Match((each.piece,), ()) for i, each in enumerate(gone) if i not in pairs)
    yield from (Match((), (each.piece,)) for j, each in enumerate(come) if j not in taken)
