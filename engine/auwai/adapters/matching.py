"""Which of the lines that a command should print are in the output that the agent got."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from auwai.adapters.shell import Block, Line
from auwai.ledger.credit import Sighting

# What agents put in the place of output that they cut out.
_CUT = re.compile(
    r"\d (tokens|chars|characters|lines|bytes) (truncated|omitted)|omitted \d+ of \d+ lines"
)
_NUMBER = re.compile(r"^ *\d+\t|^ +$")  # as `cat -n` and `nl` put before a line
_OPENING = 3  # so many lines tell where a block starts
_DIFFERENT = "\n"  # equals no line, so the chunk that holds it earns nothing


def sightings(blocks: list[Block], output: str, *, is_stripped: bool = False) -> list[Sighting]:
    blocks = [_trimmed(block) for block in blocks]
    shown = [line.removeprefix("\ufeff").rstrip() for line in output.split("\n")]
    if is_stripped and (first := next((each[0].printed.rstrip() for each in blocks if each), "")):
        shown[0] = first if shown[0] == first.lstrip() else shown[0]
    for block in blocks[:-1]:
        _part_joined_line(block, shown)
    own = {line.printed.rstrip() for block in blocks for line in block}
    cuts = [n for n, line in enumerate(shown) if line not in own and _CUT.search(line)]
    pairs = list(_align(blocks, shown[: cuts[0]] if cuts else shown))
    if cuts:
        # The end of the output belongs to the end of the command.
        backwards = [block[::-1] for block in reversed(blocks)]
        pairs += reversed(list(_align(backwards, shown[: cuts[-1] : -1])))
    found = []
    for _, group in groupby(enumerate(pairs), lambda p: (p[1][0].path, p[1][0].number - p[0])):
        run = [pair for _, pair in group]
        texts = [line.text if same else _DIFFERENT for line, same in run]
        found.append(Sighting(run[0][0].path, run[0][0].number, texts))
    return found


def uncut_pieces(blocks: list[Block], shown: Sequence[str]) -> Iterator[list[str]]:
    """The output between its cuts, less line numbers and the lines that a cut may go through."""
    if any(line.printed != line.text for block in blocks for line in block):
        shown = [_NUMBER.sub("", line) for line in shown]
    cuts = [n for n, line in enumerate(shown) if _CUT.search(line)]
    for before, after in pairwise([-1, *cuts, len(shown)]):
        filled = [n for n in range(before + 1, after) if shown[n].strip()]
        whole = filled[before >= 0 : len(filled) - (after < len(shown))]
        if whole:
            yield list(shown[whole[0] : whole[-1] + 1])


def _trimmed(block: Block) -> Block:
    """Agents strip the blank lines around an output."""
    filled = [n for n, line in enumerate(block) if line.printed.strip()]
    return block[filled[0] : filled[-1] + 1] if filled else []


def _part_joined_line(block: Block, shown: list[str]) -> None:
    if len(block) < 2 or not block[-1].unended:
        return
    before, last = block[-2].printed.rstrip(), block[-1].printed
    for n, (previous, line) in enumerate(pairwise(shown), 1):
        if previous == before and line.startswith(last) and line != last:
            shown[n : n + 1] = [last.rstrip(), line.removeprefix(last)]
            return


def _align(blocks: list[Block], shown: list[str]) -> Iterator[tuple[Line, bool]]:
    """Each expected line that has a place in `shown`, and whether that place holds it."""
    shown = list(shown)
    while shown and not shown[-1]:
        shown.pop()
    at, sure = 0, True  # sure: the next block must start here
    for block in blocks:
        wanted = [line.printed.rstrip() for line in block]
        while at < len(shown) and not shown[at]:
            at += 1
        start = _start(wanted, shown, at, sure) if block else None
        if start is None:
            sure = False
            continue
        got = shown[start : start + len(block)]
        at, sure = start + len(got), got == wanted
        if got and at == len(shown) and wanted[len(got) - 1].startswith(got[-1]):
            got = got if got[-1] == wanted[len(got) - 1] else got[:-1]  # it stops in mid-line
        yield from ((line, a == b) for line, a, b in zip(block, wanted, got, strict=False))


def _start(wanted: list[str], shown: list[str], at: int, sure: bool) -> int | None:
    opening = wanted[:_OPENING]
    for n in range(at, len(shown)):
        if shown[n] == opening[0] and shown[n : n + len(opening)] == opening:
            return n
        if sure and shown[at] == opening[0]:
            break
    return at if sure else None
