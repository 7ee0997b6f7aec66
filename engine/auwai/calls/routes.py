"""A route: the steps from a name to a value, as `pool.acquire().send` has four.

A step is a name, or one of the signs below. Routes are alike in every language.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

Route = list[str]

# These start a route.
UNKNOWN = "?"
FOREIGN = "!"  # a literal, or something else that is not the repository's
NOTHING = "-"  # null, which says nothing of what a variable holds at other times
SELF, SUPER, OWN_TYPE = "<self>", "<super>", "<type>"
IMPORT = "@"  # before a module, as the source spells it
# These go on from a value.
CALL = "()"
INSTANCE = ":"
LIKE = "~"  # the same value if it is the repository's, else any: as `with` gives

DEFAULT = "default"  # the name of what a module exports as itself
_DEEPEST = 24


class Role(Enum):
    """What a type of syntax node does in an expression."""

    NAME = auto()
    PATH = auto()  # its children, one after another
    MEMBER = auto()  # the same, but what it is a member of may stand outside it
    CALL = auto()  # its children up to the arguments, called
    ARGUMENTS = auto()
    FIRST = auto()  # as its first child
    LAST = auto()
    CAST = auto()
    LITERAL = auto()
    NULL = auto()
    IGNORED = auto()


def is_name(step: str) -> bool:
    return step[0] not in "?!-<@(:~"


def text_of(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


class Reader:
    """Turns expressions into routes."""

    def __init__(
        self,
        source: bytes,
        roles: Mapping[str, Role],
        words: Mapping[str, str],
        loaders: Collection[str],
    ) -> None:
        self._source, self._roles, self._words, self._loaders = source, roles, words, loaders
        self.last_name: Node | None = None  # of the route that was read last

    def route(self, node: Node) -> Route:
        steps: Route = []
        self.last_name = None
        self._read(node, steps, _DEEPEST)
        if steps and steps[0] in self._words:
            steps[0] = self._words[steps[0]]
        return steps or [UNKNOWN]

    def _read(self, node: Node, steps: Route, depth: int) -> None:
        role = self._roles.get(node.type) if depth else None
        if role is Role.NAME:
            steps.append(text_of(node, self._source) or UNKNOWN)
            self.last_name = node
        elif role is Role.PATH or role is Role.CALL or role is Role.MEMBER:
            steps += [UNKNOWN] * (role is Role.MEMBER and not steps)
            for child in node.children:
                if self._roles.get(child.type) is Role.ARGUMENTS:
                    if len(steps) == 1 and steps[0] in self._loaders:
                        steps[0] = IMPORT + text_of(child, self._source).strip("()\"'` \n")
                        return
                    break
                if (child.is_named and not child.is_extra) or child.type in self._words:
                    self._read(child, steps, depth - 1)
            steps += [CALL] * (role is Role.CALL)
        elif (role is Role.FIRST or role is Role.LAST) and node.named_child_count:
            self._read(node.named_children[0 if role is Role.FIRST else -1], steps, depth - 1)
        elif role is Role.CAST and node.named_child_count:
            written = node.child_by_field_name("type") or node.named_children[-1]
            steps[:] = self.of_type(written) or [UNKNOWN]
        elif role is not Role.IGNORED:
            steps[:] = [
                FOREIGN if role is Role.LITERAL else NOTHING if role is Role.NULL else UNKNOWN
            ]

    def of_type(self, node: Node) -> Route | None:
        """To a value of that type. None if the type is left to the compiler."""
        return of_type(text_of(node, self._source)[:300], self._words)


_DECORATION = re.compile(
    r"""\b(?:const|mut|dyn|impl|struct|class|readonly|volatile|typename|final|ref)\s|&\s*'\w+
        |\|\s*(?:None|null|undefined)\b|\b(?:None|null|undefined)\s*\||^:(?!:)|[*&?"']""",
    re.VERBOSE,
)
# A value of one of these is used as the type inside it, at once or after a word such as `await`.
_WRAPPER = re.compile(
    r"""(?:\w+(?:\.|::))*(?:Optional(?=\[)|Final|ClassVar|Annotated|Awaitable|Promise|Readonly|Task
        |ValueTask|Partial|Required|NonNullable
        |Box|Rc|Arc|Result|unique_ptr|shared_ptr)\s*[\[<](.*)[\]>]""",
    re.VERBOSE | re.DOTALL,
)
_NAMED = re.compile(r"(?:::)?((?:[\w$]+(?:\.|::))*[\w$]+)\s*(?:<.*>|\[[^|]+\])?", re.DOTALL)
_CLASS_OF = re.compile(r"(?:\w+\.)?[Tt]ype\[([\w.]+)\]|typeof ([\w.]+)")
_INFERRED = {"var", "auto", "Final", "TypeAlias"}
_ANYTHING = {"Any", "any", "object", "unknown", "dynamic"}


def of_type(written: str, words: Mapping[str, str]) -> Route | None:
    text = _DECORATION.sub("", written).strip()
    while wrapped := _WRAPPER.fullmatch(text):
        text = wrapped[1].partition(",")[0].strip()
    if meta := _CLASS_OF.fullmatch(text):
        return (meta[1] or meta[2]).split(".")
    if not (named := _NAMED.fullmatch(text)):
        return [FOREIGN if text.endswith("[]") else UNKNOWN]
    first, *rest = names = re.split(r"\.|::", named[1])
    if names[-1] in _INFERRED:
        return None
    return [UNKNOWN] if names[-1] in _ANYTHING else [words.get(first, first), *rest, INSTANCE]
