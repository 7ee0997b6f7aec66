"""Rules that say whether a syntax node is a definition, and what a programmer would call it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Definition:
    name: str
    kind: str
    members: Node | None = None  # its children are searched for further definitions
    first: Node | None = None  # where it starts, if the grammar put that in an earlier node


Rule = Callable[["Node"], Definition | None]
NodeTest = Callable[["Node"], bool]

LONGEST_NAME = 120
SUITES = {"describe", "context", "suite", "fdescribe", "xdescribe", "feature", "shared_examples"}
TESTS = {"it", "test", "specify", "scenario", "fit", "xit", "xtest", "bench"}


def name_of(node: Node | None) -> str:
    """A node's text as a symbol: one line of bounded length."""
    text = (node.text or b"") if node else b""
    name = " ".join(text[: 4 * LONGEST_NAME].decode(errors="replace").split())
    return name[:LONGEST_NAME]


def field(node: Node, name: str) -> str:
    return name_of(node.child_by_field_name(name))


def dotted(name: str) -> str:
    """`a::B<T>::c` as `a.B.c`."""
    if name.isidentifier():
        return name
    name, operator, sign = name.partition("::operator")
    if not re.match(r"operator\b", name):
        removed = 1
        while removed:
            name, removed = re.subn(r"<[^<>]*>", "", name)
        name = name.partition("<")[0]
    return re.sub(r" ?(::|\\) ?", ".", name + operator).lstrip(".") + sign


def title_of(node: Node) -> str:
    title = name_of(node)
    return title[1:].removesuffix(title[0]) if title[:1] in ("'", '"', "`") else title


def last_row(node: Node) -> int:
    """Some nodes include their line end."""
    row, column = node.end_point
    return row if column else row - 1


def is_multiline(node: Node) -> bool:
    return last_row(node) > node.start_point[0]


def leaf(kind: str, name: str = "") -> Rule:
    """A definition that is one chunk. `name` is for those that the language leaves unnamed."""
    return lambda node: Definition(name or field(node, "name").strip("`"), kind)


def container(kind: str, name: str = "") -> Rule:
    """A definition whose members are chunks of their own."""
    return lambda node: Definition(dotted(field(node, "name")).strip("'\"") or name, kind, node)


def multiline(rule: Rule) -> Rule:
    """For what is too slight to be a chunk when it fits on one line."""
    return lambda node: rule(node) if is_multiline(node) else None


def with_body(rule: Rule) -> Rule:
    """For nodes that may be mere signatures."""
    return lambda node: rule(node) if node.child_by_field_name("body") else None
