"""Which old chunks became which new ones. Every chunk that is not as it was ends in one match."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import NamedTuple

from auwai.formats.chunks import Row
from auwai.git.change import changed_lines
from auwai.lineage import diffs, likeness
from auwai.lineage.file import File
from auwai.lineage.files import Pair
from auwai.lineage.passage import Passage

Link = tuple[int, int]  # the positions of an old chunk and a new one

_TRIVIAL_BYTES = 4  # a line such as `});` says nothing about where it came from


class Match(NamedTuple):
    """One side is empty for an addition or a removal. Several chunks on a side are text whose cuts
    shifted."""

    old: tuple[Passage, ...]
    new: tuple[Passage, ...]
    moved: bool = False  # to another file, or past other chunks


def matches(pairs: Sequence[Pair]) -> list[Match]:
    found: list[Match] = []
    # Those with no counterpart in their stretch: the run between two chunks that kept their order.
    gone: dict[Passage, Hashable] = {}
    come: dict[Passage, Hashable] = {}
    kept: dict[tuple[File | None, File | None], Iterator[Match]] = {}  # most, and seldom needed
    for pair in pairs:
        old, new = (file.chunks if file else [] for file in pair)
        certain = _certain(old, new)
        in_order = _in_order(certain, new)
        same = {(i, j) for i, j in in_order if old[i].hash == new[j].hash}
        kept[pair] = _matched(pair, same, in_order)
        found += _matched(pair, [each for each in certain.items() if each not in same], in_order)
        arrived = set(certain.values())
        for (a, b), (i, j) in pairwise([(-1, -1), *sorted(in_order), (len(old), len(new))]):
            if (a + 1, b + 1) == (i, j):
                continue
            ours = _passages(pair.old, (n for n in range(a + 1, i) if n not in certain))
            theirs = _passages(pair.new, (n for n in range(b + 1, j) if n not in arrived))
            for match in _in_stretch(ours, theirs) if ours or theirs else ():
                if match.old and match.new:
                    found.append(match)
                else:
                    gone |= dict.fromkeys(match.old, (pair, i))
                    come |= dict.fromkeys(match.new, (pair, i))
    found += _anywhere(gone, come)
    for files in dict.fromkeys((m.old[0].file, m.new[0].file) for m in found if m.moved):
        found += kept.get(files, ())
    passed = set(_moved_for_git(found))
    found = [match._replace(moved=True) if match in passed else match for match in found]
    return [match for match in found if not _is_unchanged(match)]


def _passages(file: File | None, positions: Iterable[int]) -> list[Passage]:
    return [Passage.in_file(file, [file.chunks[n]]) for n in positions] if file else []


def _matched(pair: Pair, links: Iterable[Link], in_order: set[Link]) -> Iterator[Match]:
    for i, j in sorted(links):
        old, new = _passages(pair.old, [i]), _passages(pair.new, [j])
        yield Match(tuple(old), tuple(new), (i, j) not in in_order)


def _moved_for_git(found: list[Match]) -> Iterator[Match]:
    """Unchanged chunks that others moved past, and that git shows as the ones that moved. Either
    view is right, and every line that git shows must be in a unit."""
    by_files = defaultdict(list)
    for match in found:
        if match.old and match.new:
            by_files[match.old[0].file, match.new[0].file].append(match)
    for (old, new), together in by_files.items():
        together.sort(key=lambda match: match.new[0].start_line)
        was = [match.old[0].start_line for match in together]
        highest, lowest = accumulate(was, max), list(accumulate(reversed(was), min))[::-1]
        passed = [
            match
            for match, high, low in zip(together, highest, lowest, strict=True)
            if high != low and _is_unchanged(match)
        ]
        if passed and old and new:
            removed, added = changed_lines(old.lines, new.lines)
            for match in passed:
                if _is_touched(match.old, removed) or _is_touched(match.new, added):
                    yield match


def _is_touched(passages: Sequence[Passage], numbers: set[int]) -> bool:
    return any(not numbers.isdisjoint(each.text.numbers) for each in passages)


def _is_unchanged(match: Match) -> bool:
    return not match.moved and list(map(_text_key, match.old)) == list(map(_text_key, match.new))


def _text_key(passage: Passage) -> Hashable:
    return passage.version[1:]


def _certain(old: list[Row], new: list[Row]) -> dict[int, int]:
    """Positions of the texts, and then the symbols, that each side has exactly once."""
    found: dict[int, int] = {}
    for key in (attrgetter("symbol", "hash"), attrgetter("symbol")):
        before, after = list(map(key, old)), list(map(key, new))
        ours, theirs = Counter(before), Counter(after)
        places = {name: j for j, name in enumerate(after)}
        for i, name in enumerate(before):
            if name and ours[name] == theirs[name] == 1:
                found[i] = places[name]
    return dict(sorted(found.items()))


def _in_order(certain: dict[int, int], new: list[Row]) -> set[Link]:
    """Those that stayed. As in a diff, it is the fewest lines that moved."""
    if all(one < other for one, other in pairwise(certain.values())):
        return set(certain.items())
    spans = [range(row.start_line, row.end_line + 1) for row in new]
    lines = [(number, i, j) for i, j in certain.items() for number in spans[j]]
    return {lines[n][1:] for n in diffs.longest_rising([number for number, _, _ in lines])}


def _in_stretch(old: list[Passage], new: list[Passage]) -> Iterator[Match]:
    """Chunks belong together where a diff of the stretch has them share lines."""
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
    yield Match(tuple(each for i, each in enumerate(old) if i not in linked_old), ())
    yield Match((), tuple(each for j, each in enumerate(new) if j not in linked_new))


def _links(old: list[Passage], new: list[Passage]) -> Iterator[Link]:
    sides = [
        [(line, n) for n, passage in enumerate(side) for line in _telling_lines(passage)]
        for side in (old, new)
    ]
    sizes: list[Counter[int]] = [Counter(), Counter()]
    for side, size in zip(sides, sizes, strict=True):
        for line, position in side:
            size[position] += len(line)
    shared: Counter[Link] = Counter()
    for a, b in diffs.equal_pairs(*([line for line, _ in side] for side in sides)):
        shared[sides[0][a][1], sides[1][b][1]] += len(sides[0][a][0])
    for (i, j), size_shared in shared.items():
        same_symbol = old[i].version.symbol == new[j].version.symbol
        if same_symbol or size_shared > max(sizes[0][i], sizes[1][j]) * likeness.ALIKE:
            yield i, j


def _telling_lines(passage: Passage) -> list[bytes]:
    """Without their indentation. The last always tells, since a closing brace may be a chunk."""
    *lines, last = map(bytes.strip, passage.text.lines)
    if not lines or passage.chunks[0].kind not in ("function", "method", "text"):
        return [*(line for line in lines if len(line) > _TRIVIAL_BYTES), last]
    return [line for line in (*lines, last) if len(line) > _TRIVIAL_BYTES]


def _anywhere(gone: dict[Passage, Hashable], come: dict[Passage, Hashable]) -> Iterator[Match]:
    """Pair what is left over, across files too: the same text first, then what is alike."""
    pairs, stretch = likeness.Pairs(gone, come), gone | come
    pairs.by_key(_text_key)
    pairs.by_key(lambda each: each.version.hash)
    pairs.by_key(lambda each: (stretch[each], each.version.symbol))
    pairs.by_likeness(lambda each: each.features, likeness.margin)
    for old, new in pairs.found.items():
        # The diff of the stretch would have kept the same text, had it stayed in its place.
        yield Match((old,), (new,), gone[old] != come[new] or _text_key(old) == _text_key(new))
    yield from (Match((each,), ()) for each in pairs.old)
    yield from (Match((), (each,)) for each in pairs.new)
