"""What a line of `findings.jsonl` keeps of the functions that its code calls."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from auwai.formats.fields import Fields

CALLED = "callees"  # as they were when the finding was recorded, or confirmed
FIXED_IN = "fixed_in"  # those of them that had changed when it was closed as fixed
MOST = 200


class Callee(NamedTuple):
    path: str
    symbol: str
    hashes: tuple[str, ...]  # of its chunks, in order
    became: tuple[str, ...] = ()  # by the fix


def read(line: Fields, key: str) -> Iterator[Callee]:
    """Those that have our shape: the key may be another program's."""
    for each in line[key][:MOST] if isinstance(line.get(key), list) else ():
        match each:
            case {"path": str(path), "symbol": str(symbol), "hashes": str(hashes)} if (
                hashes.split()
            ):
                became = str(each.get("became", "")).split()
                yield Callee(path, symbol, tuple(hashes.split()), tuple(became))


def written(callees: Iterable[Callee]) -> list[Fields] | None:
    return [
        {"path": each.path, "symbol": each.symbol, "hashes": " ".join(each.hashes)}
        | ({"became": " ".join(each.became)} if each.became else {})
        for each in callees
    ][:MOST] or None
