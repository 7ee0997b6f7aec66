"""A few numbers that tell whether some code is like a text that this clone never had."""

from heapq import nsmallest

from xxhash import xxh32_intdigest

from auwai.lineage.passage import token_pairs

_SIZE = 32
_DIGITS = 4  # too few to learn a token from


def of(text: bytes) -> str:
    """The smallest hashes of its features: two texts share as many of these as of all."""
    hashes = {xxh32_intdigest(b" ".join(pair)) % 16**_DIGITS for pair in token_pairs(text)}
    return "".join(f"{each:0{_DIGITS}x}" for each in nsmallest(_SIZE, hashes))


def features(sketch: str) -> set[str]:
    return {sketch[at : at + _DIGITS] for at in range(0, _SIZE * _DIGITS, _DIGITS)} - {""}
