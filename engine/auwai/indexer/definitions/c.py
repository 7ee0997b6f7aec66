"""Definitions in C and C++."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from auwai.indexer.definitions import LONGEST_NAME, Definition, dotted, field, name_of

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_HEADER = 800
_TYPES = {f"{kind}_specifier": kind for kind in ("struct", "union", "enum", "class")}

_SCOPE = r"\b(namespace|class|struct|union)\b ?((?:[\w ]|::)*?) ?(?::(?!:)[^()]*)?$"
_NOT_NAMES = {
    *("if", "for", "while", "switch", "catch", "void", "int", "decltype", "noexcept", "alignas"),
    *("__attribute__", "__declspec", "__printf", "__acquires", "__releases", "__must_hold"),
    *("__diagnose_as", "__aligned", "__section", "__alloc_size"),
}


def _declared(node: Node) -> tuple[Node, Node | None]:
    """The name at the heart of a declarator, and the parameters that follow it."""
    parameters = None
    while True:
        inner = node.child_by_field_name("declarator")
        if not inner and node.type.endswith("_declarator") and node.named_child_count:
            inner = node.named_child(0)
        if not inner or node.type == "operator_cast":
            return node, parameters
        parameters = node.child_by_field_name("parameters") or parameters
        node = inner


def _header(first: Node, body: Node) -> str:
    """The text before a body, without comments. Macros often defeat the grammar here."""
    parts = [first] if first.end_byte <= body.start_byte else first.children
    head = (part for part in parts if part.end_byte <= body.start_byte and part.type != "comment")
    text = b"\n".join(part.text or b"" for part in head)[-_LONGEST_HEADER:]
    code = re.sub(r"(?s)/\*.*?\*/|//[^\n]*|#[^\n]*", " ", text.decode(errors="replace"))
    return " ".join(re.split(r"[;}]", code)[-1].split())


def _guess(header: str, body: Node) -> Definition | None:
    if scope := re.search(_SCOPE, header):
        kind = scope[1]
        name = scope[2].removesuffix(" final").rpartition(" ")[2]
        return Definition(dotted(name)[:LONGEST_NAME], kind, body)
    calls = []
    depth = 0
    for token in re.finditer(r"(?<![\w:~])([\w:~]+) ?\(|[()]| : ", header):
        if not depth and token[0] == " : ":
            break
        if not depth and token[1] and token[1] not in _NOT_NAMES:
            calls.append(token)
        depth += token[0].endswith("(") - (token[0] == ")")
    if not calls:
        return None
    call = next((call for call in calls if not call[1].isupper()), calls[-1])
    name = dotted(call[1])
    arguments = re.findall(r"\w+", header[call.end() :])
    if call is calls[-1] and not call.start() and name.isupper() and arguments:
        if "TEST" in name:
            return Definition(".".join(arguments[:2])[:LONGEST_NAME], "test")
        name = f"{name}({arguments[0]})"
    return Definition(name[:LONGEST_NAME], "method" if "." in name else "function")


def function(node: Node) -> Definition | None:
    body = node.child_by_field_name("body")
    if not body:
        return None
    declared, parameters = _declared(node)
    name = dotted(name_of(declared))
    if "operator" in name:
        name = name.partition("()")[0] if declared.type == "operator_cast" else name
    elif not parameters or name.isupper() or " " in name or name in _NOT_NAMES:
        return _guess(_header(node, body), body)
    return Definition(name, "method" if "." in name else "function")


def stray_body(node: Node) -> Definition | None:
    """A body whose head the grammar took for a statement, as `SYSCALL_DEFINE1(close, int, fd)`."""
    head = node.prev_sibling
    found = head and _guess(_header(head, node), node)
    return replace(found, first=head) if found else None


def type_with_body(node: Node) -> Definition | None:
    """A struct, union, enum or class with a body, bare or in a declaration or typedef."""
    specifier = node if node.type in _TYPES else node.child_by_field_name("type")
    if not specifier or specifier.type not in _TYPES:
        return None
    if not specifier.child_by_field_name("body"):
        return None
    name = dotted(field(specifier, "name"))
    if node.type == "type_definition":
        name = name_of(_declared(node)[0])
    elif node.type == "field_declaration":
        # A member whose type is spelled out in place is part of its struct.
        if node.child_by_field_name("declarator") or not name:
            return None
    elif node.type == "declaration" and not name:
        name = name_of(_declared(node)[0])
    return Definition(name, _TYPES[specifier.type], specifier)
