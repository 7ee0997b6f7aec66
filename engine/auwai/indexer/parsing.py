"""Running tree-sitter with a limit: on some inputs its cost grows with the square of the size."""

import time
import warnings
from functools import cache
from importlib import import_module

from tree_sitter import Language, Parser, Point, Tree

_BLOCK = 4096
# A parse starts with a second of processor time, and earns it back as it advances, at about thirty
# times the usual cost of a byte. So only a parse that has all but stopped runs out.
_CREDIT_SECONDS = 1.0
_SECONDS_PER_BYTE = 4e-6

_OPERATORS = b"<>*&=|?:@/\\-+.!~^%$#;"
_TO_SHAPE = bytes(ord(".") if byte in _OPERATORS else ord("a") for byte in range(256))
_SHAPELESS = b" \t\r\n,()[]{}'\"`"


@cache
def grammar_of(grammar: str) -> Language:
    module, _, function = grammar.partition(":")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # Solidity's grammar comes as an address, where the others come in a capsule.
        return Language(getattr(import_module(module), function or "language")())


def parse(grammar: str, source: bytes) -> Tree | None:
    """The syntax tree, or None if it costs too much. It holds the GIL throughout."""
    if _is_operator_soup(source):
        return None
    parser = Parser(grammar_of(grammar))
    source += b"\n"  # some scanners look for white space without checking for the end
    watch = _Watch(source)
    try:
        tree = parser.parse(watch.read, progress_callback=watch.is_spent)
    except ValueError:
        if watch.credit < 0:
            return None
        raise
    watch.parsing = False
    return tree if watch.credit >= 0 else None


def _is_operator_soup(source: bytes) -> bool:
    """A thousand operators with no word of two letters among them, as in `a<a<a<`.

    Recovering from that can take gigabytes in one step, which no callback can interrupt.
    """
    return b"." * 1000 in source.translate(_TO_SHAPE, _SHAPELESS).replace(b"a.", b".")


class _Watch:
    """The two callbacks of one parse."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.credit = _CREDIT_SECONDS
        self.parsing = True
        self._clock = time.thread_time()
        self._next_check = 0.0
        self._position = self._reached = 0
        self._resume = 0

    def read(self, offset: int, _point: Point) -> bytes:
        size = _BLOCK
        if not self.parsing:
            # The tree calls this for a node's text, which is nearly always a short name.
            size = 64 * _BLOCK if offset == self._resume else 128
            self._resume = offset + size
        elif self.is_spent(self._position, False):
            return b""  # a scanner can read for long without reporting progress
        return self.source[offset : offset + size]

    def is_spent(self, offset: int, _has_error: bool) -> bool:
        self._position = offset
        now = time.monotonic()  # much cheaper to ask than processor time
        if now < self._next_check:
            return False
        if self.credit >= 0:
            clock = time.thread_time()
            earned = max(0, offset - self._reached) * _SECONDS_PER_BYTE
            self.credit = min(_CREDIT_SECONDS, self.credit + earned - (clock - self._clock))
            self._clock, self._reached = clock, max(offset, self._reached)
            self._next_check = now + 0.005 if self.credit >= 0 else 0.0
        return self.credit < 0
